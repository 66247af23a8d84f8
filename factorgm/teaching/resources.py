"""The files that ship with the package: scripts, styles and the page's skeleton."""

from functools import cache
from importlib.resources import files


@cache
def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")

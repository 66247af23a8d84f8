"""Find plug-ins by their entry points. Each is loaded only when it is asked for."""

import runpy
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from factorgm.model.errors import FactorGMError, unknown_name

GROUPS = {
    "topology": "factorgm.topologies",
    "similarity": "factorgm.similarities",
    "format": "factorgm.formats",
    "command": "factorgm.commands",
}


@cache
def installed(kind: str) -> tuple[EntryPoint, ...]:
    """The entry points of one of the kinds in ``GROUPS``, by name."""
    return tuple(sorted(entry_points(group=GROUPS[kind]), key=lambda point: point.name))


def names(kind: str) -> list[str]:
    return list(dict.fromkeys(point.name for point in installed(kind)))


def resolve(kind: str, choice: Any) -> Any:
    """A plug-in by its name, in any letter case. A function stands for itself.

    A topology or a similarity may also be named as ``path/to/file.py:function``.
    """
    if callable(choice):
        return choice
    if not isinstance(choice, str):
        raise FactorGMError(f"a {kind} must be a name or a function, not {choice!r}")
    if kind in ("topology", "similarity") and choice.rpartition(":")[0].endswith(".py"):
        return _load_from_file(kind, *choice.rsplit(":", 1))
    return _load_named(kind, choice)


def summary(plug_in: Any) -> str:
    """The first line of what a plug-in says about itself."""
    text = getattr(plug_in, "summary", None) or getattr(plug_in, "help", None) or plug_in.__doc__
    return (text or "").strip().partition("\n")[0]


def load(kind: str, point: EntryPoint) -> Any:
    try:
        return point.load()
    except Exception as error:  # someone else's code, which may fail in any way
        raise FactorGMError(
            f"the {kind} {point.name!r} from {origin(point)} failed to load: "
            f"{type(error).__name__}: {error}"
        ) from error


def origin(point: EntryPoint) -> str:
    return f"{point.dist.name} ({point.value})" if point.dist else point.value


@cache
def _load_named(kind: str, name: str) -> Any:
    found = [point for point in installed(kind) if point.name.casefold() == name.casefold()]
    if not found:
        raise unknown_name(kind, name, names(kind))
    if len(found) > 1:
        origins = " and ".join(map(origin, found))
        raise FactorGMError(f"more than one {kind} is named {name!r}: {origins}")
    return load(kind, found[0])


def _load_from_file(kind: str, path: str, name: str) -> Any:
    try:
        defined = _run_file(Path(path).resolve(), Path(path).stat().st_mtime_ns)
    except Exception as error:  # the user's own code, which may fail in any way
        raise FactorGMError(f"cannot load {path}: {type(error).__name__}: {error}") from error
    functions = [key for key, value in defined.items() if callable(value)]
    if name not in functions:
        raise unknown_name(kind, name, functions, path)
    return defined[name]


@cache
def _run_file(path: Path, modified: int) -> dict[str, Any]:
    return runpy.run_path(str(path))

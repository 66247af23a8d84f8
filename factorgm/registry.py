"""Find plug-ins by their entry points. Each is loaded only when it is asked for."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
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
    """A plug-in by its name, in any letter case. A function stands for itself."""
    if callable(choice):
        return choice
    if not isinstance(choice, str):
        raise FactorGMError(f"a {kind} must be a name or a function, not {choice!r}")
    return _load_named(kind, choice)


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

"""The hook by which an object draws itself in a notebook."""

from importlib import import_module


def notebook_html(subject: object) -> str | None:
    """The drawing code lives in a higher layer, and loads only when a notebook asks for it."""
    return import_module("factorgm.teaching.notebook").as_html(subject)


class Drawn:
    __slots__ = ()

    def _repr_html_(self) -> str | None:
        return notebook_html(self)

"""Read and write model files. A file's extension names its format, which is a plug-in."""

from collections.abc import Callable
from dataclasses import dataclass

from factorgm import registry
from factorgm.model.errors import FactorGMError, naming
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.files import FilePath, extension, read_text, write_text


@dataclass(frozen=True)
class Format:
    """What a format plug-in registers, under the name of its file extension."""

    summary: str
    parse: Callable[[str], FactorGraph]
    render: Callable[[FactorGraph], str] | None = None


def read(path: FilePath, format: str | None = None) -> FactorGraph:
    """Open a model file, gzipped or not. ``format`` overrides its extension."""
    parse, text = _format(path, format).parse, read_text(path)
    with naming(path):
        return parse(text)


def write(model: FactorGraph, path: FilePath, format: str | None = None) -> None:
    """Save a model, whole or not at all. ``format`` overrides the extension."""
    chosen = _format(path, format)
    if not isinstance(model, FactorGraph):
        raise FactorGMError(f"expected a FactorGraph, not {type(model).__name__}")
    with naming(f"cannot write {path}"):
        if chosen.render is None:
            raise FactorGMError(f"{chosen.summary} files can only be read")
        text = chosen.render(model)
    write_text(path, text)


def _format(path: FilePath, name: str | None) -> Format:
    with naming(path):
        return registry.resolve("format", name or extension(path))

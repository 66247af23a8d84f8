"""Open a file of points, of segments, or a graph."""

from collections.abc import Sequence
from tokenize import TokenError
from typing import NamedTuple

import numpy as np

from factorgm.model.errors import FactorGMError, TooLargeError, naming
from factorgm.model.files import extension, read_text
from factorgm.model.limits import CELL_LIMIT, ROW_LIMIT
from factorgm_matching.arg import ARG
from factorgm_matching.formats.coordinate_tables import (
    SEGMENT_COLUMNS,
    Table,
    column_number,
    parse_table,
)


class NodeSet(NamedTuple):
    arg: ARG
    ids: list[str] | None
    headers: tuple[str, ...] = ()


def read_nodes(path: str, kind: str | None = None, columns: Sequence[str] = ()) -> NodeSet:
    """``kind`` is "points" or "segments", for a table that does not show which."""
    suffix = extension(path)
    text = "" if suffix == "npy" else read_text(path)
    with naming(path):
        if suffix in ("graphml", "json"):
            from factorgm_matching.formats.graphs import parse_graphml, parse_node_link

            if columns or kind:
                raise FactorGMError("it is a graph: --columns and --kind are for tables")
            arg = ARG.from_networkx(
                (parse_graphml if suffix == "graphml" else parse_node_link)(text)
            )
            return NodeSet(arg, [str(name) for name in arg.names])
        table = _load_array(path, columns) if suffix == "npy" else parse_table(text, columns)
        is_segments = table.headers in SEGMENT_COLUMNS or table.values.shape[1:] == (2, 2)
        if kind is None and not is_segments and table.values.shape[1:] == (4,):
            raise FactorGMError(
                "four columns may be segments or points in four dimensions: "
                "say which with --kind segments or --kind points"
            )
        build = (
            ARG.from_segments
            if kind == "segments" or (kind is None and is_segments)
            else ARG.from_points
        )
        return NodeSet(build(table.values, "its table"), table.ids, table.headers)


def _load_array(path: str, columns: Sequence[str]) -> Table:
    try:
        array: np.ndarray = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError, SyntaxError, TypeError, TokenError) as error:
        raise FactorGMError(f"cannot be read as a NumPy array of numbers: {error}") from None
    if array.size > CELL_LIMIT or array.shape[:1] > (ROW_LIMIT,):
        raise TooLargeError(f"the limits are {ROW_LIMIT:,} rows and {CELL_LIMIT:,} numbers")
    if columns and array.ndim == 2:
        array = array[:, [column_number(each, [], array.shape[1]) for each in columns]]
    return Table(array, (), None)

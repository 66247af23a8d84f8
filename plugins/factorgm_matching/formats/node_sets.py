"""Open a file of points, of segments, or a graph."""

import json
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np

from factorgm.model.errors import FactorGMError, naming
from factorgm.model.files import extension, read_text
from factorgm_matching.arg import ARG
from factorgm_matching.formats.coordinate_tables import SEGMENT_COLUMNS, Table, parse_table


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
            arg = _parse_graph(text, suffix)
            return NodeSet(arg, [str(name) for name in arg.names])
        table = _load_array(path) if suffix == "npy" else parse_table(text, columns)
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


def _load_array(path: str) -> Table:
    try:
        return Table(np.lib.format.open_memmap(path, mode="r"), (), None)
    except (OSError, ValueError, EOFError, SyntaxError) as error:
        raise FactorGMError(f"cannot be read as a NumPy array of numbers: {error}") from None


def _parse_graph(text: str, suffix: str) -> ARG:
    import networkx as nx

    try:
        if suffix == "graphml":
            if "<!ENTITY" in text:
                raise FactorGMError("XML entities are not supported")
            graph = nx.parse_graphml(text)
            for owner, data in (("node", graph.nodes.values()), ("edge", graph.edges.values())):
                for own in data:
                    own.pop(
                        "id", None
                    )  # networkx keeps an edge's XML id as if it were an attribute
                    own.update(graph.graph.get(f"{owner}_default", {}) | own)
        else:
            data = json.loads(text)
            graph = nx.node_link_graph(
                data, multigraph=False, edges="links" if "links" in data else "edges"
            )
    except (
        nx.NetworkXError,
        ParseError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        name = "GraphML" if suffix == "graphml" else "a node-link graph"
        raise FactorGMError(f"cannot be read as {name}: {type(error).__name__}: {error}") from None
    return ARG.from_networkx(graph)

"""A topology says which pairs of a graph's nodes a model couples."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from factorgm import registry
from factorgm.kernels.arrays import Ints
from factorgm.model.errors import FactorGMError, unknown_name

if TYPE_CHECKING:
    import networkx as nx

Pairs = Iterable[tuple[Hashable, Hashable]]


class Topology(Protocol):
    """A plain function from a networkx graph to the pairs of its nodes to couple."""

    def __call__(self, graph: nx.Graph, /) -> Pairs: ...


def coupled_pairs(
    topology: str | Topology, graph: nx.Graph, options: Mapping[str, Any] | None = None
) -> Ints:
    """Run a topology. Returns (pairs, 2) node numbers: each pair once, none with itself."""
    function, name = (
        registry.resolve("topology", topology),
        repr(getattr(topology, "__name__", topology)),
    )
    try:
        given = function(graph, **(options or {}))
        pairs = [(a, b) for a, b in getattr(given, "edges", given)]
        numbers = {node: number for number, node in enumerate(graph)}
        for node in {node for pair in pairs for node in pair} - numbers.keys():
            raise unknown_name("node", node, numbers, f"topology {name}")
    except FactorGMError:
        raise
    except Exception as error:  # someone else's code, which may fail in any way
        raise FactorGMError(
            f"topology {name} gave no pairs of nodes: {type(error).__name__}: {error}"
        ) from error
    numbered = ((numbers[a], numbers[b]) for a, b in pairs)
    distinct = {(a, b) if a < b else (b, a): None for a, b in numbered if a != b}
    return np.array(list(distinct), np.int64).reshape(-1, 2)

"""A topology says which pairs of a graph's nodes a model couples."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Protocol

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


def coupled_pairs(topology: str | Topology, graph: nx.Graph) -> Ints:
    """Run a topology. Returns (pairs, 2) node numbers, with each pair once."""
    pairs = registry.resolve("topology", topology)(graph)
    pairs = getattr(pairs, "edges", pairs)
    numbers = {node: number for number, node in enumerate(graph)}
    try:
        numbered = [(numbers[a], numbers[b]) for a, b in pairs]
    except KeyError as error:
        raise unknown_name("node", error.args[0], numbers, f"topology {_name(topology)}") from None
    except (TypeError, ValueError) as error:
        raise FactorGMError(
            f"topology {_name(topology)} must give pairs of nodes: {error}"
        ) from error
    # A cycle over one node pairs it with itself, which couples nothing.
    distinct = {(a, b) if a < b else (b, a): None for a, b in numbered if a != b}
    return np.array(list(distinct), np.int64).reshape(-1, 2)


def _name(topology: str | Topology) -> str:
    return repr(getattr(topology, "__name__", topology))

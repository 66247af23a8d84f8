"""Which pairs of template nodes a model couples.

A topology gets the template as a networkx graph. Its nodes are in the template's order and carry
their attributes; points and segments also have ``pos``, their place or midpoint.
"""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from factorgm.topology import Pairs
from factorgm_matching.kernels.cloud import wide_simplex

if TYPE_CHECKING:
    import networkx as nx


def complete(template: nx.Graph) -> Pairs:
    """Every pair of nodes."""
    return combinations(template, 2)


def spdp(template: nx.Graph) -> Pairs:
    """A single path through the nodes (TR03-21)."""
    return _band(template, 1)


def jt3(template: nx.Graph) -> Pairs:
    """Each node with the two before it: cliques of three (TR03-21)."""
    return _band(template, 2)


def jt4(template: nx.Graph) -> Pairs:
    """Each node with the three before it: cliques of four (TR03-21)."""
    return _band(template, 3)


def three_tree(template: nx.Graph) -> Pairs:
    """Each node with three far-apart base nodes, or d + 1 of them in d dimensions (TR04-04)."""
    nodes = list(template)
    positions = [position for _, position in template.nodes(data="pos")]
    if not all(isinstance(each, np.ndarray) and each.dtype == float for each in positions):
        base = sorted(nodes, key=template.degree, reverse=True)[:3]
    else:
        points = np.array(positions, float).reshape(len(nodes), -1)
        corners = np.empty(min(points.shape[1] + 1, len(nodes)), np.int64)
        wide_simplex(points - points.mean(axis=0), np.zeros(len(nodes), np.int64), 1.0, corners)
        base = [nodes[corner] for corner in corners.tolist()]
    others = [node for node in nodes if node not in base]
    return [*combinations(base, 2), *((corner, node) for node in others for corner in base)]


def _band(template: nx.Graph, reach: int) -> Pairs:
    nodes = list(template)
    return [(a, b) for k, b in enumerate(nodes) for a in nodes[max(k - reach, 0) : k]]

"""A topology and a similarity for factorgm."""

from collections.abc import Hashable, Iterator

import networkx as nx
import numpy as np


def fan(template: nx.Graph, reach: int = 2) -> Iterator[tuple[Hashable, Hashable]]:
    """Each node with the outermost one, and with the next ``reach`` as seen from there."""
    nodes, places = list(template), np.array([pos for _, pos in template.nodes(data="pos")])
    hub = int(np.linalg.norm(places - places.mean(axis=0), axis=1).argmax())
    rays, inwards = places - places[hub], places.mean(axis=0) - places[hub]
    angles = np.arctan2(rays[:, 1] * inwards[0] - rays[:, 0] * inwards[1], rays @ inwards)
    blades = [nodes[k] for k in angles.argsort() if k != hub]
    for k, node in enumerate(blades):
        for other in [nodes[hub], *blades[k + 1 : k + 1 + reach]]:
            yield node, other


def cauchy(z: np.ndarray) -> np.ndarray:
    """1 / (1 + z²), which forgives one bad distance."""
    return -np.log1p(z**2)

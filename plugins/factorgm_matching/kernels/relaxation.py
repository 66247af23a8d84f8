"""One round of probabilistic relaxation labelling, in logs."""

import math

import numpy as np

from factorgm.kernels.arrays import Floats, Ints
from factorgm.kernels.compiler import helper, kernel

EXTINCT = -745.0
"""The log of the smallest float. A label whose probability falls below it is gone for good."""


@kernel
def add_support(tables: Floats, pairs: Ints, beliefs: Floats, alive: Ints, updated: Floats) -> None:
    """For each pair, both ways: updated[i, a] += log Σ_b exp(beliefs[j, b] + table[a, b]).

    ``alive`` is scratch space for one node's labels.
    """
    for pair in range(len(pairs)):
        for side in range(2):
            i, j, count = pairs[pair, side], pairs[pair, 1 - side], 0
            for b, belief in enumerate(beliefs[j]):
                alive[count], count = b, count + (belief > EXTINCT)
            for a, belief in enumerate(beliefs[i]):
                if belief > EXTINCT:
                    row = tables[pair, :, a] if side else tables[pair, a, :]
                    updated[i, a] += _log_dot(row, beliefs[j], alive[:count])


@helper
def _log_dot(row: Floats, beliefs: Floats, alive: Ints) -> float:
    top, total = -np.inf, 0.0
    for b in alive:
        top = max(top, row[b] + beliefs[b])
    for b in alive:
        if row[b] + beliefs[b] > top - 40:  # a smaller term is lost in rounding
            total += math.exp(row[b] + beliefs[b] - top)
    return top + math.log(total) if total > 0 else -np.inf

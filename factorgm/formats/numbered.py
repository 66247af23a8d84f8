"""What the formats without names share. Variables and states are called "0", "1" and so on."""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError
from factorgm.model.factor import Factor
from factorgm.model.limits import check_declared

_MOST_AXES = 32


def numbered_states(sizes: dict[str, int]) -> dict[Hashable, tuple[str, ...]]:
    for name in (name for name, size in sizes.items() if not size):
        raise FactorGMError(f"variable {name!r} has 0 states")
    check_declared(states=sum(sizes.values()))
    return {name: _numbers(size) for name, size in sizes.items()}


def shaped_factor(scope: list[str], sizes: dict[str, int], numbers: Floats) -> Factor:
    """The last variable changes fastest. NumPy limits axes, so one-state ones may be dropped."""
    if len(scope) > _MOST_AXES:
        scope = [name for name in scope[:-1] if sizes[name] > 1] + scope[-1:]
    return Factor(scope, np.reshape(numbers, [sizes[name] for name in scope]))


@lru_cache(maxsize=8)
def _numbers(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))

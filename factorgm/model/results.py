"""What queries return. All logs are natural logs of the product of the factors as written."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from factorgm.kernels.arrays import Floats, Ints
from factorgm.model.drawn import Drawn, notebook_html
from factorgm.model.factor_graph import FactorGraph


@dataclass(frozen=True)
class BestAssignment(Drawn):
    """A state for every variable, observed ones included. Likelihoods count in the score."""

    assignment: dict[Hashable, Hashable]
    log_score: float
    upper_bound: float
    """No assignment scores more. It equals ``log_score`` when that is proved optimal."""
    proved_optimal: bool


class _PerState(Drawn, Mapping[Hashable, Floats]):
    """Each variable's name, mapped to an array in state order."""

    def __init__(self, model: FactorGraph, values: Floats) -> None:
        self._states = model._states
        self._numbers = model._numbers
        self._start = model.state_starts
        self._values = values

    def __getitem__(self, variable: Hashable) -> Floats:
        number = self._numbers[variable]
        return self._values[self._start[number] : self._start[number + 1]]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        totals = [f"{key}={value:.6g}" for key, value in vars(self).items() if key[0] != "_"]
        rows = [
            f"  {name!r}: {np.array2string(self[name], precision=4, threshold=12)}"
            for name, _ in zip(self, range(20), strict=False)
        ]
        if len(self) > len(rows):
            rows.append(f"  and {len(self) - len(rows)} more variables")
        return "\n".join([f"{type(self).__name__}({', '.join(totals)})", *rows])


class Marginals(_PerState):
    """Each variable's posterior. ``log_z`` is the log of the total weight given the evidence."""

    def __init__(self, model: FactorGraph, values: Floats, log_z: float) -> None:
        super().__init__(model, values)
        self.log_z = log_z


class MaxMarginals(_PerState):
    """For each state of each variable, the best log score of an assignment that uses it."""

    def __init__(self, model: FactorGraph, values: Floats, log_score: float) -> None:
        super().__init__(model, values)
        self.log_score = log_score


class Samples(Drawn, Sequence[dict[Hashable, Hashable]]):
    """A list of assignments. ``indices`` has one row a sample, and one column a variable."""

    def __init__(self, model: FactorGraph, indices: Ints) -> None:
        self._model, self.indices = model, indices

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Samples(self._model, self.indices[index])
        return self._model.assignment(self.indices[index])

    def __len__(self) -> int:
        return len(self.indices)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Samples({len(self)} of {len(self._model.names)} variables)"


class BestPath(NamedTuple):
    """The best state index at each step of a chain, and the score of that path."""

    path: Ints
    log_score: float

    def _repr_html_(self) -> str | None:
        return notebook_html(self)


class ChainMarginals(NamedTuple):
    """The (T, S) posteriors of a chain, and the log of the total weight of all its paths."""

    marginals: Floats
    log_z: float

    def _repr_html_(self) -> str | None:
        return notebook_html(self)

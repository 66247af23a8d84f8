"""The constraint that no two variables take the same state."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from factorgm.kernels.arrays import Floats, Ragged, read_only, starts
from factorgm.model.errors import FactorGMError
from factorgm.model.factor import Factor, Scope, as_scope
from factorgm.model.limits import check_memory


class AllDifferent:
    """A factor that is 1 where its variables' states all have different names, and 0 elsewhere.

    ``most_probable`` searches with it as it is. Other queries expand it into pairs, which makes
    its variables one clique.

    Parameters
    ----------
    variables
        They need not have the same states.
    may_repeat
        A state that any number of them may take, such as "nobody".

    Examples
    --------
    >>> import factorgm as fg
    >>> wishes = [fg.Factor(["ann"], [9, 1]), fg.Factor(["bob"], [3, 2])]
    >>> seats = {"ann": ["aisle", "window"], "bob": ["aisle", "window"]}
    >>> fg.most_probable(fg.FactorGraph(seats, [*wishes, AllDifferent(seats)])).assignment
    {'ann': 'aisle', 'bob': 'window'}
    """

    def __init__(
        self, variables: Iterable[Hashable], may_repeat: Hashable = NotImplemented
    ) -> None:
        self.variables = as_scope(variables)
        self.may_repeat = may_repeat
        self._states: Mapping[Hashable, Scope] | None = None

    def within(self, states: Mapping[Hashable, Scope]) -> "AllDifferent":
        """A copy that knows each variable's states, as the one in a model's ``factors`` does."""
        copy = AllDifferent(self.variables, self.may_repeat)
        copy._states = states
        return copy

    @cached_property
    def labels(self) -> Ragged:
        """For each variable, a number for each state's name; 0 for the one that may repeat."""
        if self._states is None:
            raise FactorGMError("AllDifferent has no table until it is part of a model")
        states = [self._states[variable] for variable in self.variables]
        names = dict.fromkeys(chain([self.may_repeat], *states))
        numbers = dict(zip(names, range(len(names)), strict=True))
        labels = np.fromiter(map(numbers.__getitem__, chain(*states)), np.int64)
        return Ragged(starts(map(len, states)), labels)

    def pair_factors(self) -> Iterator[Factor]:
        """The same constraint as one table for each pair of variables."""
        labels = [np.array(own) for own in self.labels.rows()]
        sizes = np.array([len(own) for own in labels], float)
        check_memory(sizes.sum() ** 2 - sizes @ sizes, None, "AllDifferent as tables")
        for (a, first), (b, second) in combinations(zip(self.variables, labels, strict=True), 2):
            clash = (first[:, None] == second) & (second > 0)
            yield Factor.from_log([a, b], np.where(clash, -np.inf, 0.0))

    @property
    def log_table(self) -> Floats:
        shape = np.diff(self.labels.start)
        check_memory(3 * np.prod(shape, dtype=float), None, "AllDifferent as one table")
        product = Factor.from_log(self.variables, np.zeros(shape))
        for pair in self.pair_factors():
            product *= pair
        return product.log_table

    @property
    def table(self) -> Floats:
        return read_only(np.exp(self.log_table))

    def __repr__(self) -> str:
        repeat = "" if self.may_repeat is NotImplemented else f", may_repeat={self.may_repeat!r}"
        return f"AllDifferent({list(self.variables)}{repeat})"

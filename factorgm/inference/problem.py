"""A model with its evidence applied: what every query starts from."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from factorgm.kernels.arrays import NOTHING, Domains, Ints, Tables, with_unaries
from factorgm.model.errors import FactorGMError
from factorgm.model.evidence import Evidence, read_evidence
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.limits import WORK_LIMIT
from factorgm.structure.elimination import OrderSearch
from factorgm.structure.junction_tree import JunctionTree
from factorgm.structure.plan import Plan, plan_elimination

ModelOrTree = FactorGraph | JunctionTree

_ORDER_EFFORT = 0.2  # time spent on a better order, as a share of one pass


class Problem:
    """An observation leaves its variable one state in play. A likelihood is one more table.

    If ``labelled``, ``AllDifferent`` is not in the tables but in ``labels``: one for each state of
    each variable. No two variables may take the same label, but for label 0.
    """

    def __init__(
        self, model_or_tree: ModelOrTree, evidence: Evidence | None, labelled: bool = False
    ) -> None:
        if isinstance(model_or_tree, JunctionTree):
            self.tree: JunctionTree | None = model_or_tree
            self.model = model_or_tree.model
        elif isinstance(model_or_tree, FactorGraph):
            self.tree, self.model = None, model_or_tree
        else:
            kind = type(model_or_tree).__name__
            raise FactorGMError(f"expected a FactorGraph or a JunctionTree, not {kind}")
        self.evidence = evidence
        observed, likelihoods = read_evidence(self.model, evidence)
        self.domains = _observing(self.model.domains, observed)
        tables, self.labels = _labelled(self.model) if labelled else (self.model.tables, NOTHING)
        self.tables = with_unaries(tables, likelihoods)

    def order(self, effort: float = _ORDER_EFFORT) -> Ints:
        """A good order in which to eliminate the variables, given the states still in play."""
        if self.tree is not None and not len(self.labels):
            return self.tree.elimination
        search = OrderSearch(self.domains.sizes, self.tables.scopes)
        search.improve(effort, hopeless=100 * WORK_LIMIT)
        return search.order

    def plan(self, effort: float = _ORDER_EFFORT) -> Plan:
        if self.tree is not None and not self.evidence and self.domains is self.model.domains:
            return self.tree.plan
        return plan_elimination(self.domains.sizes, self.tables.scopes, self.order(effort))

    def nearest_in_play(self, states: Ints) -> Ints:
        """An assignment, with each observed variable moved to its observed state."""
        if self.domains is self.model.domains:
            return states
        return np.where(self.domains.sizes == 1, self.states(np.zeros_like(states)), states)

    def states(self, places: Ints) -> Ints:
        """State indices, from each variable's place among its states in play."""
        return self.domains.states[self.domains.start[:-1] + places]


def _observing(domains: Domains, observed: dict[int, int]) -> Domains:
    if not observed:
        return domains
    sizes, states = domains.sizes.copy(), domains.states.copy()
    for variable, state in observed.items():
        sizes[variable], states[domains.start[variable]] = 1, state
    return Domains(sizes, domains.start, states)


def _labelled(model: FactorGraph) -> tuple[Tables, Ints]:
    """A state has one label, so a constraint that overlaps an earlier one becomes tables."""
    if not model.constraints:
        return model.tables, NOTHING
    if len(model.constraints) == 1 and model.constraints[0].variables == model.names:
        return model.own_tables, model.constraints[0].labels().items
    labels, start = np.zeros(len(model.domains.states), np.int64), model.domains.start
    covered: set[Hashable] = set()
    overlapping = []
    for constraint in model.constraints:
        if not covered.isdisjoint(constraint.variables):
            overlapping.append(constraint)
            continue
        covered.update(constraint.variables)
        used = labels.max(initial=0)
        for variable, own in zip(constraint.variables, constraint.labels().rows(), strict=True):
            number = model.number(variable)
            labels[start[number] : start[number + 1]] = [each and each + used for each in own]
    return model.tables_with(overlapping), labels

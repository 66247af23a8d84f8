"""A model with its evidence applied: what every query starts from."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy

import numpy as np

from factorgm.kernels.arrays import NOTHING, Domains, Ints, Tables, with_unaries
from factorgm.kernels.pruning import prune
from factorgm.model.errors import FactorGMError
from factorgm.model.evidence import Evidence, impossible, split_evidence
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.limits import WORK_LIMIT, memory_allowed
from factorgm.structure.elimination import OrderSearch
from factorgm.structure.junction_tree import JunctionTree
from factorgm.structure.plan import Plan, plan_elimination

ModelOrTree = FactorGraph | JunctionTree

_WORTH_IMPROVING = 100_000  # clique entries
_ORDER_EFFORT = 0.3  # time spent on a better order, as a share of one pass


class Problem:
    """An observation leaves its variable one state in play. A likelihood is one more table.

    If ``labelled``, ``AllDifferent`` is not in the tables but in ``labels``: one for each state of
    each variable. No two variables may take the same label, but for label 0.
    """

    def __init__(
        self,
        model_or_tree: ModelOrTree,
        evidence: Evidence | None,
        memory_limit: float | None = None,
        labelled: bool = False,
    ) -> None:
        if isinstance(model_or_tree, JunctionTree):
            self.tree: JunctionTree | None = model_or_tree
            self.model = model_or_tree.model
        elif isinstance(model_or_tree, FactorGraph):
            self.tree, self.model = None, model_or_tree
        else:
            kind = type(model_or_tree).__name__
            raise FactorGMError(f"expected a FactorGraph or a JunctionTree, not {kind}")
        self.evidence, self.memory_limit = evidence, memory_allowed(memory_limit)
        observed, likelihoods = split_evidence(self.model, evidence)
        self.domains = _observing(self.model.domains, observed)
        tables, self.labels = _labelled(self.model) if labelled else (self.model.tables, NOTHING)
        self.tables = with_unaries(tables, likelihoods)
        if len(self.labels):  # the tree was built for the constraints as tables
            self.tree = None
        self.late = NOTHING
        """Variables to eliminate last."""

    def with_domains(self, domains: Domains) -> Problem:
        other = copy(self)
        other.domains = domains
        return other

    def fixing(self, states: dict[int, int]) -> Problem:
        return self.with_domains(_observing(self.domains, states))

    def in_play(self, variable: int) -> Ints:
        return self.domains.states[self.domains.start[variable] :][: self.domains.sizes[variable]]

    def first_plan(self) -> Plan:
        """The plan that costs least to find: by the tree's order, or by one greedy pass."""
        if self.tree is None or len(self.late):
            return self.plan_for(self.order(effort=0))
        if self.domains is self.model.domains and self.tables is self.model.tables:
            return self.tree.plan
        return self.plan_for(self.tree.elimination)

    def plan(self, first: Plan | None = None, most_effort: float = np.inf) -> Plan:
        """A plan as good as its cost warrants. States that zeros rule out may leave play."""
        plan = first or self.first_plan()
        if plan.work < _WORTH_IMPROVING:
            return plan
        whole = self.domains
        if plan.work > _WORTH_IMPROVING + 8 * len(self.tables.values):
            self._prune()
        if self.domains is not whole:
            plan = self.plan_for(plan.buckets.variable)
        is_settled = (
            self.tree is not None
            and not len(self.late)
            and (self.tree.order_is_fixed or self.domains is self.model.domains)
        )
        if plan.work < _WORTH_IMPROVING + 1000 * len(whole.sizes) or is_settled:
            return plan
        better = self.plan_for(
            self.order(_ORDER_EFFORT, min(plan.work, most_effort / _ORDER_EFFORT))
        )
        return better if better.work < plan.work else plan

    def order(self, effort: float, rival: float = np.inf) -> Ints:
        search = OrderSearch(self.domains.sizes, self.tables.scopes, self.late)
        search.improve(effort, hopeless=1000 * WORK_LIMIT, rival=rival)
        return search.order

    def plan_for(self, order: Ints, largest_message: float = np.inf) -> Plan:
        return plan_elimination(self.domains.sizes, self.tables.scopes, order, largest_message)

    def follows_tree(self, plan: Plan) -> bool:
        """Whether the plan has the tables and the steps of the tree's own."""
        tree, order = self.tree, plan.buckets.variable
        return (
            tree is not None
            and self.tables is self.model.tables
            and np.array_equal(order, tree.elimination)
        )

    def spare_entries(self, plan: Plan, both_ways: bool = True) -> float:
        """What the memory limit leaves once the plan has its share; zero if that is too much."""
        return max(0.0, self.memory_limit / 8 - plan.entries(both_ways))

    def fits(self, plan: Plan, both_ways: bool, most_work: float = WORK_LIMIT) -> bool:
        """Whether the plan is within the limits of work and memory."""
        return plan.work <= most_work and self.spare_entries(plan, both_ways) > 0

    def _prune(self) -> None:
        whole = self.domains
        if self.tables.values.min() > -np.inf:
            return
        domains = Domains(whole.sizes.copy(), whole.start, whole.states.copy())
        lengths = (len(whole.states), len(whole.sizes), len(whole.sizes), len(self.tables.start))
        if not prune(self.tables, domains, *(np.zeros(length, np.int64) for length in lengths)):
            raise impossible(self.evidence)
        if (domains.sizes < whole.sizes).any():
            self.domains = domains

    def nearest_in_play(self, states: Ints) -> Ints:
        """An assignment, with each observed variable moved to its observed state."""
        if self.domains is self.model.domains:
            return states
        return np.where(self.domains.sizes == 1, self.states(np.zeros_like(states)), states)

    def places(self, states: Ints) -> Ints:
        """The inverse of ``states``."""
        place, sizes = self.model.domains.states, self.model.sizes
        return place[
            (self.domains.states == states.repeat(sizes))
            & (place < self.domains.sizes.repeat(sizes))
        ]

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
        return model.own_tables, model.constraints[0].labels.items
    labels, start = np.zeros(len(model.domains.states), np.int64), model.domains.start
    covered: set[Hashable] = set()
    overlapping = []
    for constraint in model.constraints:
        if not covered.isdisjoint(constraint.variables):
            overlapping.append(constraint)
            continue
        covered.update(constraint.variables)
        used = labels.max(initial=0)
        for variable, own in zip(constraint.variables, constraint.labels.rows(), strict=True):
            number = model.number(variable)
            labels[start[number] : start[number + 1]] = [each and each + used for each in own]
    return model.tables_with(overlapping), labels

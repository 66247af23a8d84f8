"""A model with its evidence applied: what every query starts from."""

from __future__ import annotations

from factorgm.kernels.arrays import Domains, Ints, with_unaries
from factorgm.model.errors import FactorGMError
from factorgm.model.evidence import Evidence, read_evidence
from factorgm.model.factor_graph import FactorGraph
from factorgm.structure.elimination import OrderSearch
from factorgm.structure.junction_tree import JunctionTree
from factorgm.structure.plan import Plan, plan_elimination

ModelOrTree = FactorGraph | JunctionTree

_ORDER_EFFORT = 0.2  # time spent on a better order, as a share of one pass


class Problem:
    """An observation leaves its variable one state in play. A likelihood is one more table."""

    def __init__(self, model_or_tree: ModelOrTree, evidence: Evidence | None) -> None:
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
        self.tables = with_unaries(self.model.tables, likelihoods)
        self.domains = _observing(self.model.domains, observed)

    def plan(self) -> Plan:
        """The steps that eliminate the variables still in play."""
        sizes, scopes = self.domains.sizes, self.tables.scopes
        if self.tree is not None:
            if not self.evidence and self.domains is self.model.domains:
                return self.tree.plan
            return plan_elimination(sizes, scopes, self.tree.elimination)
        search = OrderSearch(sizes, scopes)
        search.improve(_ORDER_EFFORT)
        return plan_elimination(sizes, scopes, search.order)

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

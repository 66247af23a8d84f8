"""The assignment with the greatest weight."""

import numpy as np

from factorgm.inference.chain import chain_from_problem
from factorgm.inference.problem import ModelOrTree, Problem
from factorgm.inference.propagation import Propagation, check_cost
from factorgm.inference.search import BranchAndBound
from factorgm.inference.viterbi import best_path
from factorgm.kernels.arrays import Ints
from factorgm.kernels.layout import score
from factorgm.kernels.sweep import MAX_OF_LOGS
from factorgm.model.evidence import Evidence, impossible
from factorgm.model.limits import memory_allowed
from factorgm.model.results import BestAssignment


def most_probable(
    model: ModelOrTree, evidence: Evidence | None = None, *, memory_limit: float | None = None
) -> BestAssignment:
    """The best assignment. Of several that tie, one is returned whole.

    The arguments are those of ``marginals``.

    Examples
    --------
    >>> import factorgm as fg
    >>> model = fg.FactorGraph({"a": 2, "b": 2}, [fg.Factor(["a", "b"], [[1, 2], [2, 1]])])
    >>> most_probable(model, {"a": 0}).assignment
    {'a': 0, 'b': 1}
    """
    problem = Problem(model, evidence)
    states = _best_states(problem, memory_limit)
    if states is None or (log_score := score(problem.tables, states)) == -np.inf:
        raise impossible(evidence)
    return BestAssignment(problem.model.assignment(states), log_score, log_score, True)


def _best_states(problem: Problem, memory_limit: float | None) -> Ints | None:
    if found := chain_from_problem(problem, memory_limit):
        chain, position = found
        path, log_score = best_path(chain)
        return path[position] if log_score > -np.inf else None
    plan = problem.plan()
    entries = len(problem.tables.values)
    if plan.work > 20 * entries + 10_000:
        # The cliques dwarf the tables, so dropping hopeless states may well be quicker.
        fits = 8 * plan.entries(False) <= memory_allowed(memory_limit)
        search = BranchAndBound(problem.tables, problem.domains)
        if search.run(min(plan.work / 4, (1000 if fits else 2000) * entries * 10)):
            return search.best_states
    check_cost(plan, False, memory_limit)
    propagation = Propagation(problem, plan, MAX_OF_LOGS, both_ways=False)
    propagation.collect()
    return propagation.best_states()

"""The assignment with the greatest weight."""

from collections.abc import Hashable, Mapping

import numpy as np

from factorgm.inference.anytime import keep_searching
from factorgm.inference.budget import Budget
from factorgm.inference.chain import chain_from_problem
from factorgm.inference.problem import ModelOrTree, Problem
from factorgm.inference.propagation import Propagation
from factorgm.inference.search import BranchAndBound
from factorgm.inference.viterbi import best_path
from factorgm.kernels.arrays import WORK_SLICE, Ints
from factorgm.kernels.layout import score
from factorgm.kernels.sweep import MAX_OF_LOGS
from factorgm.model.errors import TooLargeError
from factorgm.model.evidence import Evidence, impossible
from factorgm.model.limits import WORK_LIMIT, memory_allowed
from factorgm.model.results import BestAssignment
from factorgm.structure.plan import Plan


def most_probable(
    model: ModelOrTree,
    evidence: Evidence | None = None,
    *,
    start: Mapping[Hashable, Hashable] | None = None,
    effort: float | None = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
) -> BestAssignment:
    """The best assignment. Of several that tie, one is returned whole.

    A model that fits a junction tree is solved exactly. Any other is searched, and the result says
    whether it is ``proved_optimal``, and gives an ``upper_bound``.

    Parameters
    ----------
    model, evidence, memory_limit
        As for ``marginals``.
    start
        A good assignment, if you know one, for the search to begin with.
    effort
        The most work that the search may do; the default, 5e8, takes about a second. Work is
        counted, not timed, so a call repeats exactly.
    time_limit
        Seconds to search for, in place of ``effort``.

    Examples
    --------
    >>> import factorgm as fg
    >>> model = fg.FactorGraph({"a": 2, "b": 2}, [fg.Factor(["a", "b"], [[1, 2], [2, 1]])])
    >>> most_probable(model, {"a": 0}).assignment
    {'a': 0, 'b': 1}
    """
    problem, budget = Problem(model, evidence, labelled=True), Budget(effort, time_limit)
    seed = None if start is None else problem.nearest_in_play(problem.model.state_indices(start))
    states, upper_bound = _solve(problem, seed, budget, memory_allowed(memory_limit))
    if states is None and upper_bound is not None:
        raise TooLargeError(
            "the search found no assignment with a weight above zero, nor proved that there is "
            "none: give it a larger effort or time_limit"
        )
    if states is None or (log_score := score(problem.tables, states)) == -np.inf:
        raise impossible(evidence)
    bound = log_score if upper_bound is None else max(upper_bound, log_score)
    return BestAssignment(problem.model.assignment(states), log_score, bound, upper_bound is None)


def _solve(
    problem: Problem, seed: Ints | None, budget: Budget, memory: float
) -> tuple[Ints | None, float | None]:
    """The best states found, and an upper bound unless they are proved to be the best."""
    entries = len(problem.tables.values)
    plan, trial = None, min(20_000 + 30 * entries, budget.left / 8)
    if not len(problem.labels):
        if found := chain_from_problem(problem, memory):
            path, log_score = best_path(found[0])
            return path[found[1]] if log_score > -np.inf else None, None
        plan = problem.plan()
        most_work = budget.left / 2 + 10 * entries if budget.is_timed else WORK_LIMIT
        if plan.work > most_work or 8 * plan.entries(both_ways=False) > memory:
            plan = None
        elif plan.work <= trial:
            return _by_elimination(problem, plan), None
        else:  # The cliques dwarf the tables, so dropping hopeless states may well be quicker.
            trial = min(plan.work / 4, 10_000 * entries)

    search = BranchAndBound(problem.tables, problem.domains, problem.labels)
    seeded = search.offer(seed)
    trial = max(trial, 20_000 + 3 * entries)  # enough for a first assignment, whatever the budget
    while trial > 0 and not search.run(min(trial, WORK_SLICE)):
        trial -= WORK_SLICE
    if not search.finished:
        if plan is not None:
            return _by_elimination(problem, plan), None
        keep_searching(problem, search, budget, seeded)
    return search.best_states, None if search.finished else search.upper_bound


def _by_elimination(problem: Problem, plan: Plan) -> Ints:
    propagation = Propagation(problem, plan, MAX_OF_LOGS, both_ways=False)
    propagation.collect()
    return propagation.best_states()

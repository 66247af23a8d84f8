"""The assignment with the greatest weight."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from factorgm.inference.engine.budget import Budget
from factorgm.inference.engine.chain import chain_from_problem
from factorgm.inference.engine.problem import ModelOrTree, Problem
from factorgm.inference.engine.propagation import Propagation
from factorgm.inference.searches.anytime import Anytime
from factorgm.inference.searches.branch_and_bound import BranchAndBound
from factorgm.inference.viterbi import best_path
from factorgm.kernels.arrays import WORK_SLICE, Ints
from factorgm.kernels.layout import score
from factorgm.kernels.sweep import MAX_OF_LOGS
from factorgm.model.errors import TooLargeError
from factorgm.model.evidence import Evidence, impossible
from factorgm.model.limits import WORK_LIMIT
from factorgm.model.results import BestAssignment
from factorgm.structure.plan import Plan

_WORTH_SEARCHING = 3e7  # clique entries


def most_probable(
    model: ModelOrTree,
    evidence: Evidence | None = None,
    *,
    start: Mapping[Any, Any] | None = None,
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
    problem, budget = (
        Problem(model, evidence, memory_limit, labelled=True),
        Budget(effort, time_limit),
    )
    seed = None if start is None else problem.nearest_in_play(problem.model.state_indices(start))
    states, upper_bound = _solve(problem, seed, budget)
    if states is None and upper_bound is not None:
        raise TooLargeError(
            "the search found no assignment with a weight above zero, nor proved that there is "
            "none: give it a larger effort or time_limit"
        )
    if states is None or (log_score := score(problem.tables, states)) == -np.inf:
        raise impossible(evidence)
    bound = log_score if upper_bound is None else max(upper_bound, log_score)
    return BestAssignment(problem.model.assignment(states), log_score, bound, upper_bound is None)


def _solve(problem: Problem, seed: Ints | None, budget: Budget) -> tuple[Ints | None, float | None]:
    """The best states found, and an upper bound unless they are proved to be the best.

    The tree's cost is known beforehand and the search's is not. So the search goes first, and gets
    a share of what the tree would cost.
    """
    entries, plan = len(problem.tables.values), None
    first_try = 20_000 + 30 * entries
    if not len(problem.labels):
        if found := chain_from_problem(problem):
            path, log_score = best_path(found[0])
            return path[found[1]] if log_score > -np.inf else None, None
        plan = problem.first_plan()
        if problem.fits(plan, both_ways=False, most_work=100_000 + first_try):
            return _by_elimination(problem, plan), None

    search = BranchAndBound(problem.tables, problem.domains, problem.labels)
    seeded = search.offer(seed)
    if _run(search, max(min(first_try, budget.left / 8), 20_000 + entries)):
        return search.best_states, None
    if plan is not None:
        if plan.work > 1000 * entries and _run(
            search, budget.take(min(plan.work / 50, 1000 * entries))
        ):
            return search.best_states, None
        plan = problem.plan(plan, most_effort=budget.left / 4)
        most_work = budget.left / 2 + first_try if budget.is_timed else WORK_LIMIT
        if problem.fits(plan, both_ways=False, most_work=most_work):
            if plan.work > _WORTH_SEARCHING:
                Anytime(problem, search, budget.share(plan.work / 3), plan.buckets.variable).run(
                    seeded
                )
            return search.best_states if search.is_proved else _by_elimination(problem, plan), None
    Anytime(problem, search, budget, plan and plan.buckets.variable).run(seeded)
    return search.best_states, None if search.is_proved else search.upper_bound


def _run(search: BranchAndBound, work: float) -> bool:
    while work > 0 and not search.run(min(work, WORK_SLICE)):
        work -= WORK_SLICE
    return search.is_proved


def _by_elimination(problem: Problem, plan: Plan) -> Ints:
    return Propagation(problem, plan, MAX_OF_LOGS).collect().best_states()

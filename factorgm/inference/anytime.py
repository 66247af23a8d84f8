"""The best assignment of a model that no junction tree can hold.

Branch and bound takes turns with local search, which hands it better assignments to prune by.
"""

from factorgm.inference.budget import Budget
from factorgm.inference.local_search import TabuSearch
from factorgm.inference.problem import Problem
from factorgm.inference.relaxations import linear_assignment, mini_buckets
from factorgm.inference.search import BranchAndBound
from factorgm.kernels.arrays import NOTHING, WORK_SLICE


def keep_searching(problem: Problem, search: BranchAndBound, budget: Budget, seeded: bool) -> None:
    """Go on until the search is over or the budget is spent."""
    entries = len(problem.tables.values)
    seeds = [search.best_states]
    if not seeded:
        relaxations = [linear_assignment(problem)] if len(problem.labels) else []
        if budget.take(10 * entries):
            relaxations.append(
                mini_buckets(problem, problem.order(effort=0), float(problem.tables.sizes.max()))
            )
        for upper_bound, states in relaxations:
            search.offer(states)
            search.limit(upper_bound)
            seeds.append(states)
    if search.finished:
        return
    local = None
    if TabuSearch.suits(problem.tables):
        local = TabuSearch(problem.tables, problem.domains, problem.labels)
    turn, improved_at = 10_000.0 + entries, budget.spent
    while budget.left and not search.finished:
        # Most of a turn goes to local search while that pays, and to the proof once it does not.
        share = 0.8 if budget.spent < 10 * improved_at + 300 * entries else 0.3
        if local:
            seed = seeds.pop() if seeds else None
            if search.offer(
                local.run(budget.take(share * turn), NOTHING if seed is None else seed)
            ):
                improved_at = budget.spent
        search.run(budget.take((1 - share) * turn))
        turn = min(2 * turn, WORK_SLICE)

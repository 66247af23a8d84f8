"""The best assignment of a model whose junction tree is too costly.

Branch and bound takes turns with local search, which hands it better assignments to prune by, and
with ever finer mini-buckets, which tighten its bound.
"""

from factorgm.inference.engine.budget import Budget
from factorgm.inference.engine.problem import Problem
from factorgm.inference.engine.progress import Progress
from factorgm.inference.searches.branch_and_bound import BranchAndBound
from factorgm.inference.searches.linear_assignment import linear_assignment
from factorgm.inference.searches.mini_buckets import MiniBuckets
from factorgm.inference.searches.neighbourhoods import NeighbourhoodSearch
from factorgm.inference.searches.tabu import TabuSearch
from factorgm.kernels.arrays import NOTHING, WORK_SLICE, Ints


class Anytime:
    """``search`` keeps the best assignment and the best bound, whoever finds them."""

    def __init__(
        self, problem: Problem, search: BranchAndBound, budget: Budget, order: Ints | None
    ) -> None:
        self._problem, self._search, self._budget, self._order = problem, search, budget, order
        self._entries = len(problem.tables.values)
        self._seeds = [search.best_states]
        self._improved_at = budget.spent
        self._guided: BranchAndBound | None = None
        self._largest_message = float(problem.tables.sizes.max())
        self._next_bound_at = 0.0
        self._tabu: TabuSearch | None = None
        self._regions: NeighbourhoodSearch | None = None

    def run(self, seeded: bool) -> None:
        """Go on until the search is over or the budget is spent."""
        search, budget, labelled = self._search, self._budget, len(self._problem.labels) > 0
        if labelled:  # local search is quick to a good answer, so the bounds wait their turn
            self._next_bound_at = 1e5 + 30 * self._entries
        if labelled and seeded and budget.left <= 1e8:  # a short polish of a given start
            self._next_bound_at = float("inf")
        turn = 10_000.0 + self._entries
        with Progress("searching", budget.left) as progress:
            while budget.left and not search.finished:
                left = budget.left
                if budget.spent >= self._next_bound_at:
                    self._tighten()
                # Local search gets most of a turn while it pays, and the proof after that.
                is_fresh = budget.spent < 10 * self._improved_at + 300 * self._entries
                share = 0.8 if is_fresh else 0.3
                self._prove(budget.take((1 - share) * turn))
                if not search.finished:
                    self._improve(budget.take(share * turn))
                turn = min(2 * turn, WORK_SLICE)
                progress.advance(left - budget.left)
        if labelled and search.best_states is None and not search.finished:
            self._take(*linear_assignment(self._problem))

    def _take(self, upper_bound: float, states: Ints | None) -> None:
        self._offer(states)
        self._search.limit(upper_bound)
        self._seeds.append(states)

    def _offer(self, states: Ints | None) -> None:
        if self._search.offer(states):
            self._improved_at = self._budget.spent

    def _elimination_order(self) -> Ints:
        if self._order is None:
            self._order = self._problem.order(effort=0)
        return self._order

    def _tighten(self) -> None:
        problem, budget = self._problem, self._budget
        if len(problem.labels):
            self._take(*linear_assignment(problem))
        plan = problem.plan_for(self._elimination_order(), self._largest_message)
        cost = 12 * plan.work + 10_000 * len(plan.buckets.variable) * (not len(problem.labels))
        self._next_bound_at = float("inf")
        if (
            self._search.finished
            or cost > budget.left
            or problem.spare_entries(plan) < 2 * plan.work
        ):
            return
        if self._guided is not None and 2 * cost > budget.spent:  # bounds get a third of the work
            self._next_bound_at = 2 * cost
            return
        budget.take(cost)
        self._guided = None  # its memory is needed
        bound = MiniBuckets(problem, plan)
        self._take(bound.upper_bound, bound.states())
        if not len(problem.labels) and not self._search.finished:
            self._guided = bound.guided_search()
            self._largest_message = max(8 * self._largest_message, 500)
            self._next_bound_at = budget.spent + cost

    def _prove(self, work: float) -> None:
        search, guided = self._search, self._guided
        if guided is None:
            search.run(work)
            return
        search.run(work / 4)
        if search.best_states is not None:
            guided.offer(self._problem.places(search.best_states))
        guided.run(3 * work / 4)
        if guided.best_states is not None:
            self._offer(self._problem.states(guided.best_states))
        if guided.is_proved:
            search.conclude()
        else:
            search.limit(guided.upper_bound)

    def _improve(self, work: float) -> None:
        problem, best = self._problem, self._search.best_states
        if self._tabu is None and TabuSearch.suits(problem.tables):
            self._tabu = TabuSearch(problem.tables, problem.domains, problem.labels)
        if not len(problem.labels) and work > 1e6:
            self._regions = self._regions or NeighbourhoodSearch(problem, self._elimination_order())
            self._offer(
                self._regions.run(0.7 * work if self._tabu else work, [best, *self._seeds[-1:]])
            )
            work *= 0.3
        if self._tabu:
            seed = self._seeds.pop() if self._seeds else None
            self._offer(self._tabu.run(work, NOTHING if seed is None else seed))

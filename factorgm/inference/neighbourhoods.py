"""Large-neighbourhood search: hold most of an assignment, and solve the rest on a junction tree."""

import numpy as np

from factorgm.inference.problem import Problem
from factorgm.inference.propagation import Propagation
from factorgm.kernels.arrays import Domains, Ints
from factorgm.kernels.layout import score
from factorgm.kernels.sweep import MAX_OF_LOGS


class NeighbourhoodSearch:
    """A region is a connected patch of variables. Its size follows what the work allows."""

    def __init__(self, problem: Problem) -> None:
        from scipy.sparse import csr_array

        self._problem, self._random = problem, np.random.default_rng(0)
        scopes, count = problem.tables.scopes, len(problem.tables.sizes)
        uses = csr_array(
            (np.ones(len(scopes.items)), scopes.items, scopes.start), (len(scopes.start) - 1, count)
        )
        self._graph = (uses.T @ uses).tocsr()
        self._overhead = 400_000 + 1500 * count + 200 * len(scopes.items)
        self._most_work = float(self._overhead)
        self._region_sizes = {False: 10.0, True: 30.0}  # by whether a variable gets only two states
        self._failures = self._debt = 0.0

    def run(self, work: float, states: Ints) -> Ints:
        """An assignment at least as good."""
        self._debt -= work
        best = score(self._problem.tables, states)
        while self._debt < 0:
            binary = bool(self._problem.domains.sizes.mean() > 4 and self._random.random() < 0.6)
            part = self._problem.with_domains(self._domains(states, binary))
            plan = part.plan_for(part.order(effort=0))
            fits = plan.work <= self._most_work and part.spare_entries(plan, both_ways=False) > 0
            size = self._region_sizes[binary] * (1.1 if fits else 0.8)
            self._region_sizes[binary] = min(max(size, 1.0), len(states))
            self._debt += self._overhead + (plan.work if fits else 0)
            if not fits:
                continue
            found = Propagation(part, plan, MAX_OF_LOGS).collect(len(states)).best_states()
            new = score(self._problem.tables, found)
            self._failures = 0 if new > best + 1e-9 else self._failures + 1
            if new >= best:
                states, best = found, new
            if self._failures > 30:  # only larger regions can help now
                self._failures, self._most_work = 0, min(2 * self._most_work, 3e8)
        return states

    def _domains(self, states: Ints, binary: bool) -> Domains:
        from scipy.sparse.csgraph import dijkstra

        whole, count = self._problem.domains, len(states)
        self._graph.data = self._random.random(len(self._graph.data)) ** 2 + 1e-3
        distances = dijkstra(self._graph, indices=self._random.integers(count))
        region = np.lexsort((self._random.random(count), distances))[
            : int(self._region_sizes[binary])
        ]
        sizes, in_play = np.ones(count, np.int64), whole.states.copy()
        in_play[whole.start[:-1]] = states
        if binary:  # the same second state for all, since neighbours often want to agree
            second = whole.states[
                whole.start[region] + self._random.integers(whole.sizes.max()) % whole.sizes[region]
            ]
            differs = second != states[region]
            sizes[region[differs]], in_play[whole.start[region[differs]] + 1] = 2, second[differs]
        else:
            sizes[region], in_play[whole.start[region]] = (
                whole.sizes[region],
                whole.states[whole.start[region]],
            )
        return Domains(sizes, whole.start, in_play)

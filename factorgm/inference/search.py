"""Branch and bound, run in slices of work."""

import numpy as np

from factorgm.kernels import search as kernels
from factorgm.kernels.arrays import WORK_SLICE, Domains, Ints, Tables

NOTHING = np.empty(0, np.int64)


class BranchAndBound:
    """A search that can be asked at any time for its best assignment and its bound."""

    def __init__(self, tables: Tables, domains: Domains, order: Ints = NOTHING) -> None:
        self._tables, self._order = tables, order
        self._search = kernels.empty_search(tables, 0)
        kernels.prepare(tables, domains, NOTHING, self._search)
        self._status = self._search.status[0]

    def run(self, work: float) -> bool:
        """Do so much more work. True once the search is over."""
        end = self._status["work"] + work
        while not self.finished and self._status["work"] < end:
            limit = int(min(end, self._status["work"] + WORK_SLICE)) + 1
            kernels.run(self._tables, self._order, limit, self._search)
        return self.finished

    @property
    def finished(self) -> bool:
        return bool(self._status["proved"] >= self._status["best"])

    @property
    def best_states(self) -> Ints | None:
        return self._search.best if self._status["best"] < np.inf else None

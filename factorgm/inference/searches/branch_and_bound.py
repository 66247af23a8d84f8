"""Branch and bound, which can be asked at any time for its best assignment and its bound."""

import numpy as np

from factorgm.kernels import search as kernels
from factorgm.kernels.arrays import NOTHING, Domains, Ints, Tables
from factorgm.kernels.layout import score


class BranchAndBound:
    """Variables are assigned in ``order``, or by default the most constrained first."""

    def __init__(
        self, tables: Tables, domains: Domains, labels: Ints = NOTHING, order: Ints = NOTHING
    ) -> None:
        self._tables, self._domains, self._labels, self._order = tables, domains, labels, order
        self._search = kernels.empty_search(tables, len(labels))
        kernels.prepare(tables, domains, labels, self._search)
        self._status = self._search.status[0]

    def run(self, work: float) -> bool:
        """Do so much more work, in one compiled call. True once the search is over."""
        kernels.run(self._tables, self._order, int(self._status["work"] + work), self._search)
        return self.finished

    def offer(self, states: Ints | None) -> bool:
        """Suggest an assignment within the domains. True if it is the new best."""
        if states is None:
            return False
        log_score = score(self._tables, states)
        return kernels.offer(log_score, states, self._domains.start, self._labels, self._search)

    def limit(self, upper_bound: float) -> None:
        """Take note of a bound that was proved elsewhere."""
        status = self._status
        slack = 1e-12 * abs(upper_bound) + status["tolerance"] if upper_bound > -np.inf else 0.0
        cost = status["ceiling"] - upper_bound if upper_bound > -np.inf else np.inf
        status["proved"] = np.inf if cost + slack >= status["best"] else max(status["proved"], cost)

    def conclude(self) -> None:
        """Take note that the best assignment so far was proved to be the best."""
        self._status["proved"] = np.inf

    @property
    def finished(self) -> bool:
        return bool(self._status["proved"] >= self._status["best"])

    @property
    def best_states(self) -> Ints | None:
        return self._search.best if self._status["best"] < np.inf else None

    @property
    def is_proved(self) -> bool:
        """Over, and precise enough: vast entries that no assignment reaches can drown the rest."""
        if not self.finished or self.best_states is None:
            return self.finished
        return self._blur <= 1e-8 * max(1.0, abs(self._status["ceiling"] - self._status["best"]))

    @property
    def _blur(self) -> float:
        """The search does not tell apart scores that differ by less."""
        best = self._status["best"]
        return float(self._status["tolerance"] + 1e-13 * best) if best < np.inf else 0.0

    @property
    def upper_bound(self) -> float:
        return (
            float(self._status["ceiling"] - min(self._status["proved"], self._status["best"]))
            + self._blur
        )

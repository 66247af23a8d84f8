"""Run a plan on the compiled path."""

import math

import numpy as np

from factorgm.inference.problem import Problem
from factorgm.kernels import messages
from factorgm.kernels.arrays import WORK_SLICE, Floats, Ints
from factorgm.kernels.messages import CLEAR, FINISH, SWEEP, Store
from factorgm.kernels.sweep import MAX_OF_LOGS, SUM_OF_WEIGHTS, workspace
from factorgm.model.errors import TooLargeError
from factorgm.model.limits import WORK_LIMIT, check_memory
from factorgm.structure.plan import Plan


class UnderflowError(Exception):
    """Weights could lose an entry that matters, so the pass must be redone in logs."""


def check_cost(plan: Plan, both_ways: bool, memory_limit: float | None) -> None:
    what = f"this model's junction tree, of width {plan.width},"
    check_memory(plan.entries(both_ways), memory_limit, what)
    if plan.work > WORK_LIMIT:
        raise TooLargeError(
            f"{what} is too large: it fits the memory limit, but its cliques have {plan.work:.3g} "
            f"entries to visit, past the work limit of {WORK_LIMIT:.3g}"
        )


class Propagation:
    """The tables and messages of one query. Collect first; then distribute or trace back."""

    def __init__(self, problem: Problem, plan: Plan, semiring: int, both_ways: bool) -> None:
        self._problem, self._plan, self._semiring = problem, plan, semiring
        tables, steps = len(plan.buckets.entries), len(plan.buckets.variable)
        self._store = Store(
            np.empty(tables + 1, np.int64),
            np.empty(int(plan.stored)),
            np.zeros(tables),
            np.empty(tables),
        )
        self._results = self._answer = np.empty(int(plan.scratch(both_ways)))
        self._work = workspace(plan.buckets.sizes, plan.width + 1, 2 * plan.most_operands + 2)
        scratch = np.empty(2 * len(problem.domains.sizes), np.int64)
        safe = messages.load(problem.tables, problem.domains, plan.buckets, self._store, scratch)
        if semiring == SUM_OF_WEIGHTS:
            if not safe:
                raise UnderflowError
            logs = self._store.values[: self._store.start[tables - steps]]
            np.exp(logs, out=logs)

    def collect(self) -> float:
        """Eliminate every variable. Returns log Z, or the best log score."""
        self._run(range(len(self._plan.buckets.variable)))
        return float(self._store.log_scale.sum())

    def distribute(self) -> Floats:
        """Every state's probability, or how far its best score lies below the best of all."""
        nothing = -np.inf if self._semiring == MAX_OF_LOGS else 0.0
        self._answer = np.full(len(self._problem.domains.states), nothing)
        self._run(range(len(self._plan.buckets.variable) - 1, -1, -1))
        return self._answer

    def best_states(self) -> Ints:
        sizes = self._problem.domains.sizes
        places, scores = np.zeros(len(sizes), np.int64), np.empty(len(self._problem.domains.states))
        messages.trace_back(self._plan.buckets, self._store, 0, places, scores)
        return self._problem.states(places)

    def _run(self, steps: range) -> None:
        """Run steps in calls that are short enough for Ctrl-C to be noticed."""
        if self._plan.work <= WORK_SLICE:
            self._call(steps)
            return
        buckets = self._plan.buckets
        work = buckets.entries[-len(buckets.variable) :] * buckets.sizes[buckets.variable]
        first, batch = 0, 0.0
        for place, step in enumerate(steps):
            if batch + work[step] > WORK_SLICE:
                self._call(steps[first:place])
                first, batch = place, 0.0
            batch += work[step]
            if batch > WORK_SLICE:
                self._run_in_parts(steps[place : place + 1], math.ceil(batch / WORK_SLICE))
                first, batch = place + 1, 0.0
        self._call(steps[first:])

    def _run_in_parts(self, step: range, parts: int) -> None:
        self._call(step, CLEAR)
        for part in range(parts):
            self._call(step, SWEEP, (part, parts))
        self._call(step, FINISH)

    def _call(
        self, steps: range, phases: int = CLEAR | SWEEP | FINISH, part: tuple[int, int] = (0, 1)
    ) -> None:
        used = messages.run_steps(
            self._plan.buckets,
            self._store,
            self._problem.domains,
            (steps.start, steps.stop, steps.step),
            self._semiring,
            phases,
            part,
            self._results,
            self._answer,
            self._work,
        )
        if used < 0:
            raise UnderflowError

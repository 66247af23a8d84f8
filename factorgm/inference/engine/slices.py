"""Keep a query within its memory limit: fix a few variables, and take their states in turn."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import TypeVar

import numpy as np

from factorgm.inference.engine.problem import Problem
from factorgm.inference.engine.progress import Progress
from factorgm.kernels.arrays import Ints
from factorgm.model.errors import TooLargeError
from factorgm.model.limits import WORK_LIMIT, format_bytes
from factorgm.structure.plan import Plan

Result = TypeVar("Result")

_OVERHEAD = 100_000  # of one slice, in clique entries


def map_slices(
    query: Callable[[Problem, Plan], Result],
    problem: Problem,
    both_ways: bool,
    among: Ints | None = None,
) -> Iterator[Result]:
    """The query's result on each slice; most often there is just one.

    Only variables ``among`` some may be fixed. What cannot be done is refused before any is begun.
    """
    plan = problem.plan()
    if problem.fits(plan, both_ways):
        yield query(problem, plan)
        return
    fixed, plan = _choose_cut(problem, plan, both_ways, among)
    states = [problem.in_play(variable).tolist() for variable in fixed]
    with Progress("slices", math.prod(map(len, states))) as progress:
        for joint in product(*states):
            yield query(problem.fixing(dict(zip(fixed, joint, strict=True))), plan)
            progress.advance(1)


def _choose_cut(
    problem: Problem, whole: Plan, both_ways: bool, among: Ints | None
) -> tuple[list[int], Plan]:
    """Again and again, fix the variable that is in the most stored entries."""
    fixed: list[int] = []
    plan, count = whole, 1.0
    while count * (plan.work + _OVERHEAD) <= WORK_LIMIT:
        if problem.spare_entries(plan, both_ways):
            return fixed, plan
        load = plan.loads()
        if among is not None:
            load[np.setdiff1d(np.arange(len(load)), among)] = 0
        if not load.any():
            break
        variable = int(load.argmax())
        fixed.append(variable)
        count *= problem.domains.sizes[variable]
        problem = problem.fixing({variable: problem.in_play(variable)[0]})
        orders = (plan.buckets.variable, problem.order(0.01, plan.work))
        plan = min(map(problem.plan_for, orders), key=lambda each: each.work)
    work = max(whole.work, count * (plan.work + _OVERHEAD))
    raise TooLargeError(
        f"this model is too large for exact inference: at the width found, {whole.width}, it needs "
        f"{format_bytes(8 * whole.entries(both_ways))} of memory "
        f"and {whole.work:.3g} units of work; "
        f"within the memory limit of {format_bytes(problem.memory_limit)} "
        + (
            f"that is {work:.3g} or more, past the work limit of {WORK_LIMIT:.3g}"
            if work > WORK_LIMIT
            else "it cannot be done"
        )
    )

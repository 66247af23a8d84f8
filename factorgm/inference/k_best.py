"""The k assignments with the greatest weights.

Both ways below split what is left after an answer by the first variable at which it differs from
that answer (Lawler, 1972; Nilsson, 1998).
"""

import heapq
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

from factorgm.inference.engine.budget import Budget, whole_number
from factorgm.inference.engine.problem import ModelOrTree, Problem
from factorgm.inference.engine.propagation import Propagation
from factorgm.inference.most_probable import most_probable
from factorgm.kernels.arrays import Ints
from factorgm.kernels.layout import score
from factorgm.kernels.sweep import MAX_OF_LOGS
from factorgm.model.errors import ImpossibleEvidenceError, TooLargeError
from factorgm.model.evidence import Evidence, impossible, log_likelihoods
from factorgm.model.results import BestAssignment
from factorgm.structure.plan import Plan


def k_best(
    model: ModelOrTree,
    k: int,
    evidence: Evidence | None = None,
    *,
    effort: float | None = None,
    memory_limit: float | None = None,
) -> list[BestAssignment]:
    """The best assignments, best first; fewer than ``k`` if no more are found to have any weight.

    Each one's ``upper_bound`` and ``proved_optimal`` speak of the assignments not listed before it.
    A wide model is searched with about ``effort`` for each. The rest is as for ``most_probable``.
    """
    k = min(whole_number(k, "k"), sys.maxsize)
    problem = Problem(model, evidence, memory_limit, labelled=True)
    answers = _by_search(problem, Budget(effort, None).left)
    if not len(problem.labels):
        plan = problem.plan()
        if problem.fits(plan, both_ways=False):
            answers = _from_messages(problem, plan, k)
    found = sorted(islice(answers, k), key=lambda best: -best.log_score)
    if k and not found:
        raise impossible(evidence)
    return found


def _from_messages(problem: Problem, plan: Plan, k: int) -> Iterator[BestAssignment]:
    """One pass of maxima tells what any departure from an answer costs, so no second is needed."""
    propagation = Propagation(problem, plan, MAX_OF_LOGS).collect()
    if propagation.log_total == -np.inf:
        return
    start, variable = (
        problem.domains.start,
        np.repeat(np.arange(propagation.steps), problem.model.sizes),
    )
    step_of, tickets = np.argsort(plan.buckets.variable), count()
    queue: list[tuple[float, int, Ints, int, Any]] = []

    def push(loss: float, places: Ints, departures: Iterator[tuple[float, int]]) -> None:
        for regret, option in islice(departures, 1):
            heapq.heappush(
                queue, (loss + regret, next(tickets), places, option, (loss, departures))
            )

    loss, places, free_steps = 0.0, np.zeros(propagation.steps, np.int64), propagation.steps
    while True:
        regrets = np.full(len(variable), np.inf)
        propagation.trace_back((0, free_steps), places, regrets)
        states = problem.states(places)
        log_score = score(problem.tables, states)
        yield BestAssignment(problem.model.assignment(states), log_score, log_score, True)
        regrets[start[:-1] + places] = np.inf
        options = np.argsort(regrets, kind="stable")[: min(k, np.isfinite(regrets).sum())].copy()
        push(loss, places, zip(regrets[options], options, strict=True))
        if not queue:
            return
        loss, _, parent, option, (parent_loss, siblings) = heapq.heappop(queue)
        push(parent_loss, parent, siblings)
        places, free_steps = parent.copy(), int(step_of[variable[option]])
        places[variable[option]] = option - start[variable[option]]


def _by_search(problem: Problem, effort: float) -> Iterator[BestAssignment]:
    """For a wide model. A part is solved only once its parent's bound puts it at the front."""
    model, tickets = problem.model, count()
    given = {name: np.exp(logs) for name, logs in log_likelihoods(model, problem.evidence).items()}
    queue: list[tuple[float, int, dict[Any, Any], BestAssignment | None]] = [
        (-np.inf, 0, given, None)
    ]
    share, unsearched = effort, -np.inf  # the latter bounds the parts in which search found nothing
    while queue:
        ceiling, _, part, best = heapq.heappop(queue)
        if best is None:
            try:
                best = most_probable(model, part, effort=share, memory_limit=problem.memory_limit)
            except ImpossibleEvidenceError:
                continue
            except TooLargeError:
                if part is given:
                    raise
                unsearched = max(unsearched, -ceiling)
                continue
            share = 4 * effort / (4 + len(model.names))
            best = replace(best, upper_bound=max(min(best.upper_bound, -ceiling), best.log_score))
            heapq.heappush(queue, (-best.log_score, -next(tickets), part, best))
            continue
        bound = max(
            [best.upper_bound, unsearched, *(other.upper_bound for *_, other in queue if other)]
        )
        yield BestAssignment(best.assignment, best.log_score, bound, bound <= best.log_score)
        for name, state in zip(model.names, model.state_indices(best.assignment), strict=True):
            weights = part.get(name, np.ones(len(model.variables[name])))
            is_chosen = np.arange(len(weights)) == state
            heapq.heappush(
                queue,
                (
                    -best.upper_bound,
                    -next(tickets),
                    part | {name: weights * ~is_chosen},
                    None,
                ),
            )
            part = part | {name: weights * is_chosen}

"""A bound and a first assignment for a model with labels, from the linear assignment problem."""

from typing import NamedTuple

import numpy as np

from factorgm.inference.engine.problem import Problem
from factorgm.kernels.arrays import Ints


class Relaxed(NamedTuple):
    upper_bound: float
    states: Ints | None


def linear_assignment(problem: Problem) -> Relaxed:
    """Keep the labels and the unary tables, and take every other table at its top."""
    from scipy.optimize import linear_sum_assignment

    tables, domains, count = problem.tables, problem.domains, len(problem.tables.sizes)
    unary = np.full(len(domains.states), -np.inf)
    for variable, first in enumerate(domains.start[:-1]):
        unary[first + domains.states[first : first + domains.sizes[variable]]] = 0.0
    is_unary = np.diff(tables.scopes.start) == 1
    for table in np.flatnonzero(is_unary):
        variable = tables.scopes.items[tables.scopes.start[table]]
        logs = tables.values[tables.start[table] : tables.start[table + 1]]
        unary[domains.start[variable] : domains.start[variable + 1]] += logs
    rest = np.maximum.reduceat(tables.values, tables.start[:-1])[~is_unary].sum()

    # Label 0 may repeat, so each variable has a column of its own for it.
    row = np.repeat(np.arange(count), tables.sizes)
    column = np.where(problem.labels > 0, count + problem.labels, row)
    scores = np.full((count, column.max() + 1), -np.inf)
    np.maximum.at(scores, (row, column), unary)
    try:
        _, chosen = linear_sum_assignment(scores, maximize=True)
    except ValueError:  # SciPy's way to say that every assignment has a zero
        return Relaxed(-np.inf, None)
    taken = (column == chosen[row]) & (unary == scores[row, column])
    states = np.empty(count, np.int64)
    states[row[taken]] = problem.model.domains.states[taken]
    return Relaxed(float(rest + scores[np.arange(count), chosen].sum()), states)

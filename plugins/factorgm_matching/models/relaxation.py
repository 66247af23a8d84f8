"""Probabilistic relaxation labelling, the rival method of both papers. It finds a local optimum.

Each node holds a probability for each label, and each round sets

    p_i(a) ∝ p_i(a) · Π_j Σ_b p_j(b) ψ_ij(a, b),

starting from the unary similarities (Christmas, Kittler and Petrou, 1995).
"""

import math

import numpy as np

import factorgm as fg
from factorgm.kernels.arrays import WORK_SLICE, Floats, Ints
from factorgm.model.limits import check_memory
from factorgm.model.numbers import log_sum_exp
from factorgm_matching.kernels.relaxation import EXTINCT, FAINT, Links, lay_out, run_rounds
from factorgm_matching.models.translation import Solution

ROUNDS = 200  # as in TR04-04


def relax(model: fg.FactorGraph) -> Solution:
    """Solve a pairwise model whose nodes all have the same states."""
    beliefs = label_probabilities(model)
    chosen = (
        _one_to_one(beliefs, model.variables[0][-1] == -1)
        if model.constraints
        else beliefs.argmax(axis=1)
    )
    assignment, tables = model.assignment(chosen), model.own_tables
    upper_bound = float(np.maximum.reduceat(tables.values, tables.start[:-1]).sum())
    mapping = np.fromiter(assignment.values(), np.int64)
    return Solution(mapping, model.log_score(assignment), upper_bound, False)


def label_probabilities(model: fg.FactorGraph, rounds: int = ROUNDS) -> Floats:
    """The logs of each node's probabilities, once they stop changing or the rounds are over."""
    own, size = model.own_tables, int(model.sizes[0])
    arities = np.diff(own.scopes.start)
    pairs = own.scopes.items[np.repeat(arities == 2, arities)].reshape(-1, 2)
    first = own.start[np.argmax(arities == 2)]  # the pair tables lie together
    tables = own.values[first : first + len(pairs) * size**2].reshape(-1, size, size)
    beliefs = np.zeros((len(model.names), size))
    for table in np.flatnonzero(arities == 1):
        node = own.scopes.items[own.scopes.start[table]]
        beliefs[node] += own.values[own.start[table] : own.start[table + 1]]
    beliefs[beliefs.max(axis=1) == -np.inf] = 0.0
    beliefs -= log_sum_exp(beliefs, axis=1)[:, None]

    links = _links(len(beliefs), pairs, tables)
    scratch = (
        np.empty((2, *beliefs.shape)),
        np.empty(links.weights.shape[1]),
        np.empty(size, np.int64),
    )
    at_once = 1 + WORK_SLICE // (1 + links.weights.size)
    for done in range(0, rounds, at_once):
        if run_rounds(links, min(at_once, rounds - done), beliefs, *scratch):
            break
    return beliefs


def _links(nodes: int, pairs: Ints, tables: Floats) -> Links:
    check_memory(4 * tables.size, None, "relaxation labelling")
    logs = tables - max(tables.max(initial=0.0), 0.0)  # one shift for all changes no round
    weights = np.exp(np.maximum(logs, math.log(FAINT) - 1))
    senders, numbers = pairs.T.ravel(), np.arange(len(pairs))
    order, size = senders.argsort(kind="stable"), tables.shape[1]
    links = Links(
        senders[order].searchsorted(np.arange(nodes + 1)),
        pairs.T[::-1].ravel()[order],
        np.append(numbers, ~numbers)[order],
        logs,
        np.empty((size, len(order) * size)),
        max(1e-16 * weights.min(initial=1.0), FAINT),
    )
    lay_out(links, weights)
    return links


def _one_to_one(beliefs: Floats, last_may_repeat: bool) -> Ints:
    """The labels with the greatest total probability, none used twice."""
    from scipy.optimize import linear_sum_assignment

    copies = np.repeat(beliefs[:, -1:], len(beliefs) if last_may_repeat else 0, axis=1)
    scores = np.hstack([beliefs, copies])
    _, columns = linear_sum_assignment(
        np.exp(scores) + 1e-9 * np.maximum(scores, EXTINCT), maximize=True
    )
    return np.minimum(columns, beliefs.shape[1] - 1)

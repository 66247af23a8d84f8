"""The marginals of a chain: in scaled weights where that is safe, and in logs where it is not."""

import math

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from factorgm.kernels.arrays import Floats
from factorgm.kernels.compiler import hot, kernel

FAINT = 1e-120
"""A product of two weights above this is far from underflow."""


@kernel
def subtract_row_tops(logs: Floats, few: tuple[int, ...], shifted: Floats) -> float:
    """Shift each row so that its top is 0. Returns the sum of the shifts."""
    states = len(few) if len(few) > 1 else logs.shape[1]
    total = 0.0
    for t in range(len(logs)):
        top = logs[t, 0]
        for j in range(1, states):
            top = logs[t, j] if logs[t, j] > top else top
        total += top
        top = top if top > -np.inf else 0.0
        for j in range(states):
            shifted[t, j] = logs[t, j] - top
    return total


@kernel
def forward(
    log_unary: Floats,
    transition: Floats,
    faint_transition: bool,
    first: int,
    last: int,
    alpha: Floats,
    predicted: Floats,
) -> float:
    """Turn ``alpha`` from unary weights into forward messages, for first <= t < last.

    ``predicted`` is what the step before sends on. Returns the log of the scales, or ``inf`` if an
    underflow could matter: a faint weight is harmless only while no prediction from it is faint.
    """
    states = alpha.shape[1]
    log_scale = 0.0
    for t in range(first, last):
        now, total, faint = alpha[t], 0.0, faint_transition
        for j in range(states):
            now[j] *= predicted[j]
            total += now[j]
            faint |= (now[j] < FAINT) & (predicted[j] > 0) & (log_unary[t, j] > -np.inf)
        if not 1e-20 < total < 1e20:  # rescale seldom, since each step waits for the division
            if total < FAINT:
                return np.inf
            log_scale += math.log(total)
            for j in range(states):
                now[j] /= total
        if t + 1 < len(alpha):
            _weigh_rows(now, transition[t if len(transition) > 1 else 0], predicted)
            for j in range(states if faint else 0):
                if predicted[j] < FAINT:
                    return np.inf
    return log_scale


@kernel
def backward(
    transition: Floats,
    transposed: Floats,
    first: int,
    last: int,
    alpha: Floats,
    scratch: Floats,
) -> None:
    """Turn ``alpha`` into marginals by Hugin's division, for last > t >= first."""
    states = alpha.shape[1]
    ratio, sent = scratch[0], scratch[1]
    for t in range(last - 1, first - 1, -1):
        table = t if len(transition) > 1 else 0
        _weigh_rows(alpha[t], transition[table], ratio)
        for j in range(states):
            ratio[j] = alpha[t + 1, j] * (1 / (ratio[j] if ratio[j] > 0 else 1.0))
        _weigh_rows(ratio, transposed[table], sent)
        for i in range(states):
            alpha[t, i] *= sent[i]


@hot
def _weigh_rows(weights: Floats, table: Floats, result: Floats) -> None:
    """result = weights @ table, four rows at a time."""
    states = len(result)
    for j in range(states):
        result[j] = 0.0
    for i in range(0, states - 3, 4):
        a, b, c, d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(states):
            result[j] += (
                a * table[i, j] + b * table[i + 1, j] + c * table[i + 2, j] + d * table[i + 3, j]
            )
    for i in range(states - states % 4, states):
        for j in range(states):
            result[j] += weights[i] * table[i, j]


@kernel
def smooth_few_states(table: Floats, ones: tuple[float, ...], alpha: Floats) -> float:
    """Both passes, for one small table with no faint weight. The arrays are flat.

    A tuple's length is a constant, so here the loops unroll and the messages stay in registers.
    Returns the log of the total weight, or ``inf`` if some step has none.
    """
    states, log_z, total = len(ones), 0.0, 1.0
    predicted = now = ones
    for t in range(0, len(alpha), states):
        total = 0.0
        for j in range(states):
            now = tuple_setitem(now, j, predicted[j] * alpha[np.uint64(t + j)])
            total += now[j]
        if not 1e-20 < total < 1e20:
            if total == 0:
                return np.inf
            for j in range(states):
                now = tuple_setitem(now, j, now[j] / total)
            log_z, total = log_z + math.log(total), 1.0
        for j in range(states):
            alpha[np.uint64(t + j)] = now[j]
        predicted = _times_table(now, table, states, 1)
    ratio = ones
    for j in range(states):
        ratio = tuple_setitem(ratio, j, 1 / total)
    marginal = now
    for t in range(len(alpha) - states, -1, -states):
        for j in range(states):
            now = tuple_setitem(now, j, alpha[np.uint64(t + j)])
        if t < len(alpha) - states:
            predicted = _times_table(now, table, states, 1)
            for j in range(states):
                ratio = tuple_setitem(ratio, j, marginal[j] / predicted[j])
            ratio = _times_table(ratio, table, 1, states)
        for j in range(states):
            marginal = tuple_setitem(marginal, j, now[j] * ratio[j])
            alpha[np.uint64(t + j)] = marginal[j]
    return log_z + math.log(total)


@hot
def _times_table(
    weights: tuple[float, ...], table: Floats, row: int, column: int
) -> tuple[float, ...]:
    """weights @ table, for a flat table with these strides."""
    result = weights
    for j in range(len(weights)):
        total = 0.0
        for i in range(len(weights)):
            total += weights[i] * table[np.uint64(i * row + j * column)]
        result = tuple_setitem(result, j, total)
    return result


@kernel
def send_in_logs(unary: Floats, transition: Floats, first: int, last: int, sent: Floats) -> float:
    """sent[t] = log Σ exp(sent[t-1] + unary[t-1] + transition), less its top; first <= t < last.

    Returns the sum of those tops.
    """
    states, log_scale = unary.shape[1], 0.0
    for t in range(first, last):
        table, highest = transition[t - 1 if len(transition) > 1 else 0], -np.inf
        for j in range(states):
            top, total = -np.inf, 0.0
            for i in range(states):
                top = max(top, sent[t - 1, i] + unary[t - 1, i] + table[i, j])
            for i in range(states):
                term = sent[t - 1, i] + unary[t - 1, i] + table[i, j]
                if term > top - 40:  # a smaller one is lost in rounding
                    total += math.exp(term - top)
            sent[t, j] = top + math.log(total) if total > 0 else -np.inf
            highest = max(highest, sent[t, j])
        log_scale += highest
        for j in range(states):
            sent[t, j] -= highest if highest > -np.inf else 0.0
    return log_scale

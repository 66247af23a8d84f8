"""Find and copy the entries of tables that lie end to end."""

import numpy as np

from factorgm.kernels.arrays import Domains, Floats, Ints, Ragged, Tables
from factorgm.kernels.compiler import helper, kernel, row


@kernel
def place_tables(sizes: Ints, scopes: Ragged, start: Ints) -> bool:
    """Fill in where each table starts. False if a scope repeats or invents a variable."""
    start[0] = 0
    for table in range(len(start) - 1):
        scope, entries = row(scopes, table), 1
        for axis, variable in enumerate(scope):
            if not 0 <= variable < len(sizes):
                return False
            for earlier in range(axis):
                if scope[earlier] == variable:
                    return False
            entries *= sizes[variable]
        start[table + 1] = start[table] + entries
    return True


@kernel
def score(tables: Tables, states: Ints) -> float:
    """The sum of the log tables at one state of each variable."""
    total = 0.0
    for table in range(len(tables.start) - 1):
        entry = 0
        for variable in row(tables.scopes, table):
            entry = entry * tables.sizes[variable] + states[variable]
        total += tables.values[tables.start[table] + entry]
    return total


@kernel
def number_states(sizes: Ints, start: Ints, states: Ints) -> None:
    """Fill in the arrays of ``Domains`` in which every state is in play."""
    start[0] = 0
    for variable, size in enumerate(sizes):
        start[variable + 1] = start[variable] + size
        for state in range(size):
            states[start[variable] + state] = state


@helper
def copy_table(
    source: Tables, table: int, domains: Domains, scope: Ints, target: Floats, scratch: Ints
) -> None:
    """Copy the entries of a table that are in play, with their axes in the order of ``scope``.

    ``scope`` may leave out variables with one state in play. ``scratch`` holds two numbers a
    variable.
    """
    stride, state = scratch[: len(domains.sizes)], scratch[len(domains.sizes) :]
    base, entries = source.start[table], 1
    for variable in row(source.scopes, table)[::-1]:
        stride[variable], state[variable] = entries, 0
        base += entries * domains.states[domains.start[variable]]
        entries *= source.sizes[variable]
    if len(scope) == 0:
        target[0] = source.values[base]
        return
    last, at = scope[-1], 0
    states = domains.states[domains.start[last] : domains.start[last] + domains.sizes[last]]
    step = stride[last]
    base -= step * states[0]
    while at < len(target):
        for each in states:
            target[np.uint64(at)] = source.values[np.uint64(base + step * each)]
            at += 1
        for axis in range(len(scope) - 2, -1, -1):
            variable = scope[axis]
            first, before = domains.start[variable], state[variable]
            after = state[variable] = before + 1 if before + 1 < domains.sizes[variable] else 0
            base += stride[variable] * (
                domains.states[first + after] - domains.states[first + before]
            )
            if after > 0:
                break

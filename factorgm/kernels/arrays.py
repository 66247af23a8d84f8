"""The flat arrays that kernels work on."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # float64; NumPy's stubs lose track of that through arithmetic
Ints = NDArray[np.int64]
Records = NDArray[Any]  # a structured array
Record = Any  # one of its elements: in a kernel, a reference with the fields as attributes

NOTHING = np.empty(0, np.int64)
"""Stands for an integer array that is not given."""

WORK_SLICE = 20_000_000
"""Table entries visited in one compiled call. Ctrl-C is only noticed between calls."""


class Ragged(NamedTuple):
    """A list of integer lists: row ``k`` is ``items[start[k]:start[k + 1]]``."""

    start: Ints
    items: Ints

    def rows(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[first:last] for first, last in pairwise(self.start.tolist())]


class Tables(NamedTuple):
    """Tables over numbered variables, end to end in one array, each in C order."""

    sizes: Ints  # states of each variable
    scopes: Ragged  # variables of each table, slowest axis first
    start: Ints  # table k is values[start[k]:start[k + 1]]
    values: Floats


class Domains(NamedTuple):
    """The states still in play: variable v has ``states[start[v]:start[v] + sizes[v]]``."""

    sizes: Ints
    start: Ints  # as if every state were in play, so it also places per-state results
    states: Ints


def starts(lengths: Iterable[int]) -> Ints:
    """Where each of several pieces begins when they lie end to end, and where the last ends."""
    return np.fromiter(accumulate(lengths, initial=0), np.int64)


def ragged(rows: Sequence[Sequence[int]]) -> Ragged:
    return Ragged(starts(map(len, rows)), np.fromiter(chain.from_iterable(rows), np.int64))


def with_unaries(tables: Tables, unaries: dict[int, Floats]) -> Tables:
    """These tables, and after them one more for each of some variables."""
    if not unaries:
        return tables
    scopes = Ragged(np.arange(len(unaries) + 1), np.fromiter(unaries, np.int64))
    logs = list(unaries.values())
    return joined(
        tables, Tables(tables.sizes, scopes, starts(map(len, logs)), np.concatenate(logs))
    )


def joined(first: Tables, second: Tables) -> Tables:
    """Two lists of tables over the same variables, as one."""
    scopes = Ragged(
        np.append(first.scopes.start, first.scopes.start[-1] + second.scopes.start[1:]),
        np.append(first.scopes.items, second.scopes.items),
    )
    start = np.append(first.start, first.start[-1] + second.start[1:])
    return Tables(first.sizes, scopes, start, np.append(first.values, second.values))


def record(ints: str = "", floats: str = "") -> np.dtype:
    """A structured type, from the names of its integer and float fields."""
    fields = [(name, "i8") for name in ints.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


def read_only(array: NDArray) -> Floats:
    """A float64, C-ordered, read-only view: the one array type a kernel is compiled for."""
    view = np.asarray(array, dtype=np.float64, order="C").view()
    view.flags.writeable = False
    return view

"""The steps that an elimination order leads to, and what they cost."""

from typing import NamedTuple

import numpy as np

from factorgm.kernels.arrays import Ints, Ragged
from factorgm.kernels.buckets import Buckets, empty_buckets, fill_buckets, measure


class Plan(NamedTuple):
    buckets: Buckets
    work: float  # clique entries that one pass visits
    stored: float  # entries of all tables and messages
    largest_message: float
    largest_inflow: float  # entries of all the messages into one bucket
    width: int
    most_operands: int

    def scratch(self, both_ways: bool) -> float:
        """Entries for one step's results."""
        return max(self.largest_message, self.largest_inflow if both_ways else 0.0)

    def entries(self, both_ways: bool) -> float:
        """Entries allocated to collect or, if ``both_ways``, to distribute as well."""
        return self.stored + self.scratch(both_ways)


def plan_elimination(sizes: Ints, scopes: Ragged, order: Ints) -> Plan:
    count, tables = len(sizes), len(scopes.start) - 1
    room = 4 * len(scopes.items) + 8 * count
    scratch = np.empty(4 * count + tables, np.int64)
    while not fill_buckets(
        scopes, order, buckets := empty_buckets(sizes, tables, count, room), scratch
    ):
        room *= 4
    return Plan(buckets, *measure(buckets))

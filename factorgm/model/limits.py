"""Refuse what is too large, before anything is allocated."""

from numbers import Real

from factorgm.model.errors import FactorGMError, TooLargeError

MEMORY_LIMIT = 4e9
"""Bytes of tables that a query may allocate unless it is given ``memory_limit``."""

WORK_LIMIT = 2e11
"""Clique entries that one pass over a junction tree may visit: some minutes."""

SIZE_LIMIT = 200_000_000
"""Characters in a file, once it is unpacked."""

STATE_LIMIT = 10_000_000
"""States of one variable."""


def memory_allowed(memory_limit: float | None) -> float:
    if memory_limit is None:
        return MEMORY_LIMIT
    if not isinstance(memory_limit, Real) or not memory_limit > 0:
        raise FactorGMError(
            f"memory_limit must be a positive number of bytes, not {memory_limit!r}"
        )
    return memory_limit


def check_memory(entries: float, memory_limit: float | None, what: str) -> None:
    """Raise unless so many float64 entries fit the limit."""
    allowed = memory_allowed(memory_limit)
    if 8 * (entries := min(entries, 1e300)) > allowed:
        raise TooLargeError(
            f"{what} is too large: it needs {format_bytes(8 * entries)} of memory, "
            f"past the memory limit of {format_bytes(allowed)}"
        )


def format_bytes(count: float) -> str:
    count = min(count, 1e300)
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} TB"

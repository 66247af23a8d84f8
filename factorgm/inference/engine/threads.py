"""How many threads a query may use. Kernels release the GIL, so plain threads run them at once."""

import os

from factorgm.model.errors import FactorGMError

_MOST_BY_DEFAULT = 4  # each needs its own copy of a step's results


def thread_count() -> int:
    setting = os.environ.get("FACTORGM_NUM_THREADS")
    if setting is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, _MOST_BY_DEFAULT)
    if not setting.isdecimal() or int(setting) < 1:
        raise FactorGMError(
            f"FACTORGM_NUM_THREADS must be a whole number above zero, not {setting!r}"
        )
    return int(setting)

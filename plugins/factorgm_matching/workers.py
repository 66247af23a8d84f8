"""Run tasks through joblib: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from numbers import Integral
from typing import Any

from joblib import Parallel, parallel_config

from factorgm.model.errors import FactorGMError


def run_tasks(
    tasks: Iterable[Any], n_jobs: int | None, dask: Any = None, ordered: bool = True
) -> Iterator[Any]:
    """The results of joblib's ``delayed`` calls, as they come.

    ``dask`` is a ``distributed.Client``, or the address of a scheduler.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise FactorGMError(f"n_jobs must be a whole number other than zero, not {n_jobs!r}")
    with ExitStack() as stack:
        if dask is not None:
            client = stack.enter_context(_connect(dask)) if isinstance(dask, str) else dask
            if not hasattr(client, "scheduler_info"):
                raise FactorGMError(f"dask must be a Client or an address, not {dask!r}")
            stack.enter_context(parallel_config("dask", client=client))
        parallel = Parallel(n_jobs, return_as="generator" if ordered else "generator_unordered")
        yield from stack.enter_context(closing(parallel(tasks)))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise FactorGMError("Dask is missing: install factorgm with its extra, [dask]") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FactorGMError(f"cannot reach a Dask scheduler at {address}: {error}") from None

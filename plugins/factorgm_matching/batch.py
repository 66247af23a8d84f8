"""Many matches at once."""

from collections.abc import Iterable
from typing import Any

from joblib import delayed

from factorgm.model.errors import FactorGMError, naming
from factorgm_matching.arg import ARG
from factorgm_matching.matching import match, match_points
from factorgm_matching.options import with_functions
from factorgm_matching.result import Match
from factorgm_matching.workers import run_tasks

_WORTH_WORKERS = 200  # pairs: starting a worker takes as long as some hundreds of small matches


def match_many(
    pairs: Iterable[tuple[Any, Any]], *, n_jobs: int | None = None, dask: Any = None, **options: Any
) -> list[Match]:
    """Match each (template, scene), and return the matches in order. Arrays are taken as points.

    ``n_jobs`` is joblib's. By default a long list uses all cores, and a short one this process.
    ``dask``, a ``distributed.Client`` or a scheduler's address, sends the work to that cluster.
    The options are those of ``match``.
    """
    options = with_functions(options)
    listed = list(pairs)
    if n_jobs is None:
        n_jobs = -1 if len(listed) >= _WORTH_WORKERS or dask is not None else 1
    tasks = (delayed(_match_one)(*each, options) for each in enumerate(listed))
    return list(run_tasks(tasks, n_jobs, dask))


def _match_one(number: int, pair: tuple[Any, Any], options: dict[str, Any]) -> Match:
    with naming(f"pair {number}"):
        if len(pair) != 2:
            raise FactorGMError("expected a template and a scene")
        is_graph = isinstance(pair[0], ARG) or hasattr(pair[0], "is_multigraph")
        return (match if is_graph else match_points)(*pair, **options)

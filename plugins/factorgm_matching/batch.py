"""Many matches at once."""

from collections.abc import Iterable
from typing import Any

from joblib import Parallel, delayed

from factorgm.model.errors import FactorGMError, naming
from factorgm_matching.arg import ARG
from factorgm_matching.matching import match, match_points
from factorgm_matching.options import Options
from factorgm_matching.result import Match

_WORTH_WORKERS = 200  # pairs: starting a worker takes as long as some hundreds of small matches


def match_many(
    pairs: Iterable[tuple[Any, Any]], *, n_jobs: int | None = None, **options: Any
) -> list[Match]:
    """Match each (template, scene), and return the matches in order. Arrays are taken as points.

    ``n_jobs`` is joblib's. By default a long list uses all cores, and a short one this process.
    The options are those of ``match``.
    """
    Options.of(options)
    listed = list(pairs)
    if n_jobs is None:
        n_jobs = -1 if len(listed) >= _WORTH_WORKERS else 1
    return Parallel(n_jobs)(delayed(_match_one)(*each, options) for each in enumerate(listed))


def _match_one(number: int, pair: tuple[Any, Any], options: dict[str, Any]) -> Match:
    with naming(f"pair {number}"):
        if len(pair) != 2:
            raise FactorGMError("expected a template and a scene")
        is_graph = isinstance(pair[0], ARG) or hasattr(pair[0], "is_multigraph")
        return (match if is_graph else match_points)(*pair, **options)

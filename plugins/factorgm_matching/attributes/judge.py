"""How far to trust a mapping, going by its model alone."""

import math

import numpy as np

import factorgm as fg
from factorgm.kernels.arrays import Floats, Ints
from factorgm.model.numbers import log_sum_exp
from factorgm_matching.translation import Translation

_MOST_SURPRISE = 2.0  # a table's best entry tells at most this much more than its being the best
_RIVAL_EFFORT = 2e8  # for all nodes together


class ModelJudge:
    def __init__(self, translation: Translation, scene_size: int, mapping: Ints) -> None:
        self._translation, self._scene_size, self._mapping = translation, scene_size, mapping

    def found(self) -> bool:
        """Whether the mapping is perfect, or beats chance by more than its many rivals explain."""
        mapping, size = self._mapping, self._scene_size
        matched = int((mapping >= 0).sum())
        perfect = matched == len(mapping)
        evidence = -math.log(math.comb(len(mapping), matched) * size**matched)
        for factor in self._translation.model().factors:
            partners = tuple(mapping[np.array(factor.variables)])
            if isinstance(factor, fg.Factor) and min(partners) >= 0:
                logs = factor.log_table[(slice(size),) * len(partners)].copy()
                own, logs[partners] = logs[partners], logs[partners] - _MOST_SURPRISE
                perfect &= own >= -1e-9
                if own == -np.inf:
                    return False
                evidence += own - float(log_sum_exp(logs.ravel(), axis=0)) + math.log(logs.size)
        return bool(perfect or evidence > math.log(100))

    def confidence(self) -> Floats:
        return confidence_among_rivals(self._translation.model(), self._mapping)

    def transform(self) -> None:
        return None


def confidence_among_rivals(model: fg.FactorGraph, mapping: Ints) -> Floats:
    """Weigh the mapping against the best that gives each node another partner."""
    scores = {tuple(mapping.tolist()): model.log_score(dict(enumerate(mapping.tolist())))}
    for node, partner in enumerate(mapping.tolist()):
        states = model.variables[node]
        start = dict(enumerate(mapping.tolist())) | {node: states[-1]}
        try:
            others = [state != partner for state in states]
            rival = fg.most_probable(
                model, {node: others}, start=start, effort=_RIVAL_EFFORT / len(mapping)
            )
        except (fg.ImpossibleEvidenceError, fg.TooLargeError):
            continue
        scores[tuple(rival.assignment.values())] = rival.log_score
    logs = np.array(list(scores.values()))
    if logs.max() == -np.inf:
        return np.zeros(len(mapping))
    weights = np.exp(logs - logs.max())
    agrees = np.array(list(scores)) == mapping
    # Rivals are many where the mapping is doubtful, so only each side's best may speak for it.
    best_for, best_against = ((weights[:, None] * side).max(axis=0) for side in (agrees, ~agrees))
    return best_for / (best_for + best_against)

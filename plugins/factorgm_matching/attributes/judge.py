"""How far to trust a mapping, going by its model alone."""

import math

import numpy as np

import factorgm as fg
from factorgm.kernels.arrays import Floats, Ints
from factorgm_matching.translation import Translation

_RIVAL_EFFORT = 2e8  # for all nodes together


class ModelJudge:
    def __init__(self, translation: Translation, scene_size: int, mapping: Ints) -> None:
        self._translation, self._scene_size, self._mapping = translation, scene_size, mapping

    def found(self) -> bool:
        """Whether the mapping is perfect, or hardly any of all mappings would fit as well by chance."""
        from scipy.special import gammaincc

        mapping = self._mapping
        size, matched = self._scene_size, int((mapping >= 0).sum())
        perfect, log_chance, graded = matched == len(mapping), 0.0, []
        for factor in self._translation.model().factors:
            partners = tuple(mapping[list(factor.variables)])
            if isinstance(factor, fg.Factor) and min(partners) >= 0:
                logs = factor.log_table[(slice(size),) * len(partners)]
                perfect &= logs[partners] >= -1e-9
                chance = float(np.mean(logs >= logs[partners]))
                if logs[partners] < -1e-9:
                    graded.append(chance)
                else:
                    log_chance += math.log(chance)
        if graded:  # Fisher's method: a product of p-values is not itself one
            log_chance += math.log(max(gammaincc(len(graded), -np.log(graded).sum()), 1e-300))
        log_mappings = math.log(math.comb(len(mapping), matched) * size**matched)
        return bool(perfect or (matched > 0 and log_mappings + log_chance < math.log(0.1)))

    def confidence(self) -> Floats:
        return confidence_among_rivals(self._translation.model(), self._mapping)

    def transform(self) -> None:
        return None


def confidence_among_rivals(model: fg.FactorGraph, mapping: Ints) -> Floats:
    """Weigh the mapping against, for each node, the best one that gives that node another partner."""
    scores = {tuple(mapping.tolist()): model.log_score(dict(enumerate(mapping.tolist())))}
    for node, partner in enumerate(mapping.tolist()):
        states = model.variables[node]
        start = dict(enumerate(mapping.tolist())) | {node: states[-1]}
        try:
            others = [state != partner for state in states]
            rival = fg.most_probable(model, {node: others}, start=start, effort=_RIVAL_EFFORT / len(mapping))
        except (fg.ImpossibleEvidenceError, fg.TooLargeError):
            continue
        scores[tuple(rival.assignment.values())] = rival.log_score  # type: ignore[arg-type]
    logs = np.array(list(scores.values()))
    if logs.max() == -np.inf:
        return np.zeros(len(mapping))
    weights = np.exp(logs - logs.max())
    agrees = np.array(list(scores)) == mapping
    # Rivals are many where the mapping is doubtful, so only each side's best may speak for it.
    best_for, best_against = ((weights[:, None] * side).max(axis=0) for side in (agrees, ~agrees))
    return best_for / (best_for + best_against)

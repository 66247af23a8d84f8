"""How far to trust a mapping of points, going by all the poses that were found."""

from functools import cached_property

import numpy as np

from factorgm.kernels.arrays import Floats, Ints
from factorgm_matching.points.alignment import Alignment, Placement
from factorgm_matching.points.deformation import bent_placement
from factorgm_matching.points.models import ElasticModel
from factorgm_matching.transform import Transform, fit_transform
from factorgm_matching.translation import Translation

_FOUND = 0.0  # the evidence at which a pose is likelier than chance

# Calibrated on random patterns with heavy noise.
_SHARPNESS = 1.15
_UNSURE = 0.89  # the most that a pose no better than chance can give
_UNSEEN = -12.0  # the evidence of all poses that were not refined, together
_NEGLIGIBLE = 8.0  # a pose this far below the best has no say


class PointJudge:
    def __init__(self, alignment: Alignment, translation: Translation, mapping: Ints) -> None:
        self._alignment, self._mapping = alignment, mapping
        self._may_bend = isinstance(translation, ElasticModel)

    def found(self) -> bool:
        return self._explanation is not None and self._explanation.evidence > _FOUND

    def confidence(self) -> Floats:
        placements, mapping = self._placements, self._mapping
        evidence = np.array([_UNSEEN, *(placement.evidence for placement in placements)])
        weights = np.exp(_SHARPNESS * (evidence - evidence.max()))
        blind = np.full(len(mapping), 1 / (len(self._alignment.scene) + 1))
        chances = [blind, *(_chance_of(mapping, placement) for placement in placements)]
        return np.clip(weights @ chances / weights.sum(), 0, 1 if evidence.max() > -1 else _UNSURE)

    def transform(self) -> Transform | None:
        kind = self._alignment.invariance
        if kind == "auto" and self._explanation is not None:
            family = self._explanation.family
            kind = "affine" if family.shear else "similarity" if family.scales else "isometry"
        return self._fit("isometry" if kind == "auto" else kind)

    def _fit(self, kind: str) -> Transform | None:
        template, scene, matched = (
            self._alignment.template,
            self._alignment.scene,
            self._mapping >= 0,
        )
        return (
            fit_transform(kind, template[matched], scene[self._mapping[matched]])
            if matched.any()
            else None
        )

    @cached_property
    def _explanation(self) -> Placement | None:
        """The best pose that agrees with the mapping."""
        matched = self._mapping >= 0
        for placement in self._placements:
            if matched.any() and _chance_of(self._mapping, placement)[matched].mean() > 0.4:
                return placement
        return None

    @cached_property
    def _placements(self) -> list[Placement]:
        """Best first, each pose of each family once."""
        alignment, mapping = self._alignment, self._mapping
        poses = [
            p for p in alignment.poses if p.evidence > alignment.poses[0].evidence - _NEGLIGIBLE
        ]
        found = [alignment.place(pose) for pose in poses]
        kind = "affine" if alignment.invariance == "auto" else alignment.invariance
        if transform := self._fit(kind):
            errors = (transform(alignment.template) - alignment.scene[mapping])[mapping >= 0]
            found += alignment.refined(transform, float(np.sqrt(np.square(errors).mean())))
        if self._may_bend and (bent := bent_placement(alignment, mapping)):
            found.append(bent)
        distinct: list[Placement] = []
        for placement in sorted(found, key=lambda each: -each.evidence):
            if not any(_are_same(placement, other) for other in distinct):
                distinct.append(placement)
        return distinct


def _chance_of(mapping: Ints, placement: Placement) -> Floats:
    # The pose was fitted to these very pairs, which makes them look surer than they are.
    chances, none = placement.chances**0.8, np.maximum(1 - placement.chances.sum(axis=1), 0) ** 0.8
    own = np.where(
        mapping >= 0, (chances * (placement.partners == mapping[:, None])).sum(axis=1), none
    )
    return own / (chances.sum(axis=1) + none)


def _are_same(first: Placement, second: Placement) -> bool:
    gap = np.square(first.moved - second.moved).sum(axis=1).mean()
    return first.family == second.family and gap < 4 * first.noise**2

"""What each invariance allows, and in what order its poses are looked for."""

import math
from typing import NamedTuple

from factorgm_matching.kernels.alignment import Family
from factorgm_matching.poses.spread import Spread


class Stage(NamedTuple):
    """Some rounds of guessing, one for each set of anchors.

    They are skipped once a pose has more evidence than ``doubt``.
    """

    doubt: float
    anchor_sets: range
    family: Family
    scale: float  # the greatest change of scale, or inf for any
    slack: float  # on distances, in neighbourhoods
    stretch: float = 0.0  # from 1 on, the anchors fix a whole affine map
    most_work: float = 1e9  # of the whole search, by the end of this stage
    pool: int = 12  # hypotheses refined from one set of anchors

    def scales(self, template: Spread, scene: Spread) -> tuple[float, float]:
        if self.scale < math.inf:
            return 1 / self.scale, self.scale
        # The template cannot be much denser than the scene, nor much wider.
        least = 0.4 * scene.neighbourhood / template.even_neighbourhood
        alike = scene.radius / template.radius
        return min(least, 0.5 * alike), 2.5 * alike


class Invariance(NamedTuple):
    turns: bool
    mirrors: bool
    families: tuple[Family, ...]
    stages: tuple[Stage, ...]


def _family(
    prior: float, scales: bool = True, shear: float = 0.0, elastic: bool = False, turns: bool = True
) -> Family:
    return Family(turns, scales, shear, elastic, math.log(prior / 2))  # half for each handedness


def _turning(
    mirrors: bool, isometric: float, scaled: float = 0.0, sheared: float = 0.0
) -> Invariance:
    """The arguments share out the prior among the kinds of pose."""
    exact, loose = _family(0.9 * isometric, False), _family(0.1 * isometric, False, elastic=True)
    families, near = [exact, loose], 1.1
    stages = [
        Stage(math.inf, range(2), exact, 1.0, 0.6),
        Stage(9, range(2, 5), exact, 1.0, 0.9, pool=6),
        Stage(0, range(5, 14), exact, 1.0, 0.9, pool=6),
    ]
    if scaled:
        similar, near = _family(0.7 * scaled), 1.35
        loose = (
            _family(0.6 * sheared, True, 0.2, True)
            if sheared
            else _family(0.3 * scaled, elastic=True)
        )
        families += [similar, loose]
        stages.insert(2, Stage(9, range(3), similar, math.inf, 0.3, 0.05, pool=5))
        stages.append(Stage(0, range(2), loose, math.inf, 0.3, 0.1))
        stages.append(Stage(-2, range(3, 12), similar, math.inf, 0.3, 0.05, pool=5))
    stages.insert(1, Stage(12, range(2), loose, near, 0.3, 0.1))
    stages.insert(4 if scaled else 3, Stage(5, range(2, 8), loose, near, 0.3, 0.1))
    if sheared:
        families.append(_family(0.4 * sheared, shear=0.3))
        stages.append(Stage(-4, range(4), families[-1], math.inf, 0.3, 2.0, 4e9 * sheared**2))
    return Invariance(True, mirrors, tuple(families), tuple(stages))


def _upright() -> Invariance:
    exact, loose = _family(1.0, turns=False), _family(1.0, True, 0.15, True, turns=False)
    stages = (
        Stage(math.inf, range(1), exact, math.inf, 0.3, 0.05, pool=2),
        Stage(9, range(12), exact, math.inf, 0.3, 0.05),
        Stage(9, range(4), loose, math.inf, 0.3, 0.1),
    )
    return Invariance(False, False, (exact, loose), stages)


INVARIANCES = {
    "auto": _turning(True, 0.75, 0.12, 0.13),
    "isometry": _turning(True, 1.0),
    "rigid": _turning(False, 2.0),
    "similarity": _turning(True, 0.3, 0.7),
    "affine": _turning(True, 0.2, 0.2, 0.6),
    "upright": _upright(),
}

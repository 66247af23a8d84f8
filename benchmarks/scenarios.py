"""Matching problems with known answers. The tests use them too.

Each generator takes a NumPy random generator and a trial number, and returns a ``Trial``.
"""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


class Trial(NamedTuple):
    template: np.ndarray
    scene: np.ndarray
    truth: np.ndarray  # -1 for a template node with no partner

    def accuracy(self, mapping):
        """The share of the nodes with a partner that got it."""
        return float(np.mean((np.asarray(mapping) == self.truth)[self.truth >= 0]))


def rotation(rng, dimensions=2):
    q, r = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))
    q *= np.sign(np.diag(r))
    q[:, 0] *= np.sign(np.linalg.det(q))
    return q


def disguised(rng, template, scene, truth, rotate=True):
    """Shuffle both sets, and shift and rotate the template."""
    own, other = rng.permutation(len(template)), rng.permutation(len(scene))
    truth = np.asarray(truth)[own]
    dimensions = template.shape[1]
    moved = template[own] @ rotation(rng, dimensions) if rotate else template[own]
    moved = moved + rng.uniform(-100, 100, dimensions)
    return Trial(moved, scene[other], np.where(truth >= 0, np.argsort(other)[truth], -1))


def synthetic(size, scene_size, jitter, strays=0, dimensions=2):
    """TR04-04's problem: points of a 256 x 256 scene, with noise on each coordinate."""

    def trial(rng, number=0):
        scene = rng.uniform(0, 256, (scene_size, dimensions))
        template = scene[:size] + rng.normal(0, jitter, (size, dimensions))
        template[:strays] = rng.uniform(0, 256, (strays, dimensions))
        return disguised(rng, template, scene, np.where(np.arange(size) < strays, -1, range(size)))

    return trial


@cache
def table(name):
    with open(DATA / "matching" / name) as file:
        return list(csv.DictReader(file))


@cache
def grouped(name, keys, columns):
    groups = {}
    for row in table(name):
        groups.setdefault(tuple(row[k] for k in keys), []).append([row[c] for c in columns])
    return {key: np.array(rows, float) for key, rows in groups.items()}


def cmu(sequence, gap, size=30):
    def trial(rng, number):
        frames = list(grouped(f"cmu_{sequence}.csv", ("frame",), ("x", "y")).values())
        first = number % (len(frames) - gap)
        kept = rng.permutation(30)[:size]
        return disguised(rng, frames[first][kept], frames[first + gap], kept)

    return trial


def vehicles(category, strays=0):
    """Two different cars or motorbikes, upright, with some of each view's own strays."""

    def trial(rng, number):
        views = grouped("cars_motorbikes.csv", ("category", "pair", "view"), ("label", "x", "y"))
        pair = str(1 + number % {"car": 30, "motorbike": 20}[category])
        sides = []
        for view in (views[category, pair, "1"], views[category, pair, "2"]):
            inliers = view[view[:, 0] >= 0]
            sides.append(np.vstack([inliers, rng.permutation(view[view[:, 0] < 0])[:strays]]))
        index = {label: k for k, label in enumerate(sides[1][:, 0]) if label >= 0}
        truth = [index.get(label, -1) for label in sides[0][:, 0]]
        return disguised(rng, sides[0][:, 1:], sides[1][:, 1:], truth, rotate=False)

    return trial


def protein(name):
    def trial(rng, number=0):
        models = list(grouped(f"protein_{name}_ca.csv", ("model",), ("x", "y", "z")).values())
        first, second = rng.permutation(len(models))[:2]
        return disguised(rng, models[first], models[second], range(len(models[first])))

    return trial


def stars(rng, number=0):
    """A small field at an unknown scale, among the 200 brightest stars of a field 50° wide.

    Of the small field's 12 stars, two are missing and two false ones are added.
    """
    (catalogue,) = grouped("bright_stars.csv", (), ("ra_deg", "dec_deg", "vmag")).values()
    _, distinct = np.unique(catalogue[:, :2].round(1), axis=0, return_index=True)
    ra, dec = np.radians(catalogue[distinct][np.argsort(catalogue[distinct, 2]), :2]).T
    sky = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    sky = sky @ rotation(rng, 3)
    sky = sky[sky[:, 2] > np.cos(np.radians(25))][:200]
    scene = sky[:, :2] / sky[:, 2:]
    field = np.argsort(np.linalg.norm(scene - rng.uniform(-0.2, 0.2, 2), axis=1))[:12]
    seen = rng.permutation(field)[:10]
    false = rng.uniform(scene[field].min(axis=0), scene[field].max(axis=0), (2, 2))
    template = np.vstack([scene[seen], false])
    template += rng.normal(0, np.ptp(template, axis=0).max() / 1000, template.shape)
    return disguised(rng, template * 10 ** rng.uniform(2, 4), scene, [*seen, -1, -1])


def line_pair(name, count=30):
    """The longest marked segments of one view, the whole other view, and each one's partners."""
    views = grouped("lines/segments.csv", ("pair", "view"), ("x1", "y1", "x2", "y2"))
    groups = grouped("lines/matches.csv", ("pair", "group", "view"), ("index",))
    partners = {
        int(index): set(groups.get((pair, group, "2"), np.empty(0)).ravel().astype(int).tolist())
        for (pair, group, view), indices in groups.items()
        if (pair, view) == (name, "1")
        for index in indices.ravel()
    }
    first = views[name, "1"]
    lengths = np.linalg.norm(first[:, 2:] - first[:, :2], axis=1)
    chosen = sorted(partners, key=lambda index: -lengths[index])[:count]
    return first[chosen], views[name, "2"], [partners[index] for index in chosen]


ROWS = {
    "10 in 50, jitter 2": synthetic(10, 50, 2),
    "10 in 50, jitter 4": synthetic(10, 50, 4),
    "10 in 200, jitter 1": synthetic(10, 200, 1),
    "30 in 100, jitter 1": synthetic(30, 100, 1),
    "20 in 50, jitter 1, 6 strays": synthetic(20, 50, 1, strays=6),
    **{
        f"{sequence}, {size} in 30, {gap} apart": cmu(sequence, gap, size)
        for size, gap in [(30, 10), (30, 90), (20, 50), (20, 90)]
        for sequence in ("house", "hotel")
    },
    "cars": vehicles("car"),
    "motorbikes": vehicles("motorbike"),
    "cars, 10 strays a side": vehicles("car", 10),
    "motorbikes, 10 strays a side": vehicles("motorbike", 10),
}
UPRIGHT = {name for name in ROWS if name.startswith(("cars", "motorbikes"))}

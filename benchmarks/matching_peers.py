"""Other point matchers, each in many settings. A peer maps (template, scene) to a mapping."""

import itertools
import logging
import warnings
from functools import partial

import numpy as np
import pycpd
import pygmtools
import pylibmgm
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

logging.disable(logging.INFO)
warnings.simplefilter("ignore", RuntimeWarning)


def edges(points, graph):
    """Directed, both ways."""
    if graph == "complete":
        return np.argwhere(~np.eye(len(points), dtype=bool))
    start, others = Delaunay(points).vertex_neighbor_vertices
    return np.column_stack([np.repeat(np.arange(len(points)), np.diff(start)), others])


def affinity(own, other, measure, width):
    """Of each template edge with each scene edge, both given as vectors."""
    lengths = np.linalg.norm(own, axis=1)[:, None], np.linalg.norm(other, axis=1)
    if measure == "length":
        return np.exp(-np.square(lengths[0] - lengths[1]) / (2 * width**2))
    cost = abs(lengths[0] - lengths[1]) / (np.minimum(*lengths) + 1e-9)
    if measure == "direction":
        cost += np.arccos(np.clip(own @ other.T / (lengths[0] * lengths[1] + 1e-9), -1, 1))
    return np.exp(-cost / width)


def vectors(points, pairs):
    return points[pairs[:, 1]] - points[pairs[:, 0]]


def with_pygmtools(solver, graphs, measure, width, template, scene):
    own, other = edges(template, graphs[0]), edges(scene, graphs[1])
    matrix = pygmtools.utils.build_aff_mat(
        None, vectors(template, own), own, None, vectors(scene, other), other,
        edge_aff_fn=lambda a, b: affinity(a[0], b[0], measure, width)[None],
    )  # fmt: skip
    return round_off(solver(matrix, len(template), len(scene)))


def round_off(scores):
    chosen = pygmtools.hungarian(np.nan_to_num(scores))
    return np.where(chosen.any(axis=1), chosen.argmax(axis=1), -1)


def with_pylibmgm(batches, graphs, measure, width, template, scene):
    own, other = edges(template, graphs[0]), edges(scene, graphs[1])
    own = own[own[:, 0] < own[:, 1]]
    rewards = affinity(vectors(template, own), vectors(scene, other), measure, width)
    a, b = np.nonzero(rewards > 0.1)
    sides = pylibmgm.Graph(0, len(template)), pylibmgm.Graph(1, len(scene))
    model = pylibmgm.GmModel(*sides, len(template) * len(scene), len(a))
    for i, s in itertools.product(range(len(template)), range(len(scene))):
        model.add_assignment(i, s, -1e-3)
    ids = (own[a] * len(scene) + other[b]).T.tolist()
    for first, second, cost in zip(*ids, (-rewards[a, b]).tolist(), strict=True):
        model.add_edge(first, second, cost)
    return np.array(solve_with_pylibmgm(model, batches).labeling())


def solve_with_pylibmgm(model, batches, batch_size=10, generations=10):
    solver = pylibmgm.QAPSolver(model)
    solver.stopping_criteria.max_batches = batches
    solver.run_settings.batch_size, solver.run_settings.greedy_generations = batch_size, generations
    return solver.run()


def with_pycpd(kind, starts, outliers, template, scene):
    target, fits = (scene - scene.mean(axis=0)) / scene.std(axis=0).mean(), []
    for angle in np.arange(starts) * 2 * np.pi / starts:
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        source = (template - template.mean(axis=0)) / template.std(axis=0).mean() @ turn
        try:
            moved, _ = kind(X=target, Y=source, w=outliers, max_iterations=40).register()
        except np.linalg.LinAlgError:
            continue
        costs = np.nan_to_num(cdist(moved, target), nan=9.0)
        rows, columns = linear_sum_assignment(costs)
        fits.append((costs[rows, columns].sum(), columns.tolist()))
    return np.array(min(fits)[1]) if fits else np.full(len(template), -1)


def settings(upright, jitter):
    """Each peer setting worth trying, by name. ``jitter`` is None for real data."""
    sparse, mixed, full = ("delaunay",) * 2, ("delaunay", "complete"), ("complete",) * 2
    if jitter:
        affinities = [(g, "length", jitter * w) for g in (full, mixed) for w in (1.0, 2.0)]
    elif upright:
        affinities = [(g, "direction", w) for g in (sparse, mixed) for w in (0.5, 2.0)]
    else:
        affinities = [(sparse, "length", 35.0), (sparse, "relative", 0.3), (mixed, "relative", 0.1)]
        affinities += [(full, "length", 10.0), (full, "relative", 0.1)]
    peers = {}
    for graphs, measure, width in affinities:
        label = f"{'/'.join(dict.fromkeys(graphs))}, {measure} {width:g}"
        for solver in (pygmtools.ipfp, pygmtools.sm, pygmtools.rrwm):
            peers[f"{solver.__name__}, {label}"] = partial(
                with_pygmtools, solver, graphs, measure, width
            )
        for batches in (1, 10) if jitter or graphs == sparse else ():
            peers[f"pylibmgm {batches}, {label}"] = partial(
                with_pylibmgm, batches, graphs, measure, width
            )
    kinds = [pycpd.RigidRegistration, pycpd.AffineRegistration]
    for kind in kinds + [pycpd.DeformableRegistration] * upright:
        name = kind.__name__.removesuffix("Registration").lower()
        peers[f"pycpd {name}"] = partial(with_pycpd, kind, 1 if upright else 8, 0.2)
    return peers

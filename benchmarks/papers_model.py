"""The papers' 3-tree model, whole call, against a plain NumPy Hugin and against pygmtools."""

import harness

import numpy as np
import pygmtools
from matching_peers import round_off, with_pygmtools
from scenarios import synthetic
from scipy.spatial.distance import cdist

import factorgm_matching as fm
from factorgm_matching.topologies import three_tree

OPTIONS = {
    "topology": "3-tree",
    "sigma": 3.0,
    "invariance": "isometry",
    "one_to_one": False,
    "allow_unmatched": False,
}


def ours(template, scene):
    return fm.match_points(template, scene, **OPTIONS).mapping


def numpy_hugin(template, scene):
    """Max-product in logs on dense S⁴ cliques: collect, then distribute."""
    pairs = three_tree(fm.ARG.from_points(template).to_networkx())
    (a, b), c = pairs[0], pairs[1][1]
    tables = -np.square(cdist(template, template)[..., None, None] - cdist(scene, scene)) / 18
    others = [node for node in range(len(template)) if node not in (a, b, c)]
    cliques = [tables[a, i][:, None, None] + tables[b, i][:, None] + tables[c, i] for i in others]
    cliques[0] += (tables[a, b][..., None] + tables[a, c][:, None] + tables[b, c])[..., None]
    separators = [clique.max(axis=3) for clique in cliques[1:]]
    cliques[0] += sum(separators)[..., None]
    updated = cliques[0].max(axis=3)
    for clique, separator in zip(cliques[1:], separators, strict=True):
        clique += (updated - separator)[..., None]
    mapping = np.empty(len(template), int)
    mapping[[a, b, c]] = base = np.unravel_index(updated.argmax(), updated.shape)
    mapping[others] = [clique[base].argmax() for clique in cliques]
    return mapping


def by_broadcasting(template, scene):
    """pygmtools' solver on an affinity matrix that NumPy builds in place of its own builder."""
    gaps = cdist(scene, scene)[:, None, :, None] - cdist(template, template)[None, :, None, :]
    gaps *= gaps
    gaps /= -18
    matrix = np.exp(gaps, out=gaps).reshape(len(template) * len(scene), -1)
    return round_off(pygmtools.ipfp(matrix, len(template), len(scene)))


def main():
    trials = [synthetic(10, 50, 2)(np.random.default_rng([2027, k])) for k in range(100)]
    matchers = {"factorgm": ours, "NumPy Hugin on S⁴ tables": numpy_hugin}
    for solver in (pygmtools.ipfp, pygmtools.sm):
        matchers[f"pygmtools {solver.__name__}"] = lambda t, s, solver=solver: with_pygmtools(
            solver, ("complete",) * 2, "length", 3.0, t, s
        )
    matchers["pygmtools ipfp, matrix built by hand"] = by_broadcasting
    ours(*trials[0][:2])
    harness.header("10 in 50, jitter 2", "trials", "accuracy", "time", "ratio")
    own = None
    for name, matcher in matchers.items():
        chosen = trials[: 10 if matcher is numpy_hugin else None]
        seconds, mappings = zip(
            *(harness.timed(matcher, *trial[:2]) for trial in chosen), strict=True
        )
        own = own or np.mean(seconds)
        accuracy = np.mean(
            [trial.accuracy(mapping) for trial, mapping in zip(chosen, mappings, strict=True)]
        )
        harness.row(
            name,
            len(chosen),
            f"{accuracy:.3f}",
            harness.ms(np.mean(seconds)),
            harness.times(np.mean(seconds) / own),
        )
    assert all((ours(*trial[:2]) == numpy_hugin(*trial[:2])).all() for trial in trials[:3])
    program = (
        "import numpy, scenarios, time, factorgm_matching as fm;"
        "t = scenarios.synthetic(10, 500, 2)(numpy.random.default_rng(0));"
        f"run = lambda: fm.match_points(*t[:2], **{OPTIONS}); run(); s = time.time(); m = run();"
        "print(f'{time.time() - s:.2f} s, proved optimal: {m.proved_optimal}')"
    )
    memory, output = harness.peak_memory(program)
    print(f"\n10 in 500: {memory / 1e6:.0f} MB at the peak, {output}.")


if __name__ == "__main__":
    main()

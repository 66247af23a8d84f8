"""Each public function and command as a job of any size, on seeded random inputs.

A job takes a size, prepares its input in the current folder, and returns what is to be timed: a
function, or the words of a command.
"""

import networkx as nx
import numpy as np
import pandas as pd
from scenarios import synthetic

import factorgm as fg
import factorgm_matching as fm

RANDOM = np.random.default_rng(2027)
PAPERS = {"invariance": "isometry", "one_to_one": False, "allow_unmatched": False}


def parents(shape, size):
    if shape == "chain":
        return [[v - 1] for v in range(1, size)]
    if shape == "star":
        return [[0]] * (size - 1)
    if shape == "tree":
        return [[int(RANDOM.integers(v))] for v in range(1, size)]
    return [sorted({max(v - int(k), 0) for k in RANDOM.integers(1, 5, 3)}) for v in range(1, size)]


def parts(shape, size, states=3):
    """Of a Bayesian network. In a "network", a variable has up to three of the four before it."""
    tables = [
        ([f"v{v}" for v in (*own, child)], RANDOM.dirichlet([1] * states, [states] * len(own)))
        for child, own in enumerate([[], *parents(shape, size)])
    ]
    return {f"v{v}": [f"s{k}" for k in range(states)] for v in range(size)}, tables


def build(variables, tables):
    return fg.FactorGraph.bayesian(variables, [fg.Factor(*each) for each in tables])


def network(size, shape="network", states=3):
    return build(*parts(shape, size, states))


def seen(model):
    return {name: states[0] for name, states in list(model.variables.items())[5::10]}


def call(function, *arguments, **options):
    return lambda: function(*arguments, **options)


def query(function, shape, *arguments):
    def job(size):
        model = network(size, shape)
        return call(function, model, *arguments, seen(model))

    return job


def tree(size, shape):
    model = network(size, shape)
    return lambda: fg.junction_tree(model).graph


def batch(size):
    model = network(40)
    names = np.array(["s0", "s1", "s2", None], object)
    rows = pd.DataFrame({name: RANDOM.choice(names, size) for name in model.names[::4]})
    return call(fg.marginals_batch, model, rows)


def chain(function):
    return lambda size: call(function, RANDOM.normal(size=(size, 12)), RANDOM.normal(size=(12, 12)))


def saved(size, extension="bif", states=3):
    fg.write(network(size, states=states), path := f"model.{extension}")
    return path


def by_megabytes(extension, write):
    def job(size):
        model = network(int(size * (62 if extension != "bif" else 57)), states=7)
        if write:
            return call(fg.write, model, f"model.{extension}")
        fg.write(model, path := f"model.{extension}")
        return call(fg.read, path)

    return job


def points(size):
    """A tenth of a scene, with noise of a fiftieth of the spacing."""
    return synthetic(size, 10 * size, 5 / np.sqrt(10 * size))(RANDOM)[:2]


def segments(size):
    middles = RANDOM.uniform(0, 100 * np.sqrt(size), (10 * size, 2))
    half = RANDOM.normal(0, 15, middles.shape)
    scene = np.hstack([middles - half, middles + half])
    return scene[:size, [1, 0, 3, 2]] + RANDOM.normal(50, 0.5, (size, 4)), scene


def graphs(size):
    scene = nx.connected_watts_strogatz_graph(size, 4, 0.1, seed=0)
    nx.set_node_attributes(scene, {v: RANDOM.random() for v in scene}, "mass")
    nx.set_edge_attributes(scene, {e: RANDOM.random() for e in scene.edges}, "length")
    return scene.subgraph(range(10)).copy(), scene


def judged(match, *pair):
    return lambda: (found := match(*pair), found.found, found.confidence, found.transform)


def point_files(template, scene):
    for name, rows in (("template.csv", template), ("scene.csv", scene)):
        pd.DataFrame(rows, columns=["x", "y"]).to_csv(name, index_label="id")
    return ["match", "template.csv", "scene.csv"]


SHAPES = {"chain": 10_000, "tree": 10_000, "star": 1_000, "network": 1_000}
JOBS = {
    "`FactorGraph`, variables": (10_000, lambda n: call(build, *parts("tree", n))),
    **{f"`junction_tree().graph`, {s}": (n, lambda n, s=s: tree(n, s)) for s, n in SHAPES.items()},
    **{f"`marginals`, {s}": (n, query(fg.marginals, s)) for s, n in SHAPES.items()},
    **{f"`most_probable`, {s}": (n, query(fg.most_probable, s)) for s, n in SHAPES.items()},
    "`max_marginals`, network": (1_000, query(fg.max_marginals, "network")),
    "`k_best`, 10, network": (1_000, query(fg.k_best, "network", 10)),
    "`joint`, network": (1_000, query(fg.joint, "network", ["v3", "v700"])),
    "`marginal_map`, network": (1_000, query(fg.marginal_map, "network", ["v3", "v700"])),
    "`sample`, 1,000, network": (1_000, query(fg.sample, "network", 1000)),
    "`hugin`, network": (1_000, query(fg.hugin, "network")),
    "`hugin`, star": (1_000, query(fg.hugin, "star")),
    "`marginals_batch`, rows": (10_000, batch),
    "`viterbi`, steps": (100_000, chain(fg.viterbi)),
    "`forward_backward`, steps": (100_000, chain(fg.forward_backward)),
    **{
        f"`{'write' if write else 'read'}`, about so many MB of {extension}": (
            10,
            by_megabytes(extension, write),
        )
        for write in (False, True)
        for extension in ("bif", "net", "xmlbif", "uai", "json")
    },
    "`read`, BIF, variables": (10_000, lambda n: call(fg.read, saved(n, "bif", 2))),
    "`read`, UAI, variables": (10_000, lambda n: call(fg.read, saved(n, "uai", 2))),
    "`to_pgmpy`, `from_pgmpy`": (
        1_000,
        lambda n: call(lambda model: fg.from_pgmpy(fg.to_pgmpy(model)), network(n)),
    ),
    "`cross_validate`, network": (30, query(fg.cross_validate, "network")),
    "`validate`, network": (30, query(fg.validate, "network")),
    "`explain`, saved, network": (
        6,
        lambda n: call(lambda model: fg.explain(model).save("lesson.html"), network(n, states=2)),
    ),
    "`match_points`, in ten times as many": (100, lambda n: call(fm.match_points, *points(n))),
    "the same, with `confidence`": (100, lambda n: judged(fm.match_points, *points(n))),
    "`match_points`, 3-tree, 10 in": (
        50,
        lambda n: call(
            fm.match_points, *synthetic(10, n, 0.5)(RANDOM)[:2], topology="3-tree", k=100, **PAPERS
        ),
    ),
    "`match_segments`, in ten times as many": (
        20,
        lambda n: judged(fm.match_segments, *segments(n)),
    ),
    "`match`, a graph of 10 in": (50, lambda n: judged(fm.match, *graphs(n))),
    "`match_many`, pairs": (
        1_000,
        lambda n: call(fm.match_many, [synthetic(10, 50, 2)(RANDOM)[:2] for _ in range(n)]),
    ),
    "`validate_topology`, nodes": (
        10,
        lambda n: call(fm.validate_topology, "ring", template_size=n),
    ),
    "`factorgm solve`, variables": (1_000, lambda n: ["solve", saved(n)]),
    "`factorgm marginals`": (1_000, lambda n: ["marginals", saved(n)]),
    "`factorgm info`": (1_000, lambda n: ["info", saved(n)]),
    "`factorgm convert`": (1_000, lambda n: ["convert", saved(n), "model.uai"]),
    "`factorgm validate`": (30, lambda n: ["validate", saved(n)]),
    "`factorgm explain`": (6, lambda n: ["explain", saved(n, states=2), "-o", "lesson.html"]),
    "`factorgm match`, in ten times as many": (100, lambda n: point_files(*points(n))),
    "`factorgm experiment`, trials": (
        2,
        lambda n: ["experiment", "tr04-04", "--fresh", "-j", "1", "--trials", str(n)],
    ),
}

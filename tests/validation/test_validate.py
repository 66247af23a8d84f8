"""Validation passes what is right, and catches faults that are planted in the engine."""

import json
import re
import shlex
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from random_models import pairwise_model, random_model

import factorgm as fg
import factorgm_matching as fm
from factorgm_matching.models.attributes import AttributeModel
from factorgm_matching.validation.rigidity import Rigidity, rigidity

ASIA = Path(__file__).parents[2] / "examples" / "asia.bif"


def failed(report):
    return {check.name for check in report.checks if check.passed is False}


def transpose_tables(monkeypatch):
    pack = fg.FactorGraph._pack

    def faulty(self, factors):
        square = [len(set(f.shape)) == 1 for f in factors]
        turned = [
            fg.Factor.from_log(f.variables, f.log_table.T) if is_square else f
            for f, is_square in zip(factors, square, strict=True)
        ]
        return pack(self, turned)

    monkeypatch.setattr(fg.FactorGraph, "_pack", faulty)


def drop_a_factor(monkeypatch):
    pack = fg.FactorGraph._pack

    def faulty(self, factors):
        ones = [fg.Factor(f.variables, np.ones(f.shape)) for f in factors[1:2]]
        return pack(self, factors[:1] + ones + factors[2:])

    monkeypatch.setattr(fg.FactorGraph, "_pack", faulty)


def break_the_running_intersection(monkeypatch):
    def lightest(tree):
        graph = nx.complete_graph(tree.cliques)
        for a, b, own in graph.edges(data=True):
            own["separator"] = tuple(v for v in a if v in b)
            own["weight"] = len(own["separator"])
        return nx.minimum_spanning_tree(graph)

    monkeypatch.setattr(fg.JunctionTree, "graph", property(lightest))


FAULTS = [
    (transpose_tables, "enumeration", 1),
    (drop_a_factor, "pgmpy", 2),
    (break_the_running_intersection, "junction tree", 3),
]


def test_awkward_models_are_valid():
    for seed in range(25):
        report = fg.validate(*random_model(seed), instances=2, seed=seed)
        assert report.ok, f"seed {seed}\n{report}"
        assert report.smallest is None
    seats = dict.fromkeys("abc", 3)
    assert fg.validate(fg.FactorGraph(seats, [fg.AllDifferent(seats)]), instances=2).ok


@pytest.mark.parametrize(("plant", "check", "factors"), FAULTS)
def test_a_planted_fault_gives_a_small_file_that_fails_again(
    plant, check, factors, command, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    Path("failing-model-1.json").write_text("mine")
    with monkeypatch.context() as planted:
        plant(planted)
        run = command("validate", ASIA, "-e", "xray=yes", "--instances", 3)
        assert run.exit_code == 1
        assert f"FAILED   {check}" in run.stdout
        rerun = shlex.split(run.stdout.splitlines()[-2])[1:]
        assert len(fg.read(rerun[1]).factors) <= factors
        assert command(*rerun).exit_code == 1
    assert command(*rerun).exit_code == 0
    assert Path("failing-model-1.json").read_text() == "mine"


@pytest.mark.parametrize(("plant", "check", "factors"), FAULTS)
def test_a_topologys_validation_catches_them_too(plant, check, factors, monkeypatch):
    plant(monkeypatch)
    report = fm.validate_topology("jt3", instances=4)
    assert f"small instances, {check}" in failed(report)
    assert len(report.smallest.model.factors) <= factors


def test_a_model_past_every_oracle_is_still_checked_in_pieces(monkeypatch):
    model = pairwise_model(0, nx.grid_2d_graph(40, 40).edges, 2)
    assert "not run  calibration and oracles" in str(fg.validate(model, instances=2))
    with pytest.raises(fg.TooLargeError, match="no oracle"):
        fg.validate(model, instances=0)
    transpose_tables(monkeypatch)
    assert "small instances, enumeration" in failed(fg.validate(model, instances=2))


def test_a_pair_that_the_translation_drops_is_caught(monkeypatch):
    build = AttributeModel.__init__
    monkeypatch.setattr(
        AttributeModel,
        "__init__",
        lambda self, a, b, pairs, *rest: build(self, a, b, pairs[1:], *rest),
    )
    assert failed(fm.validate_topology("jt4", instances=2)) == {"small matches"}


def test_a_missing_pgmpy_is_not_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "pgmpy.inference", None)
    report = fg.validate(fg.read(ASIA), instances=2)
    assert [check.passed for check in report.checks if "pgmpy" in check.name] == [None, None]


@pytest.mark.parametrize(
    ("topology", "check", "words"),
    [
        (lambda t: [(0, 99)], "known nodes", "unknown node 99"),
        (lambda t: [1 / 0], "known nodes", "ZeroDivisionError.*test_validate.py, line"),
        (lambda t: [(0, v) for v in t], "no loops", "node 0 is coupled with itself"),
        (lambda t: [(0, 1)], "connected", "no path"),
        (lambda t: nx.random_labeled_tree(len(t)), "repeatable", "seed its random draws"),
    ],
)
def test_a_faulty_topology(topology, check, words):
    report = fm.validate_topology(topology, instances=2)
    assert failed(report) == {check}
    assert re.search(words, str(report))


@pytest.mark.parametrize("name", ["complete", "spdp", "jt4", "3-tree", "delaunay", "mst", "given"])
def test_the_built_in_topologies_are_valid(name):
    assert fm.validate_topology(name, instances=4).ok


def test_the_command_gives_a_topologys_cost(command):
    words = "--topology k-tree --topology-option k=2 --scene-size 100 --instances 1 --json"
    facts = json.loads(command("validate", *words.split()).stdout)["facts"]
    assert (facts["width"], facts["pairs"]) == ("2", "17 of 45")
    assert f"{8 * 100**3 + 100**2 + 100:.3g} clique entries" in facts["cost in a scene of 100"]
    assert command("validate").exit_code == 2


def test_rigidity_in_the_plane_follows_jackson_and_jordan():
    """From four nodes on: globally rigid just if 3-connected, and rigid without any one edge."""

    def is_rigid(graph):  # Laman's count, by picking independent edges
        picked = nx.empty_graph(graph)
        subsets = [s for s in map(list, _subsets(list(graph))) if len(s) > 1]
        for edge in graph.edges:
            picked.add_edge(*edge)
            if any(picked.subgraph(s).number_of_edges() > 2 * len(s) - 3 for s in subsets):
                picked.remove_edge(*edge)
        return picked.number_of_edges() == 2 * len(graph) - 3

    def _subsets(nodes):
        return ([v for v in nodes if mask >> v & 1] for mask in range(2 ** len(nodes)))

    graphs = [nx.gnm_random_graph(6, 8 + seed % 4, seed) for seed in range(12)]
    seen = set()
    for graph in [*graphs, nx.wheel_graph(6), nx.complete_bipartite_graph(3, 3)]:
        expected = Rigidity.FLIPS if is_rigid(graph) else Rigidity.FLEXES
        if nx.node_connectivity(graph) >= 3 and all(
            is_rigid(nx.restricted_view(graph, [], [edge])) for edge in graph.edges
        ):
            expected = Rigidity.FIXED
        assert rigidity(6, np.array(graph.edges)) == expected
        seen.add(expected)
    assert seen == set(Rigidity)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("count", [6, 60, 200])
def test_a_band_fixes_a_pattern_from_one_more_than_its_dimension(count, dimensions):
    for reach, expected in ((dimensions, Rigidity.FLIPS), (dimensions + 1, Rigidity.FIXED)):
        band = np.array(nx.power(nx.path_graph(count), reach).edges)
        assert rigidity(count, band, dimensions) == expected


@pytest.mark.parametrize("similarity", [np.square, lambda z: np.exp(-z * z / 2)])
def test_a_similarity_with_the_wrong_sign_or_no_log(similarity):
    assert failed(fm.validate_topology("spdp", similarity=similarity, instances=1)) == {
        "similarity"
    }

"""The trace against enumeration, networkx and published values."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from random_models import pairwise_model, random_model
from scipy.special import logsumexp

import factorgm as fg
from factorgm.teaching.trace import Trace


def joint_logs(model, evidence):
    """The log weight of every assignment, one at a time."""
    logs = np.empty(model.sizes)
    for index in np.ndindex(logs.shape):
        logs[index] = model.log_score(model.assignment(np.array(index)))
        for name, given in evidence.items():
            state = index[model.number(name)]
            is_vector = isinstance(given, np.ndarray)
            weight = given[state] if is_vector else model.variables[name][state] == given
            logs[index] += math.log(weight) if weight else -math.inf
    return logs


def reduced(logs, keep, kind):
    dropped = tuple(axis for axis in range(logs.ndim) if axis not in keep)
    with np.errstate(divide="ignore"):
        return np.ravel((np.max if kind == "max" else logsumexp)(logs, axis=dropped))


def spread(table, count):
    """A table with one axis for every variable of the model."""
    logs = table.logs.reshape(table.shape).transpose(np.argsort(table.variables))
    return np.expand_dims(logs, [v for v in range(count) if v not in table.variables])


def test_asia_has_its_published_structure_and_numbers(asia_lesson):
    trace, names = asia_lesson.trace, fg.example("asia").names
    marriages = [(names[a], names[b]) for a, b in trace.graph.marriages]
    assert marriages == [("tub", "lung"), ("bronc", "either")]
    assert sum(len(step.fill) for step in trace.eliminations) == 1
    assert max(map(len, trace.tree.cliques)) == 3
    assert math.exp(trace.numbers.runs["sum"].log_total) == pytest.approx(0.070670, abs=5e-7)
    assert math.exp(trace.numbers.runs["max"].log_total) == pytest.approx(0.025933, abs=5e-7)
    totals = dict(asia_lesson.steps[-1].sheets[1].texts())
    assert (totals["P(evidence)"], totals["the best joint probability"]) == ("0.070670", "0.025933")


@pytest.mark.parametrize("seed", range(40))
def test_every_table_agrees_with_enumeration(seed):
    model, evidence = random_model(seed, most_states=3)
    logs, count = joint_logs(model, evidence), len(model.names)
    if logs.max() == -np.inf:
        with pytest.raises(fg.ImpossibleEvidenceError):
            fg.explain(model, evidence)
        return
    trace = fg.explain(model, evidence).trace
    numbers = trace.numbers
    tables = [product.table for product in numbers.products]
    for seen in numbers.evidence:
        np.testing.assert_array_equal(seen.before.logs, tables[seen.clique].logs)
        tables[seen.clique] = seen.after
    np.testing.assert_allclose(sum(spread(table, count) for table in tables), logs, atol=1e-9)

    for kind, run in numbers.runs.items():
        current = list(tables)
        for message in run.messages:
            np.testing.assert_array_equal(message.source.logs, current[message.sender].logs)
            np.testing.assert_array_equal(message.before.logs, current[message.receiver].logs)
            sent = reduced(spread(message.source, count), message.new.variables, kind)
            np.testing.assert_allclose(message.new.logs, sent, atol=1e-9)
            np.testing.assert_allclose(message.ratio.logs + message.old.logs, sent, atol=1e-9)
            after = spread(message.before, count) + spread(message.ratio, count)
            np.testing.assert_allclose(message.after.logs, after.ravel(), atol=1e-9)
            current[message.receiver] = message.after
        for table, last in zip(run.calibrated, current, strict=True):
            np.testing.assert_array_equal(table.logs, last.logs)
            np.testing.assert_allclose(table.logs, reduced(logs, table.variables, kind), atol=1e-9)

    assert logs[tuple(numbers.best)] == pytest.approx(logs.max())
    own = numbers.likeliest_log_score
    assert (-np.inf if own is None else own) == pytest.approx(logs[tuple(numbers.likeliest)])
    for v, posterior in enumerate(numbers.posteriors):
        expected = reduced(logs, [v], "sum") - logsumexp(logs)
        np.testing.assert_allclose(posterior.logs, expected, atol=1e-9)


@pytest.mark.parametrize("order", [None, "min-fill", "weighted-min-fill", "min-degree", "mcs"])
@pytest.mark.parametrize("seed", range(4))
def test_eliminations_agree_with_networkx(seed, order):
    graph = nx.gnm_random_graph(12, 14 + 4 * seed, seed)
    sizes = {v: 2 + v % 3 for v in graph}
    factors = [fg.Factor([a, b], np.ones((sizes[a], sizes[b]))) for a, b in graph.edges]
    model = fg.FactorGraph(sizes, factors)
    trace = fg.explain(model, order=order).trace
    assert (
        tuple(step.variable for step in trace.eliminations) == fg.junction_tree(model, order).order
    )

    filled = graph.copy()
    for step in trace.eliminations:
        assert [candidate.variable for candidate in step.candidates] == sorted(graph)
        for candidate in step.candidates:
            around = graph[candidate.variable]
            missing = list(nx.non_edges(graph.subgraph(around)))
            assert (candidate.neighbours, candidate.fill) == (len(around), len(missing))
            assert candidate.weighted_fill == sum(sizes[a] * sizes[b] for a, b in missing)
            assert candidate.entries == math.prod(sizes[v] for v in [candidate.variable, *around])
        if order == "min-fill":
            assert len(step.fill) == min(candidate.fill for candidate in step.candidates)
        graph.add_edges_from(step.fill)
        assert not list(nx.non_edges(graph.subgraph(step.neighbours)))
        graph.remove_node(step.variable)
        filled.add_edges_from(step.fill)

    cliques = trace.tree.cliques
    assert set(map(frozenset, cliques)) == set(nx.chordal_graph_cliques(filled))
    tree = nx.Graph(edge.ends for edge in trace.tree.edges)
    assert nx.is_tree(tree)
    for v in filled:
        assert nx.is_connected(tree.subgraph(k for k, clique in enumerate(cliques) if v in clique))


def test_the_trellis_holds_the_best_path_to_each_state():
    rng, sizes = np.random.default_rng(3), {"c": 2, "a": 3, "d": 4, "b": 2}
    pairs = [
        fg.Factor(p, rng.random([sizes[v] for v in p])) for p in map(tuple, ["ab", "cb", "cd"])
    ]
    likelihood = np.array([0.2, 0.7])
    lesson = fg.explain(fg.FactorGraph(sizes, pairs), {"c": likelihood})
    trellis = lesson.trace.numbers.trellis
    assert [list(sizes)[v] for v in trellis.variables] == list("abcd")
    steps = [pairs[0].table, pairs[1].table.T * likelihood, pairs[2].table]

    def weight(path):
        return math.prod(
            table[move] for table, move in zip(steps, itertools.pairwise(path), strict=False)
        )

    for t in range(1, 4):
        paths = list(itertools.product(*(range(sizes[v]) for v in "abcd"[: t + 1])))
        for state, log in enumerate(trellis.delta[t].logs):
            best = max((path for path in paths if path[-1] == state), key=weight)
            assert math.exp(log) == pytest.approx(weight(best))
            assert trellis.back_pointers[t][state] == best[-2]
    assert tuple(trellis.path) == max(paths, key=weight)
    assert fg.explain(fg.example("asia")).trace.numbers.trellis is None


def test_a_tree_keeps_its_order_and_is_compared_with_the_best():
    asia = fg.example("asia")
    tree = fg.junction_tree(asia, ["either", *(name for name in asia.names if name != "either")])
    trace = fg.explain(tree).trace
    assert [step.variable for step in trace.eliminations] == tree.elimination.tolist()
    assert trace.table_size == tree.table_size > trace.best_table_size == 40


def test_a_match_is_explained_through_its_model(jt4_match):
    trace = fg.explain(jt4_match).trace
    assert trace.numbers.best == jt4_match.mapping.tolist() == [2, 3, 4, 5, 6, 7]
    assert [len(clique) for clique in trace.tree.cliques] == [4, 4, 4]


def test_json_gives_the_trace_back(asia_lesson):
    again = Trace.model_validate_json(asia_lesson.json())
    assert fg.Lesson(again, "max", asia_lesson.title).html() == asia_lesson.html()


def test_json_states_the_cut_of_a_long_table():
    lesson = fg.explain(pairwise_model(0, [(0, 1)], 101))
    table = lesson.trace.model_dump(mode="json")["numbers"]["products"][0]["table"]
    assert (table["shape"], len(table["logs"]), table["cut_in_json"]) == ([101, 101], 10_000, True)

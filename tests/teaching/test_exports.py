"""Text, SVG, LaTeX and the command."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import factorgm as fg
from factorgm.teaching.drawing.graph_layout import lay_out_graph


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_asias_page_is_small(asia_lesson):
    assert len(asia_lesson.html().encode()) < 300_000


def test_the_text_has_every_step_and_no_control_character(odd_model, odd_name):
    lesson = fg.explain(odd_model)
    text = lesson.text()
    assert all(step.title in text for step in lesson.steps)
    assert odd_name in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("figure", ["model", "graph", "tree", "trellis"])
def test_odd_names_stay_text_in_svg(odd_model, odd_name, figure):
    assert any(odd_name in text for text in svg_texts(fg.explain(odd_model).svg(figure)))


def test_models_and_trees_are_drawn_without_a_lesson():
    asia = fg.example("asia")
    assert svg_texts(fg.to_svg(asia)) == list(asia.names)
    assert fg.to_svg(asia).count('class="edge directed"') == sum(map(len, asia.parents.values()))
    tree = fg.junction_tree(asia)
    assert {", ".join(scope) for scope in tree.cliques} <= set(svg_texts(fg.to_svg(tree)))


@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(30), nx.empty_graph(20), nx.complete_graph(9), nx.gnm_random_graph(25, 90, 0)],
)
def test_awkward_graphs_are_laid_out_without_overlap(graph):
    sizes = np.random.default_rng(0).uniform([30, 28], [200, 60], (len(graph), 2))
    centres = lay_out_graph(sizes, list(graph.edges)).centres
    overlaps = (abs(centres[:, None] - centres) < (sizes[:, None] + sizes) / 2).all(axis=2)
    assert (overlaps == np.eye(len(graph))).all()


def test_a_factor_becomes_a_tabular():
    asia = fg.example("asia")
    assert r"no & yes & 0.01 \\" in fg.to_latex(asia.factors[1], asia)
    assert "Cut to 2 of 4 rows" in fg.to_latex(asia.factors[1], rows=2)
    with pytest.raises(fg.FactorGMError, match="shape"):
        fg.to_latex(fg.Factor(["tub"], [1, 2, 3]), asia)


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs LaTeX")
def test_odd_names_stay_text_in_latex(odd_model, odd_name, tmp_path):
    fg.explain(odd_model, {odd_name: odd_name}).save(tmp_path / "lesson.tex")
    run = {"cwd": tmp_path, "check": True, "capture_output": True, "text": True}
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "lesson.tex"], **run)
    typeset = subprocess.run(["pdftotext", "lesson.pdf", "-"], **run).stdout.replace(" ", "")
    for name in [odd_name, r"\input{x}_%#^~", "[1]", "*a--b", "$x$", "<!--"]:
        assert name in typeset


def test_the_command_needs_no_file(command, tmp_path, asia_lesson):
    words = ["explain", "--example", "asia", "-e", "xray=yes", "-e", "dysp=yes"]
    words += ["--title", asia_lesson.title]
    assert command(*words).stdout == asia_lesson.text()
    assert json.loads(command(*words, "--json").stdout) == json.loads(asia_lesson.json())
    assert command(*words, "-o", tmp_path / "a.html", "-o", tmp_path / "a.svg").stdout == ""
    assert (tmp_path / "a.html").read_text("utf-8") == asia_lesson.html()
    assert (tmp_path / "a.svg").read_text("utf-8") == asia_lesson.svg("tree")


def test_the_command_takes_a_file_and_an_order(command, tmp_path):
    (tmp_path / "model.uai").write_text("MARKOV 3 2 2 2 2 2 0 1 2 1 2 4 1 2 3 4 4 4 3 2 1")
    run = command("explain", tmp_path / "model.uai", "--order", "1, 2,0", "--kind", "sum")
    assert "Eliminating x1 joins its neighbours by the fill edge x0–x2" in run.stdout
    assert "Read the posteriors" in run.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "either a MODEL or an --example"),
        ("--example asai", "Did you mean 'asia'"),
        ("--example asia -o a.pdf", "unknown lesson format 'pdf'"),
        ("--example asia -o nowhere/a.html", "cannot write"),
        ("--example asia --order tub,lung", "leaves out"),
        ("--example asia -e lung=yes -e either=no -o a.html", "impossible"),
        ("--example asia --figure trellis -o a.svg", "unknown figure 'trellis'"),
        ("model.json -o model.json", "is an input"),
    ],
)
def test_bad_commands_exit_2_and_write_nothing(command, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    run = command("explain", *words.split())
    assert run.exit_code == 2
    assert cause in run.stderr
    assert list(tmp_path.iterdir()) == []

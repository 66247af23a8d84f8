import numpy as np
import pytest

import factorgm as fg


@pytest.fixture(scope="session")
def asia_lesson():
    return fg.explain(fg.example("asia"), {"xray": "yes", "dysp": "yes"})


@pytest.fixture(scope="session")
def odd_name():
    return '</script><b>&"'


@pytest.fixture(scope="session")
def odd_model(odd_name):
    """A chain whose names mean something to HTML, LaTeX, string templates or a terminal."""
    variables = {
        odd_name: [odd_name, "<!--"],
        r"\input{x}_%#^~": ["[1]", "*a--b"],
        "$tree\x1b[2J": ["$x$", "é≥λ"],
    }
    first, second, third = variables
    tables = [fg.Factor([first, second], [[1, 2], [3, 4]]), fg.Factor([second, third], np.eye(2))]
    return fg.FactorGraph(variables, tables)


@pytest.fixture(scope="session")
def jt4_match():
    import factorgm_matching as fm

    scene = np.random.default_rng(0).uniform(0, 100, (8, 2))
    papers = {"invariance": "isometry", "one_to_one": False, "allow_unmatched": False}
    return fm.match_points(scene[2:], scene, topology="jt4", sigma=5, **papers)

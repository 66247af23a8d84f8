import itertools

import numpy as np
import pytest
from scenarios import DATA, table

import factorgm as fg

DD = """c two nodes, three partners
p 2 3 4 2
a 0 0 2 -1
a 1 1 2 -3.5
a 3 0 0 0.25
a 2 1 1 -1
e 3 1 -2
e 2 0 0.5
"""


def test_a_dd_file_scores_minus_its_cost(tmp_path):
    (path := tmp_path / "small.dd").write_text(DD)
    model = fg.read(path)
    assert dict(model.variables) == {0: (0, 2, -1), 1: (1, 2, -1)}
    costs = {(0, 2): 0.25 - 3.5 - 2, (2, 1): -1.5, (2, 2): np.inf, (-1, -1): 0, (-1, 1): -1}
    assert {x: -model.log_score(dict(enumerate(x))) for x in costs} == costs


def test_a_qaplib_file_scores_minus_its_cost(tmp_path):
    a, b = np.random.default_rng(0).integers(0, 4, (2, 4, 4))
    (path := tmp_path / "small.dat").write_text(" ".join(map(str, [4, *a.flat, *b.flat])))
    model = fg.read(path)
    for p in itertools.permutations(range(4)):
        assert model.log_score(dict(enumerate(p))) == -(a * b[np.ix_(p, p)]).sum()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.dd", DD.replace("-3.5", "oops"), "x.dd: line 4"),
        ("x.dd", DD.replace("e 2 0", "e 9 0"), "assignment is 9"),
        ("x.dd", DD[:-10], "promises 4 assignments and 2 edges"),
        ("x.dat", "3\n1 2 3", "needs two matrices"),
        ("x.dat", "1\n1\ntwo", "line 3: 'two' is not a number"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(fg.FactorGMError, match=message):
        fg.read(path)


@pytest.mark.shared
def test_published_optima():
    files = [(f"dd/{row['instance']}.dd.gz", row) for row in table("dd/optima.csv")]
    files += [(f"qaplib/{row['instance']}.dat", row) for row in table("qaplib/solutions.csv")]
    for name, row in files:
        model = fg.read(DATA / "matching" / name)
        best = fg.most_probable(
            model, effort=5e8 if row["instance"] in ("tai20a", "els19") else 6e7
        )
        assert -best.log_score == pytest.approx(float(row["objective"]), abs=0.0051), name

import io

import numpy as np
import pandas as pd
import pytest
from random_models import pairwise_model, random_evidence, random_model

import factorgm as fg
from factorgm.validation.enumeration import enumerate_answers


@pytest.mark.parametrize("seed", range(60))
def test_many_rows_at_once_equal_enumeration(seed):
    model, random = random_model(seed)[0], np.random.default_rng(seed)
    rows = [random_evidence(random, model) for _ in range(40)]
    possible = [(row, e) for row in rows if (e := enumerate_answers(model, row)).log_z > -np.inf]
    found = fg.marginals_batch(model, [row for row, _ in possible])
    for posterior, (_, expected) in zip(found, possible, strict=True):
        assert posterior.log_z == pytest.approx(expected.log_z, rel=1e-10, abs=1e-10)
        for name in model.variables:
            np.testing.assert_allclose(posterior[name], expected.marginals[name], atol=1e-10)


def test_rows_of_very_unequal_weight_and_an_impossible_one():
    faint = [fg.Factor.from_log([v], [0, -120]) for v in range(5)]
    model = fg.FactorGraph(dict.fromkeys(range(6), 2), [*faint, fg.Factor([0, 5], np.eye(2))])
    rows = [dict.fromkeys(range(k % 6), 1) for k in range(700)]
    found = fg.marginals_batch(model, rows)
    np.testing.assert_allclose([p.log_z for p in found], -120.0 * (np.arange(700) % 6), atol=1e-9)
    assert [p[5].round(9)[1] for p in found] == [float(k % 6 > 0) for k in range(700)]
    with pytest.raises(fg.ImpossibleEvidenceError, match="row 300: "):
        fg.marginals_batch(model, [*rows[:300], {0: 1, 5: 0}, *rows])


def test_a_frame_of_any_column_type_is_left_as_it_was():
    model, random = pairwise_model(0, [(0, 1), (1, 2), (2, 3), (3, 0)], 3), np.random.default_rng(0)
    states = random.integers(3, size=(300, 3))
    frame = pd.DataFrame({0: np.where(states[:, 0], states[:, 0], np.nan)}, index=range(300, 0, -1))
    frame[1], frame[2] = pd.Categorical(states[:, 1]), [[1, 2, 1 + s] for s in states[:, 2]]
    before = frame.copy()
    for posterior, (a, b, c) in zip(fg.marginals_batch(model, frame), states, strict=True):
        expected = enumerate_answers(model, {1: b, 2: [1, 2, 1 + c]} | ({0: a} if a else {}))
        np.testing.assert_allclose(posterior[3], expected.marginals[3])
    assert frame.equals(before)


def test_states_that_pandas_reads_as_numbers_or_gaps():
    model = fg.FactorGraph({"dose": ["0.10", "2"], "pain": ["None", "Mild"]})
    text = "dose,pain\n0.10,None\n2,Mild\n,\n"
    with pytest.raises(fg.FactorGMError, match="keep_default_na"):
        fg.marginals_batch(model, pd.read_csv(io.StringIO(text)))
    frame = pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])
    found = fg.marginals_batch(model, frame)
    assert [(p["dose"][0], p["pain"][0]) for p in found] == [(1, 1), (0, 0), (0.5, 0.5)]

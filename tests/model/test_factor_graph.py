import pickle

import numpy as np
import pytest

import factorgm as fg
from factorgm.kernels.arrays import ragged

MODEL = fg.FactorGraph(
    {"rain": ["no", "yes"], "wet": 2},
    [fg.Factor(["rain"], [1, 0]), fg.Factor(["rain", "wet"], [[0.9, 0.1], [0.2, 0.8]])],
)


def test_scores_are_the_factors_as_written():
    assert MODEL.log_score({"wet": 1, "rain": "no"}) == pytest.approx(np.log(0.1))
    assert MODEL.log_score({"wet": 1, "rain": "yes"}) == -np.inf


def test_a_tuple_is_a_state_if_there_is_one_of_that_name():
    model = fg.FactorGraph({"cell": [(0, 1), (1, 3)]})
    assert fg.marginals(model, {"cell": (1, 3)})["cell"].tolist() == [0, 1]
    assert fg.marginals(model, {"cell": (3, 1)})["cell"] == pytest.approx([0.75, 0.25])


def test_a_model_with_no_variables_is_its_constants():
    model = fg.FactorGraph({}, [fg.Factor([], 2.0)])
    totals = fg.marginals(model).log_z, fg.most_probable(model).log_score, fg.hugin(model).log_total
    assert totals == pytest.approx([np.log(2)] * 3)


def test_a_flat_model_unpacks_into_factors():
    model = fg.FactorGraph.from_flat({"a": 2, "b": 3, "c": 2}, ragged([[1, 0]]), np.arange(6))
    (factor,) = model.factors
    assert factor.variables == ("b", "a")
    assert factor.log_table.tolist() == [[0, 1], [2, 3], [4, 5]]


def test_models_trees_and_results_pickle():
    tree = fg.junction_tree(MODEL)
    fg.hugin(tree)
    tree, posterior = pickle.loads(pickle.dumps((tree, fg.marginals(tree))))
    assert fg.marginals(tree)["wet"].tolist() == posterior["wet"].tolist()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: fg.FactorGraph({"a": 0}), "at least one state"),
        (lambda: fg.FactorGraph({"a": ["x", "x"]}), "a state twice"),
        (lambda: fg.FactorGraph({"a": 10**12}), "the limit is"),
        (lambda: fg.FactorGraph({"a": 3}, [fg.Factor(["a"], [1, 2])]), "'a' has 3 states, not 2"),
        (lambda: fg.FactorGraph({"rain": 2}, [fg.Factor(["rian"], [1, 2])]), "Did you mean 'rain'"),
        (lambda: fg.FactorGraph.from_flat({"a": 2}, ragged([[1]]), [0, 0]), "variable numbers"),
        (lambda: MODEL.log_score({"rain": "no"}), "no state to 'wet'"),
        (lambda: fg.marginals(MODEL, {"Rain": "no"}), "Did you mean 'rain'"),
        (lambda: fg.marginals(MODEL, {"rain": "yess"}), "state 'yess' of variable 'rain'.*'yes'"),
        (lambda: fg.marginals(MODEL, {"wet": [1, 2, 3]}), "likelihood of 'wet' has shape"),
        (lambda: fg.marginals(MODEL, {"wet": [1, -1]}), "negative"),
        (lambda: fg.marginals(MODEL, {"wet": [0, 0]}), "impossible"),
        (lambda: fg.most_probable(MODEL, {"rain": "yes"}), "evidence on 'rain' is impossible"),
        (lambda: fg.marginals(MODEL, memory_limit=10), "memory limit of 10 B"),
        (lambda: fg.hugin(MODEL, kind="min"), "unknown kind"),
        (lambda: fg.marginals("asia.bif"), "expected a FactorGraph"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(fg.FactorGMError, match=message):
        build()


def test_a_labelled_likelihood_goes_by_its_labels():
    import pandas as pd

    model, weights = fg.FactorGraph({"rain": ["no", "yes"]}), {"yes": 3.0, "no": 1.0}
    for likelihood in (weights, pd.Series(weights)):
        assert fg.marginals(model, {"rain": likelihood})["rain"] == pytest.approx([0.25, 0.75])

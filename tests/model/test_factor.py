import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import factorgm as fg

WEIGHTS = st.sampled_from([0.0, 0.25, 1.0, 3.0, 1e5])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(arrays(float, (2, 3), elements=WEIGHTS), arrays(float, (4, 2), elements=WEIGHTS))
def test_the_algebra_equals_numpys(ab, ca):
    first, second = fg.Factor(["a", "b"], ab), fg.Factor(["c", "a"], ca)
    product, expected = first * second, np.einsum("ab,ca->abc", ab, ca)
    assert product.variables == ("a", "b", "c")
    np.testing.assert_allclose(product.table, expected)
    np.testing.assert_allclose(product.sum(keep=["c", "a"]).table, expected.sum(axis=1).T)
    np.testing.assert_allclose(product.max(keep=["b"]).table, expected.max(axis=(0, 2)))
    np.testing.assert_allclose(product.condition({"c": 3, "a": 1}).table, expected[1, :, 3])
    np.testing.assert_allclose((product / first).table, np.einsum("ab,ca->abc", ab > 0, ca))


def test_a_factor_keeps_its_own_copy():
    table = np.array([0.1, 0.9])
    factor = fg.Factor(["a"], table)
    table[0] = 5
    assert factor.table.tolist() == [0.1, 0.9]
    with pytest.raises(ValueError, match="read-only"):
        factor.log_table[0] = 0


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: fg.Factor(["a"], [[1, 2]]), r"shape \(1, 2\)"),
        (lambda: fg.Factor(["a"], [1, np.nan]), r"NaN at index \[1\]"),
        (lambda: fg.Factor(["a"], [1, -2]), "negative entry"),
        (lambda: fg.Factor(["a"], [1, np.inf]), "infinite entry"),
        (lambda: fg.Factor(["a"], [1j, 2]), "complex"),
        (lambda: fg.Factor(["a", "b"], [[1, 2], [3]]), "array of real numbers"),
        (lambda: fg.Factor(["a", "a"], np.eye(2)), "'a' appears twice"),
        (lambda: fg.Factor("rain", [1, 2]), "as a list"),
        (lambda: fg.Factor(["a"], [1, 2]) * fg.Factor(["a"], [1]), "2 states"),
        (lambda: fg.Factor(["a"], [1, 2]) / fg.Factor(["a"], [1, 0]), "by zero"),
        (lambda: fg.Factor(["a"], [1, 2]).condition({"a": -1}), "state index -1"),
        (lambda: fg.Factor(["a"], [1, 2]).sum(keep=["b"]), "unknown variable 'b'"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(fg.FactorGMError, match=message):
        build()

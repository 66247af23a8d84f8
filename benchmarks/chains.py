"""``viterbi`` and ``forward_backward`` against hmmlearn's compiled loops, on the same arrays."""

import harness

import numpy as np
from hmmlearn import _hmmc

import factorgm as fg


def compare(states, steps):
    rng = np.random.default_rng(states)
    start, transition = np.full(states, 1 / states), rng.dirichlet(np.ones(states), states)
    emission = np.log(rng.random((steps, states)))
    weights, unary, logs = np.exp(emission), emission.copy(), np.log(transition)
    unary[0] += np.log(start)

    def scaling():  # its faster implementation, spared the exponentials that we have to take
        _, forward, scales = _hmmc.forward_scaling(start, transition, weights)
        forward *= _hmmc.backward_scaling(start, transition, weights, scales)
        forward /= forward.sum(axis=1, keepdims=True)
        return forward

    pairs = [
        [
            lambda: fg.viterbi(unary, logs).path,
            lambda: _hmmc.viterbi(start, transition, emission)[1],
        ],
        [lambda: fg.forward_backward(unary, logs).marginals, scaling],
    ]
    cells = []
    for pair in pairs:
        np.testing.assert_allclose(pair[0](), pair[1](), atol=1e-9)
        ours, theirs = harness.race(pair, 5 if states > 100 else 21)
        cells += [harness.ms(ours), harness.ms(theirs), harness.times(theirs / ours)]
    harness.row(f"{states}, {steps:,}", *cells)


if __name__ == "__main__":
    harness.header(
        "states, steps", "viterbi", "hmmlearn", "ratio", "forward_backward", "hmmlearn", "ratio"
    )
    for size in [(4, 100_000), (12, 50_000), (64, 10_000), (512, 500)]:
        compare(*size)

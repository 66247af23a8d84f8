"""Seeded small models with every awkward feature, for checks against enumeration."""

import numpy as np

import factorgm as fg

NAMES = ["a", 7, ("x", 1), "rain", frozenset({2}), 0, "A", 2.5, "z"]


def random_table(rng, shape, style):
    if style == "ties":
        return np.log(rng.integers(1, 3, shape))
    if style == "extreme":
        return rng.normal(0, 400, shape)
    logs = rng.normal(0, 1.5, shape)
    return np.where(rng.random(shape) < 0.2, -np.inf, logs) if style == "zeros" else logs


def random_model(seed, most_states=4):
    """Zeros, ties, one-state and unused variables, repeated factors, constants, several parts."""
    rng = np.random.default_rng(seed)
    names = NAMES[: rng.integers(1, 9)]
    sizes = {name: int(rng.integers(1, most_states + 1)) for name in names}
    variables = {
        name: size if rng.random() < 0.5 else [f"s{k}" for k in range(size)]
        for name, size in sizes.items()
    }
    if rng.random() < 0.2:  # a chain, in shuffled order
        path = rng.permutation(len(names))
        scopes = [rng.permutation(path[k : k + 2]) for k in range(len(names))]
    else:
        arities = rng.choice([0, 1, 2, 2, 2, 3, 4], rng.integers(0, 13))
        scopes = [rng.permutation(len(names))[:arity] for arity in arities]
    style = rng.choice(["plain", "zeros", "ties", "extreme", "mixed"])
    factors = []
    for scope in scopes:
        own = rng.choice(["plain", "zeros", "ties"]) if style == "mixed" else style
        scope = [names[k] for k in scope]
        factors.append(fg.Factor.from_log(scope, random_table(rng, [sizes[v] for v in scope], own)))
        if rng.random() < 0.1:
            factors.append(factors[-1])
    model = fg.FactorGraph(variables, factors)
    return model, random_evidence(rng, model)


def random_evidence(rng, model):
    evidence = {}
    for name, states in model.variables.items():
        draw = rng.random()
        if draw < 0.12:
            evidence[name] = states[rng.integers(len(states))]
        elif draw < 0.24:
            weights = rng.random(len(states)) * (rng.random(len(states)) < 0.8)
            weights[rng.integers(len(states))] = 0.5
            evidence[name] = weights
    return evidence


def pairwise_model(seed, edges, states, zeros=0.0):
    rng = np.random.default_rng(seed)
    edges = list(edges)
    names = sorted({node for edge in edges for node in edge})
    shape = (states, states)
    factors = [
        fg.Factor(edge, np.exp(rng.normal(0, 1, shape)) * (rng.random(shape) >= zeros))
        for edge in edges
    ]
    return fg.FactorGraph(dict.fromkeys(names, states), factors)

"""Answers from pgmpy's variable elimination.

pgmpy 1.1 can ignore ``evidence=`` and drop constant factors, and it works in plain weights. So it
gets a Markov network with evidence as unary factors, each factor scaled to a top of one.
"""

import math
import warnings
from functools import reduce
from operator import mul
from typing import Any

import numpy as np

from factorgm.model.errors import FactorGMError
from factorgm.model.evidence import Evidence, log_likelihoods
from factorgm.model.factor import Factor, Scope
from factorgm.model.factor_graph import FactorGraph
from factorgm.validation.enumeration import Answers
from factorgm.validation.pgmpy_bridge import to_pgmpy

_SMALLEST_TRUSTED = 1e-250


def pgmpy_answers(
    model: FactorGraph, evidence: Evidence | None, order: Scope, asked: Scope
) -> Answers:
    """With the marginals that are ``asked`` for. Raises where pgmpy's arithmetic would fail."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        from pgmpy.inference import VariableElimination

    known = log_likelihoods(model, evidence)
    unaries = [
        Factor.from_log([variable], known.get(variable, np.zeros(len(states))))
        for variable, states in model.variables.items()
    ]
    shift, log_floor, scaled = 0.0, 0.0, []
    for factor in [*model.table_factors(), *unaries]:
        top = float(factor.log_table.max())
        if top == -np.inf:
            return Answers(top, top, {})
        shift += top
        log_floor += factor.log_table[factor.log_table > -np.inf].min() - top
        scope = [f"v{model.number(variable)}" for variable in factor.variables]
        scaled.append(Factor.from_log(scope, factor.log_table - top))
    names = {variable: f"v{number}" for number, variable in enumerate(model.variables)}
    network = to_pgmpy(FactorGraph(dict(zip(names.values(), model.sizes, strict=True)), scaled))

    steps = [names[variable] for variable in order]
    best, total = (_eliminate(network.factors, steps, how) for how in ("maximize", "marginalize"))
    if best == 0 and log_floor > math.log(_SMALLEST_TRUSTED):
        return Answers(-np.inf, -np.inf, {})
    if best < _SMALLEST_TRUSTED or total == np.inf:
        raise FactorGMError("its weights underflow or overflow")

    engine = VariableElimination(network)
    weights = {
        v: engine.query(
            [names[v]], elimination_order=[names[u] for u in order if u != v], show_progress=False
        ).values
        for v in asked
    }
    marginals = {variable: values / values.sum() for variable, values in weights.items()}
    return Answers(math.log(best) + shift, math.log(total) + shift, marginals)


def _eliminate(factors: list[Any], order: list[str], how: str) -> float:
    """Reduce pgmpy's factors to one number, with their own method of this name."""
    result = 1.0
    for name in order:
        product = reduce(mul, [factor for factor in factors if name in factor.variables])
        factors = [factor for factor in factors if name not in factor.variables]
        reduced = getattr(product, how)([name], inplace=False)
        if reduced.variables:
            factors.append(reduced)
        else:
            result *= float(reduced.values)
    return result

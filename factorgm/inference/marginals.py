"""Each variable's posterior, and the total weight of the evidence."""

import math

import numpy as np

from factorgm.inference.engine.chain import chain_from_problem
from factorgm.inference.engine.problem import ModelOrTree, Problem
from factorgm.inference.engine.propagation import Propagation
from factorgm.inference.engine.slices import map_slices
from factorgm.inference.forward_backward import chain_marginals
from factorgm.kernels.arrays import Floats
from factorgm.model.evidence import Evidence, impossible
from factorgm.model.results import Marginals
from factorgm.structure.plan import Plan


def marginals(
    model: ModelOrTree, evidence: Evidence | None = None, *, memory_limit: float | None = None
) -> Marginals:
    """The exact posterior of every variable, and ``log_z``.

    Parameters
    ----------
    model
        A model, or a junction tree to reuse.
    evidence
        Some variables, each with its state or with a likelihood for each of its states.
    memory_limit
        In bytes; 4 GB by default. A model that needs more is summed in slices, which takes longer.

    Examples
    --------
    >>> import factorgm as fg
    >>> factors = [fg.Factor(["rain"], [0.8, 0.2])]
    >>> factors.append(fg.Factor(["rain", "wet"], [[0.9, 0.1], [0.2, 0.8]]))
    >>> marginals(fg.FactorGraph({"rain": 2, "wet": 2}, factors), {"wet": 1})["rain"].round(3)
    array([0.333, 0.667])
    """
    problem = Problem(model, evidence, memory_limit)
    values, log_z = np.zeros(len(problem.domains.states)), -np.inf
    if found := chain_from_problem(problem):
        padded, log_z = chain_marginals(found[0])
        values = padded[np.repeat(found[1], problem.model.sizes), problem.model.domains.states]
    else:
        for own, own_log_z in map_slices(_sum_product, problem, both_ways=True):
            if own_log_z > -np.inf and log_z > -np.inf:
                total = float(np.logaddexp(log_z, own_log_z))
                values, log_z = (
                    values * math.exp(log_z - total) + own * math.exp(own_log_z - total),
                    total,
                )
            elif own_log_z > -np.inf:
                values, log_z = own, own_log_z
    if log_z == -np.inf:
        raise impossible(evidence)
    return Marginals(problem.model, values, log_z)


def _sum_product(problem: Problem, plan: Plan) -> tuple[Floats, float]:
    propagation = Propagation.summed(problem, plan, both_ways=True)
    log_z = propagation.log_total
    return propagation.distribute() if log_z > -np.inf else np.empty(0), log_z

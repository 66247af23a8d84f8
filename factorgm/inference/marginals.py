"""Each variable's posterior, and the total weight of the evidence."""

import numpy as np

from factorgm.inference.chain import chain_from_problem
from factorgm.inference.forward_backward import chain_marginals
from factorgm.inference.problem import ModelOrTree, Problem
from factorgm.inference.propagation import Propagation, UnderflowError, check_cost
from factorgm.kernels.arrays import Floats
from factorgm.kernels.sweep import SUM_OF_LOGS, SUM_OF_WEIGHTS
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
        In bytes; 4 GB by default.

    Examples
    --------
    >>> import factorgm as fg
    >>> factors = [fg.Factor(["rain"], [0.8, 0.2]), fg.Factor(["rain", "wet"], [[0.9, 0.1], [0.2, 0.8]])]
    >>> marginals(fg.FactorGraph({"rain": 2, "wet": 2}, factors), {"wet": 1})["rain"].round(3)
    array([0.333, 0.667])
    """
    problem = Problem(model, evidence)
    if found := chain_from_problem(problem, memory_limit):
        chain, position = found
        padded, log_z = chain_marginals(chain)
        values = padded[np.repeat(position, problem.model.sizes), problem.model.domains.states]
    else:
        plan = problem.plan()
        check_cost(plan, True, memory_limit)
        try:
            values, log_z = _sum_product(problem, plan, SUM_OF_WEIGHTS)
        except UnderflowError:
            values, log_z = _sum_product(problem, plan, SUM_OF_LOGS)
    if log_z == -np.inf:
        raise impossible(evidence)
    return Marginals(problem.model, values, log_z)


def _sum_product(problem: Problem, plan: Plan, semiring: int) -> tuple[Floats, float]:
    propagation = Propagation(problem, plan, semiring, both_ways=True)
    log_z = propagation.collect()
    return propagation.distribute() if log_z > -np.inf else np.empty(0), log_z

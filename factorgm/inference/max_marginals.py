"""The best score that each state can be part of."""

import numpy as np

from factorgm.inference.problem import ModelOrTree, Problem
from factorgm.inference.propagation import Propagation, check_cost
from factorgm.kernels.sweep import MAX_OF_LOGS
from factorgm.model.evidence import Evidence, impossible
from factorgm.model.results import MaxMarginals


def max_marginals(
    model: ModelOrTree, evidence: Evidence | None = None, *, memory_limit: float | None = None
) -> MaxMarginals:
    """For each state of each variable, the best log score of an assignment that uses it.

    The arguments are those of ``marginals``. Under ties, the variables' own best states need not
    form a best assignment: use ``most_probable`` for that.
    """
    problem = Problem(model, evidence)
    plan = problem.plan()
    check_cost(plan, True, memory_limit)
    propagation = Propagation(problem, plan, MAX_OF_LOGS, both_ways=True)
    log_score = propagation.collect()
    if log_score == -np.inf:
        raise impossible(evidence)
    return MaxMarginals(problem.model, propagation.distribute() + log_score, log_score)

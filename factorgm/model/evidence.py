"""What is known about some variables: a state, or a likelihood for each state."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError, ImpossibleEvidenceError, listing
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.numbers import as_weights, log

Evidence = Mapping[Any, Any]


def split_evidence(
    model: FactorGraph, evidence: Evidence | None
) -> tuple[dict[int, int], dict[int, Floats]]:
    """Split evidence into observed state indices and log likelihoods, by variable number."""
    observed: dict[int, int] = {}
    likelihoods: dict[int, Floats] = {}
    if evidence is None:
        return observed, likelihoods
    if not isinstance(evidence, Mapping):
        raise FactorGMError("evidence must map variables to states or to likelihood vectors")
    for variable, given in evidence.items():
        number = model.number(variable)
        states = model.variables[variable]
        # A tuple may be the name of a state.
        if isinstance(given, Hashable) and (not isinstance(given, tuple) or given in states):
            observed[number] = model.state_index(variable, given)
            continue
        what = f"the likelihood of {variable!r}"
        if hasattr(given, "keys"):  # a mapping or a pandas Series goes by its labels
            if set(given.keys()) != set(states):
                raise FactorGMError(f"{what} must be labelled with its states: {listing(states)}")
            given = [given[state] for state in states]
        weights = as_weights(given, what)
        if weights.shape != (len(states),):
            raise FactorGMError(
                f"{what} has shape {weights.shape}, but the variable has {len(states)} states"
            )
        if not weights.any():
            raise ImpossibleEvidenceError(f"the evidence is impossible: {what} is all zeros")
        likelihoods[number] = log(weights)
    return observed, likelihoods


def log_likelihoods(model: FactorGraph, evidence: Evidence | None) -> dict[Hashable, Floats]:
    """All evidence as vectors of logs, by variable name: an observation is 1 on its state."""
    observed, vectors = split_evidence(model, evidence)
    for number, state in observed.items():
        vectors[number] = np.where(np.arange(model.sizes[number]) == state, 0.0, -np.inf)
    return {model.names[number]: vector for number, vector in vectors.items()}


def impossible(evidence: Evidence | None) -> ImpossibleEvidenceError:
    """The error for a query in which no assignment has any weight."""
    if not evidence:
        return ImpossibleEvidenceError("the model is impossible: every assignment has weight zero")
    return ImpossibleEvidenceError(
        f"the evidence on {listing(evidence)} is impossible: it has probability zero"
    )

"""Evidence from a file or a command line, where every name arrives as text."""

import json
from collections.abc import Hashable, Iterable
from typing import Any

from factorgm.formats import uai
from factorgm.model.errors import FactorGMError, naming, unknown_name
from factorgm.model.evidence import split_evidence
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.files import FilePath, read_text


def read_evidence(path: FilePath, model: FactorGraph) -> dict[Hashable, Any]:
    """Open a UAI evidence file, or a JSON object of states and likelihood lists."""
    text = read_text(path)
    with naming(path):
        if not text.lstrip().startswith(("{", "[")):
            return uai.parse_evidence(text, model)
        try:
            pairs = json.loads(text, object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            raise FactorGMError(f"not valid JSON: {error}") from None
        if not isinstance(pairs, tuple):
            raise FactorGMError('expected one JSON object, such as {"rain": "yes"}')
        return spelled_evidence(pairs, model)


def spelled_evidence(pairs: Iterable[tuple[str, Any]], model: FactorGraph) -> dict[Hashable, Any]:
    """Find the variables and states that are spelled so. A list is a likelihood."""
    evidence: dict[Hashable, Any] = {}
    variables = _by_spelling(model.names)
    for name, given in pairs:
        if name not in variables:
            raise unknown_name("variable", name, variables)
        variable, value = variables[name], given
        if not isinstance(given, list):
            states = _by_spelling(model.variables[variable])
            spellings = [each for each in (str(given), json.dumps(given)) if each in states]
            if not spellings:
                raise unknown_name("state", given, states, f"variable {name!r}")
            value = states[spellings[0]]
        if evidence.setdefault(variable, value) != value:
            raise FactorGMError(f"variable {name!r} is given two values")
    split_evidence(model, evidence)
    return evidence


def _by_spelling(names: Iterable[Hashable]) -> dict[str, Hashable]:
    """A name that is itself a string wins over one that only prints so."""
    return {str(name): name for name in sorted(names, key=lambda name: isinstance(name, str))}

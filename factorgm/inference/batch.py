"""Marginals for many sets of evidence."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from factorgm.inference.marginals import marginals
from factorgm.inference.problem import ModelOrTree
from factorgm.inference.progress import Progress
from factorgm.model.errors import FactorGMError, naming
from factorgm.model.evidence import Evidence
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.results import Marginals
from factorgm.structure.junction_tree import as_tree


def marginals_batch(
    model: ModelOrTree, evidence: Iterable[Evidence] | Any, *, memory_limit: float | None = None
) -> list[Marginals]:
    """``marginals`` for each of a list of mappings, or for each row of a pandas DataFrame.

    A DataFrame has a column for each variable that is ever observed; a missing value is a gap.
    """
    tree = as_tree(model)
    if isinstance(evidence, Mapping) or not isinstance(evidence, Iterable):
        raise FactorGMError("a batch is a list of evidence mappings, or a DataFrame")
    rows = _frame_rows(evidence, tree.model) if hasattr(evidence, "notna") else list(evidence)
    results = []
    with Progress("queries", len(rows)) as progress:
        for number, row in enumerate(rows):
            with naming(f"row {number}"):
                results.append(marginals(tree, row, memory_limit=memory_limit))
            progress.advance(1)
    return results


def _frame_rows(frame: Any, model: FactorGraph) -> list[Evidence]:
    if not frame.columns.is_unique:
        raise FactorGMError("the DataFrame has two columns of one name")
    rows: list[Any] = [{} for _ in range(len(frame))]
    for variable, column in frame.items():
        states = model.variables[model.names[model.number(variable)]]
        for row, value, is_given in zip(
            rows, column.tolist(), column.notna().tolist(), strict=True
        ):
            if is_given and not (isinstance(value, str) and value == "" and "" not in states):
                row[variable] = _as_state(value, states)
    return rows


def _as_state(value: Any, states: tuple[Hashable, ...]) -> Any:
    """pandas reads the state "1" as 1, or as 1.0 in a column with gaps, and "TRUE" as True."""
    if not isinstance(value, (int, float)) or value in states:
        return value
    spelling = str(value).removesuffix(".0").casefold()
    alike = [state for state in states if str(state).casefold() == spelling]
    return alike[0] if len(alike) == 1 else value

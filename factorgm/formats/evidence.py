"""Evidence from a file or a command line, where every name arrives as text."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any

from factorgm.formats import uai
from factorgm.model.errors import FactorGMError, naming, unknown_name
from factorgm.model.evidence import split_evidence
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.files import FilePath, extension, read_text

_HEADER = re.compile(r"(variable|node|name)s? (state|value|outcome)s?", re.IGNORECASE)


def read_evidence(path: FilePath, model: FactorGraph) -> dict[Hashable, Any]:
    """Open UAI evidence, a JSON object of states and likelihood lists, or a table of states."""
    text = read_text(path)
    with naming(path):
        return parse_evidence(text, model, extension(path))


def parse_evidence(text: str, model: FactorGraph, suffix: str = "") -> dict[Hashable, Any]:
    is_numbers = re.fullmatch(r"(?:[\d\s]++|#.*+)*+", text) is not None
    if suffix == "evid" or (is_numbers and suffix not in ("csv", "tsv")):
        evidence = uai.parse_evidence(text, model)
        if suffix != "evid" and _other_reading(text, model) not in (None, evidence):
            raise FactorGMError("it may be UAI evidence or a table: end its name in .evid or .tsv")
        return evidence
    if suffix != "json" and not text.lstrip().startswith(("{", "[")):
        return _parse_table(text, model)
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
    variables = _Spellings(model.names)
    for name, given in pairs:
        variable, value = variables.find("variable", name), given
        if not isinstance(given, list):
            states = _Spellings(model.variables[variable])
            value = states.find("state", given, f"variable {name!r}")
        if evidence.setdefault(variable, value) != value:
            raise FactorGMError(f"variable {name!r} is given two values")
    split_evidence(model, evidence)
    return evidence


def _other_reading(text: str, model: FactorGraph) -> dict[Hashable, Any] | None:
    """Numbers in pairs, one a line, can be a table too."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    with suppress(FactorGMError):
        if all(len(words) == 2 for words in lines):
            return spelled_evidence(((name, state) for name, state in lines), model)
    return None


def _parse_table(text: str, model: FactorGraph) -> dict[Hashable, Any]:
    """A variable and its state on each line; or a line of variables, and one of their states."""
    from factorgm.formats.delimited import is_comment, read_cells  # pandas is slow to import

    variables = _Spellings(model.names)
    table = read_cells(text, "\t;,|=: ").rows()
    rows = [row for row in table if row.cells[0] in variables or not is_comment(row.cells[0])]
    # Anything above a header is a title. Without one, only a first line of one cell can be.
    headers = (k for k, row in enumerate(rows) if _HEADER.fullmatch(" ".join(row.cells)))
    top = next((k + 1 for k in headers if rows[k].cells[0] not in variables), None)
    if top is None:
        top = int(len(rows) > 1 and len(rows[0].cells) == 1 and rows[0].cells[0] not in variables)
    for line, cells in rows[:top]:
        if cells[0] in variables or re.split(r"[\s=:;,]", cells[0])[0] in variables:
            raise FactorGMError(f"line {line} may be evidence or a title: start a title with #")
    rows = rows[top:]
    readings = [[row.cells for row in rows]] if all(len(row.cells) == 2 for row in rows) else []
    if len(rows) == 2 and len(rows[1].cells) <= len(rows[0].cells):
        columns = zip(rows[0].cells, rows[1].cells, strict=False)
        readings.append([[name, state] for name, state in columns if state])
    is_wide = len(rows) > 1 and all(cell in variables for cell in rows[0].cells)
    if not readings and not is_wide:
        line = next(row.line for row in rows if len(row.cells) != 2)
        raise FactorGMError(f"line {line}: expected a variable and its state")
    found, errors = [], []
    for pairs in readings:
        try:
            found.append(spelled_evidence(((name, state) for name, state in pairs), model))
        except FactorGMError as error:
            errors.append(error)
    if not found and is_wide and (len(rows) > 2 or not errors):
        raise FactorGMError(
            f"line {rows[-1].line}: a row of variables takes just one row, of their states"
        )
    if not found:
        raise errors[-1 if is_wide else 0]
    if found[0] != found[-1]:
        raise FactorGMError("it can be read by rows or by columns: add the header variable,state")
    return found[0]


class _Spellings:
    """Names by how they print. Letter case counts only where it tells two apart."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        # A name that is itself a string wins over one that only prints so.
        self._exact = {str(n): n for n in sorted(names, key=lambda name: isinstance(name, str))}
        self._folded = defaultdict(list)
        for spelling, name in self._exact.items():
            self._folded[spelling.casefold()].append(name)

    def __contains__(self, spelling: str) -> bool:
        return spelling.casefold() in self._folded

    def find(self, kind: str, given: Any, of: str = "") -> Hashable:
        for spelling in (str(given), json.dumps(given)):
            if spelling in self._exact:
                return self._exact[spelling]
        if len(alike := self._folded.get(str(given).casefold(), [])) != 1:
            raise unknown_name(kind, given, self._exact, of)
        return alike[0]

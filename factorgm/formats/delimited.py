"""Rows of cells from text, as people save it: any usual separator, with gaps and comments."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from factorgm.model.errors import FactorGMError

_SEPARATORS = "\t;,| "
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def split_rows(text: str) -> tuple[list[Row], str]:
    """The rows that hold anything, and their separator. Comment lines are among them."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    lines = [(number, line) for number, line in lines if not re.fullmatch(r'"?sep=."?\s*', line)]
    sample = [each for each in lines if not is_comment(each[1])][-200:]
    separator = max(_SEPARATORS, key=lambda each: _fitness(_split(sample, each)))
    return [row for row in _split(lines, separator) if row.cells], separator


def is_comment(line: str) -> bool:
    """A spreadsheet's error, such as #N/A or #DIV/0!, is no comment."""
    return re.match(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)", line) is not None


def usual_width(rows: Iterable[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _split(lines: list[tuple[int, str]], separator: str) -> list[Row]:
    rows = []
    for number, line in lines:
        line = line.replace("\t", " ").strip() if separator == " " else line
        try:
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
        except csv.Error as error:
            raise FactorGMError(f"line {number}: {error}") from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(Row(number, cells))
    return rows


def _fitness(rows: list[Row]) -> tuple[bool, int]:
    """A good separator splits most rows, and leaves no other in their cells."""
    cells = [cell for row in rows for cell in row.cells]
    unsplit = sum(
        not is_number(cell) and bool(re.search(r"\d\s*[\t;,| ]\s*-?\d", cell)) for cell in cells
    )
    return usual_width(row for row in rows if row.cells) > 1, -(2 * unsplit // max(len(rows), 1))

"""Points and segments from a text table. What could be read in two ways is refused."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from factorgm.formats.delimited import Row, is_comment, is_number, split_rows, usual_width
from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError, unknown_name

SEGMENT_COLUMNS = (
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
    ("xstart", "ystart", "xend", "yend"),
)
_KNOWN_COLUMNS = (*SEGMENT_COLUMNS, ("x", "y", "z"), ("x", "y"))
_ID = re.compile(r"|.*id|index|idx|name|label|landmark|no|nr|n|num|number|node|point|unnamed\d*")
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_CHOOSE = "name the coordinates with --columns, such as --columns 2,3"


class Table(NamedTuple):
    values: Floats
    headers: tuple[str, ...]  # of the coordinates, in lower case; empty if there is no header
    ids: list[str] | None


def parse_table(text: str, columns: Sequence[str] = ()) -> Table:
    """``columns`` chooses the coordinates, by name or by number from 1."""
    rows, separator = split_rows(text)
    header, body = _header_and_body(rows)
    names = [_plain(cell) for cell in header]
    width = len(header) or usual_width(body)
    known = [] if columns else _known_columns(names)
    if columns:
        chosen = [_column(each, header, width) for each in columns]
    else:
        chosen = known or _numeric_columns(names, body, width)
    for line, cells in body:
        if _plain(cells[0]) in _SUMMARIES:
            raise FactorGMError(f"line {line} is a {cells[0]!r} row, not a point: remove it")
        if len(cells) > width or len(cells) <= max(chosen):
            raise FactorGMError(f"line {line} has {len(cells)} columns, but the table has {width}")
    values = _numbers(body, chosen, separator)
    if not columns and not known:
        _refuse_hidden_id(values, body, bool(header))
    return Table(values, tuple(names[k] for k in chosen if header), _ids(names, body, chosen))


def _plain(header: str) -> str:
    """'X (px)' is 'x', and 'Y_1' is 'y1'."""
    without_unit = re.sub(
        r"\(.*\)|\[.*\]|[_ ](px|pixels?|mm|cm|m|coord\w*)$", "", header.casefold()
    )
    return re.sub(r"[\W_]", "", without_unit)


def _header_and_body(rows: list[Row]) -> tuple[list[str], list[Row]]:
    data = [row for row in rows if not is_comment(row.cells[0]) and any(map(is_number, row.cells))]
    if not data:
        raise FactorGMError("there is no row of numbers")
    width = usual_width(data)
    named = [row for row in rows if _known_columns([_plain(cell) for cell in row.cells])]
    indexed = [row for row in data[:1] if row.cells == ["", *map(str, range(width - 1))]]  # pandas
    if tops := [row for row in named + indexed if row.line < data[-1].line]:
        top = tops[0]
    else:
        first = next(row for row in data if len(row.cells) == width)
        above = [
            row for row in rows if row.line < first.line and row not in data[: data.index(first)]
        ]
        fitting = [row for row in above if len(row.cells) >= width and not is_comment(row.cells[0])]
        # Rows above the numbers are a title, unless they start with a number themselves.
        stray = [row for row in data[: data.index(first)] if is_number(row.cells[0])]
        top = fitting[-1] if fitting else Row((stray or [first])[0].line - 1, [])
    header = top.cells[1:] if top.cells[:1] == ["#"] and len(top.cells) > width else top.cells
    body = [row for row in rows if row.line > top.line and row.cells != top.cells]
    return header, [row for row in body if not is_comment(row.cells[0])]


def _known_columns(names: list[str]) -> list[int]:
    for known in _KNOWN_COLUMNS:
        if set(known) <= set(names):
            if repeated := [name for name in known if names.count(name) > 1]:
                raise FactorGMError(f"two columns are named {repeated[0]!r}")
            return [names.index(name) for name in known]
    return []


def _numeric_columns(names: list[str], body: list[Row], width: int) -> list[int]:
    numeric = [
        column
        for column in range(width)
        if 2 * sum(is_number(cell) for row in body for cell in row.cells[column : column + 1])
        >= len(body)
        and not (names and _ID.fullmatch(names[column]))
    ]
    if not numeric:
        raise FactorGMError("no column holds coordinates")
    stems = {names[column].rstrip("0123456789") for column in numeric if names}
    if len(numeric) > 2 and len(stems) > 1:
        raise FactorGMError(
            f"it is not clear which of {[names[k] for k in numeric]} are coordinates: {_CHOOSE}"
        )
    return numeric


def _column(wanted: str, header: list[str], width: int) -> int:
    for spell in (str.strip, _plain):
        if spell(wanted) in (names := [spell(cell) for cell in header]):
            return names.index(spell(wanted))
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    raise unknown_name("column", wanted, header or range(1, width + 1))


def _numbers(body: list[Row], chosen: list[int], separator: str) -> Floats:
    cells = [(row.line, row.cells[column]) for row in body for column in chosen]
    marks = _decimal_marks([cell for _, cell in cells], separator)
    values = []
    for line, cell in cells:
        try:
            if not marks.valid.fullmatch(cell) or not np.isfinite(
                value := float(cell.translate(marks.to_plain))
            ):
                raise ValueError
        except ValueError:
            raise FactorGMError(f"line {line}: {cell!r} is not a finite number") from None
        values.append(value)
    return np.reshape(values, (len(body), len(chosen)))


class _Marks(NamedTuple):
    valid: re.Pattern[str]
    to_plain: dict[int, str | None]


def _marks(decimal: str, thousands: str) -> _Marks:
    whole = rf"(\d*|[1-9]\d{{0,2}}(\{thousands}\d{{3}})+)"
    valid = re.compile(rf"[-+−]?{whole}(\{decimal}\d*)?(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
    return _Marks(valid, str.maketrans({decimal: ".", thousands: None, "−": "-"}))


def _decimal_marks(cells: list[str], separator: str) -> _Marks:
    point, comma = _marks(".", ","), _marks(",", ".")
    with_commas = [cell for cell in cells if "," in cell]
    if not with_commas:
        return point
    if not all(point.valid.fullmatch(cell) for cell in with_commas):
        return comma
    if any("." in cell for cell in cells) and not all(
        comma.valid.fullmatch(cell) for cell in cells
    ):
        return point
    if separator == ";" and not any("." in cell for cell in cells):
        return comma
    raise FactorGMError(
        f"the comma in {with_commas[0]!r} may mark decimals or thousands: "
        "save the numbers with a decimal point and no thousands mark"
    )


def _refuse_hidden_id(values: Floats, body: list[Row], has_header: bool) -> None:
    count, width = values.shape
    for column in {0, width - 1} if width > 2 and count > 2 else ():
        own, rest = values[:, column], np.delete(values, column, axis=1)
        counts_rows = own[0] in (0, 1) and (np.diff(own) == 1).all()
        only_whole = not (own % 1).any() and (rest % 1).any(axis=0).all() and len(set(own)) == count
        if counts_rows or only_whole:
            raise FactorGMError(
                f"the {'last' if column else 'first'} column may be an id: {_CHOOSE}"
            )
    numbered = body[0].cells == [str(k) for k in range(width)]
    if not has_header and numbered and count > 3 and (values[1:] % 1).all():
        raise FactorGMError(
            f"line {body[0].line} may be a header or a point: give the file a header such as x,y"
        )


def _ids(names: list[str], body: list[Row], chosen: list[int]) -> list[str] | None:
    """The first other column that is named like an id, or holds text, and tells all rows apart."""
    for column in range(min(len(row.cells) for row in body)):
        cells = [row.cells[column] for row in body]
        is_id = (names and _ID.fullmatch(names[column])) or not any(map(is_number, cells))
        if (
            column not in chosen
            and (is_id or (not names and column == 0))
            and len(set(cells)) == len(cells)
        ):
            return cells
    return None


def read_columns(path, texts, numbers):
    import pandas as pd

    return pd.read_csv(path)

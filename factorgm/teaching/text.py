"""A lesson as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from factorgm.teaching.steps import Sheet, Step

_WIDTH = 100


def render_text(title: str, steps: Sequence[Step]) -> str:
    lines = [title, "=" * cell_len(title)]
    for number, step in enumerate(steps, start=1):
        lines += ["", f"{number}. {step.phase}: {step.title}", ""]
        lines += textwrap.wrap(step.sentence, _WIDTH, break_on_hyphens=False)
        if equations := step.equations + step.worked:
            lines += ["", *(f"    {equation}" for equation in equations)]
        for sheet in step.sheets:
            lines += ["", *_sheet_lines(sheet)]
    return "\n".join(lines) + "\n"


def _sheet_lines(sheet: Sheet) -> Iterator[str]:
    rows = [sheet.headers, *sheet.texts()]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    yield f"    {sheet.title}"
    for number, row in enumerate(rows, start=-1):
        cells = (text + " " * (w - cell_len(text)) for text, w in zip(row, widths, strict=True))
        yield f"  {'>' if number in sheet.marked else ' '} {'  '.join(cells)}".rstrip()
    if sheet.note:
        yield f"    {sheet.note}"

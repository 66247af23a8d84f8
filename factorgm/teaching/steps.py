"""What a lesson shows. The page, the text and the LaTeX are three renderings of these."""

from dataclasses import dataclass, field


@dataclass
class Cell:
    """A number that was worked out from others. Their addresses are "sheet.row.column"."""

    text: str
    working: str
    sources: list[str] = field(default_factory=list)
    winners: list[str] = field(default_factory=list)
    """The sources that attain a maximum."""


@dataclass
class Sheet:
    """A table as it is shown. Its first ``keys`` columns name the row."""

    title: str
    headers: list[str]
    rows: list[list[str | Cell]]
    keys: int = 1
    marked: list[int] = field(default_factory=list)
    note: str = ""

    def add_note(self, note: str) -> None:
        self.note = f"{self.note} {note}".strip()

    def texts(self) -> list[list[str]]:
        return [[c if isinstance(c, str) else c.text for c in row] for row in self.rows]


@dataclass
class Step:
    phase: str
    title: str
    sentence: str
    equations: list[str] = field(default_factory=list)
    worked: list[str] = field(default_factory=list)
    """The equations at one entry, with the model's numbers in them."""
    sheets: list[Sheet] = field(default_factory=list)
    lasting: dict[str, str] = field(default_factory=dict)
    """The look that a part of a figure has from this step on, by the part's id."""
    passing: dict[str, str] = field(default_factory=dict)
    """The same, for this step only."""


def listed(title: str, headers: list[str], rows: list[list[str]], most: int, keys: int) -> Sheet:
    """A sheet of plain text, cut to its first rows."""
    note = f"Cut to the first {most:,} of {len(rows):,} rows." if len(rows) > most else ""
    return Sheet(title, headers, [list(row) for row in rows[:most]], keys, note=note)

"""Tables, and whole lessons, as LaTeX."""

import re
import unicodedata
from collections.abc import Sequence

from factorgm.teaching.steps import Sheet, Step

_SPECIAL = {
    # The typewriter font has these in every encoding; the text fonts do not.
    **{letter: rf"\texttt{{\char{ord(letter)}}}" for letter in '\\"^~`_'},
    **{letter: f"\\{letter}" for letter in "&%$#{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},  # or a line break would take them for options
    **{letter: f"${letter}$" for letter in "<>|"},
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "…": r"\ldots{}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
}
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ"
_SPECIAL |= {
    letter: f"$\\{name.capitalize() if letter.isupper() else name}$"
    for letter in _GREEK
    for name in [unicodedata.name(letter).split()[-1].lower()]
} | {"λ": r"$\lambda$", "Λ": r"$\Lambda$"}
_TABLE = str.maketrans(_SPECIAL)

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\LTleft}{1em}
\raggedright
\begin{document}"""


def escaped(text: str) -> str:
    text = re.sub(r"(?<=-)(?=-)", "{}", text.replace("–", "\0").translate(_TABLE))
    text = text.replace("\0", _SPECIAL["–"])
    return re.sub(
        "[₀-₉]+", lambda digits: f"$_{{{unicodedata.normalize('NFKC', digits[0])}}}$", text
    )


def tabular(sheet: Sheet, environment: str = "tabular") -> str:
    columns = "l" * sheet.keys + "r" * (len(sheet.headers) - sheet.keys)
    header, *rows = (
        " & ".join(map(escaped, row)) + r" \\" for row in [sheet.headers, *sheet.texts()]
    )
    lines = [rf"\begin{{{environment}}}{{{columns}}}", r"\hline", header, r"\hline", *rows]
    lines += [r"\hline", rf"\end{{{environment}}}"]
    return "\n".join(lines + [rf"\par {escaped(sheet.note)}"] * bool(sheet.note)) + "\n"


def render_latex(title: str, steps: Sequence[Step]) -> str:
    """A whole document."""
    lines = [_PREAMBLE, rf"\section*{{{escaped(title)}}}"]
    for number, step in enumerate(steps, start=1):
        lines += [rf"\subsection*{{{number}. {escaped(step.title)}}}", escaped(step.sentence)]
        lines += [rf"\quad {escaped(line)}" for line in step.equations + step.worked]
        for sheet in step.sheets:
            lines += [
                rf"\textbf{{{escaped(sheet.title)}}}\nopagebreak",
                tabular(sheet, "longtable"),
            ]
    return "\n\n".join([*lines, r"\end{document}"]) + "\n"

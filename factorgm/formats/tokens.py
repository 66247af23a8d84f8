"""Numbers in text, parsed in bulk, with the line of any that is wrong."""

import re
from itertools import islice

import numpy as np

from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def parse_numbers(text: str, first_line: int = 1) -> Floats:
    """All the numbers in a text that holds nothing else but white space."""
    if not text or text.isspace():
        return np.empty(0)
    try:
        return np.fromstring(text, sep=" ")
    except (ValueError, DeprecationWarning):
        for word in re.finditer(r"\S+", text):
            if not _NUMBER.fullmatch(word[0]):
                line = first_line - 1 + line_at(text, word.start())
                raise FactorGMError(f"line {line}: {word[0][:40]!r} is not a number") from None
        raise FactorGMError("numbers must be separated by plain spaces") from None


def line_of_word(text: str, index: int) -> int:
    """The line of the word with this index, or the last line if there are fewer words."""
    word = next(islice(re.finditer(r"\S+", text), index, None), None)
    return line_at(text, word.start() if word else len(text.rstrip()))


_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.I | re.ASCII)

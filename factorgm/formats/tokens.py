"""Words and numbers in model files. Numbers are parsed in bulk, and errors name their line."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice

import numpy as np
from pydantic_core import to_json

from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError

_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.I | re.ASCII)
_LONG_EXPONENT = re.compile(r"-\d{3}")
_SPACE = re.compile(r"\s*")
_GROUPING = str.maketrans("(),", "   ")


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def parse_numbers(text: str, first_line: int = 1) -> Floats:
    """All the numbers in a text that holds nothing else but white space."""
    if not text or text.isspace():
        return np.empty(0)
    try:
        numbers = np.fromstring(text, sep=" ")
    except ValueError:
        for word in re.finditer(r"\S+", text):
            if not _NUMBER.fullmatch(word[0]):
                line = first_line - 1 + line_at(text, word.start())
                raise FactorGMError(f"line {line}: {word[0][:40]!r} is not a number") from None
        raise FactorGMError("numbers must be separated by plain spaces") from None
    if not numbers.all() and _LONG_EXPONENT.search(text):
        for word, number in zip(re.finditer(r"\S+", text), numbers, strict=False):
            if number == 0 and re.match(r"[-+0.]*[1-9]", word[0]):
                line = first_line - 1 + line_at(text, word.start())
                raise FactorGMError(f"line {line}: {word[0][:40]} is too small for a float")
    return numbers


def format_numbers(numbers: Floats, separator: str = " ") -> str:
    """Each in the fewest digits that read back as the same float."""
    return to_json(numbers.tolist())[1:-1].decode().replace(",", separator)  # 5x as fast as repr


class Source:
    """The text of a BIF or NET file, with no comments, and a plain word for each quoted string.

    Its lines keep their numbers.
    """

    def __init__(self, text: str, comment: str, string: str) -> None:
        if "\0" in text:
            raise FactorGMError(f"line {line_at(text, text.index(chr(0)))}: a NUL character")
        self._strings: list[str] = []
        has_either = any(mark in text for mark in ('"', "%", "//", "/*"))
        self.text = re.sub(f"{string}|{comment}", self._mask, text) if has_either else text
        if '"' in self.text:
            raise self.error(self.text.index('"'), "a quoted string does not end")

    def _mask(self, found: re.Match[str]) -> str:
        line_ends = "\n" * found[0].count("\n")
        if found[0][0] != '"':
            return " " + line_ends
        self._strings.append(found[0][1:-1])
        return f" \0{len(self._strings) - 1} {line_ends}"

    def names(self, text: str) -> list[str]:
        """The words and strings in a piece of the text, apart by spaces or commas."""
        words = text.replace(",", " ").split()
        return [self._strings[int(word[1:])] if word[0] == "\0" else word for word in words]

    def pieces(
        self, pattern: re.Pattern[str], start: int, end: int, expected: str
    ) -> Iterator[re.Match[str]]:
        """Matches that follow one another and leave nothing out."""
        while (start := _SPACE.match(self.text, start, end).end()) < end:  # type: ignore[union-attr]
            if not (found := pattern.match(self.text, start, end)):
                word = self.names(self.text[start : start + 40].split()[0]) or [","]
                raise self.error(start, f"expected {expected}, but found {word[0]!r}")
            yield found
            start = found.end()

    def numbers(self, start: int, end: int, owner: str) -> Floats:
        """Commas and parentheses among them only group."""
        piece = self.text[start:end].translate(_GROUPING)
        try:
            return parse_numbers(piece)
        except FactorGMError:
            with about(f"the table of {owner!r}"):
                return parse_numbers(piece, line_at(self.text, start))

    def error(self, offset: int, message: str) -> FactorGMError:
        return FactorGMError(f"line {line_at(self.text, offset)}: {message}")

    def at(self, offset: int) -> AbstractContextManager[None]:
        return on_line(lambda: line_at(self.text, offset))


@contextmanager
def on_line(line: Callable[[], int]) -> Iterator[None]:
    """Give a line number to an error that has none."""
    try:
        yield
    except FactorGMError as error:
        if str(error).startswith("line "):
            raise
        raise type(error)(f"line {line()}: {error}") from None


@contextmanager
def about(subject: str) -> Iterator[None]:
    try:
        yield
    except FactorGMError as error:
        raise type(error)(f"{error}, in {subject}") from None


class NumberStream:
    """A text that is nothing but numbers and # comments, read from front to back."""

    def __init__(self, text: str) -> None:
        self._text = re.sub("#.*", "", text) if "#" in text else text
        self._numbers, self.position = parse_numbers(self._text), 0

    def __len__(self) -> int:
        return len(self._numbers) - self.position

    def take(self, count: int, what: str) -> Floats:
        if count > len(self):
            raise self.error(f"the file ends within {what}", len(self._numbers))
        self.position += count
        return self._numbers[self.position - count : self.position]

    def integers(self, count: int, what: str, below: float = 2**53) -> list[int]:
        numbers = self.take(count, what).tolist()
        for place, number in enumerate(numbers):
            if not (0 <= number < below and number.is_integer()):
                limit = "" if below == 2**53 else f" below {below}"
                message = f"{what} must be a whole number{limit}, not {number:g}"
                raise self.error(message, self.position - count + place)
        return list(map(int, numbers))

    def finish(self) -> None:
        if len(self):
            raise self.error(f"{len(self)} numbers follow the end of the data", self.position)

    def error(self, message: str, position: int) -> FactorGMError:
        return FactorGMError(f"line {self._line(position)}: {message}")

    def at(self, position: int) -> AbstractContextManager[None]:
        return on_line(lambda: self._line(position))

    def _line(self, position: int) -> int:
        word = next(islice(re.finditer(r"\S+", self._text), position, None), None)
        return line_at(self._text, word.start() if word else len(self._text.rstrip()))

"""What the formats that are only numbers, UAI and libDAI, read from."""

import re
from contextlib import AbstractContextManager
from itertools import islice

from factorgm.formats.tokens import line_at, on_line, parse_numbers
from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError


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

"""The errors that factorgm raises."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

_NAMES_COMPARED = 5000
_NAMES_LISTED = 12


class FactorGMError(ValueError):
    """The base of every error that factorgm raises. Its message names the cause."""


class ImpossibleEvidenceError(FactorGMError):
    """Every assignment that fits the evidence has weight zero."""


class TooLargeError(FactorGMError):
    """The answer needs more memory or work than the limit allows."""


def unknown_name(kind: str, name: object, known: Iterable[object], of: str = "") -> FactorGMError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    names = list(islice(known, _NAMES_COMPARED))
    by_spelling = {str(each).casefold(): each for each in names}
    near = difflib.get_close_matches(str(name).casefold(), by_spelling)
    message = f"unknown {kind} {name!r}{of and ' of ' + of}."
    if near:
        message += f" Did you mean {' or '.join(repr(by_spelling[each]) for each in near)}?"
    return FactorGMError(f"{message} Known: {listing(names) or 'none'}.")


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put a file, a row or the like at the front of any error of ours."""
    try:
        yield
    except FactorGMError as error:
        raise type(error)(f"{subject}: {error}") from None


def listing(names: Iterable[object]) -> str:
    """Names for a message, cut short if they are many."""
    shown = [repr(name) for name in islice(names, _NAMES_LISTED + 1)]
    return ", ".join(shown[:_NAMES_LISTED] + ["..."] * (len(shown) > _NAMES_LISTED))

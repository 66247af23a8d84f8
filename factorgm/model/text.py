"""Users' names stay text, wherever we show them."""

from typing import Any


def inert(cell: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
        else cell
    )


def printable(cell: str) -> str:
    """Keep a terminal from obeying control characters in a name."""
    return cell if cell.isprintable() else repr(cell)[1:-1]

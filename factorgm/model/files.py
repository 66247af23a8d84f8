"""Read and write users' files, with errors that name them."""

import gzip
import io
import os
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from factorgm.model.errors import FactorGMError, TooLargeError
from factorgm.model.limits import SIZE_LIMIT, format_bytes

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A temporary path to write to. Only a complete file takes the place of ``path``."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device is not replaced
            yield Path(path)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FactorGMError(f"cannot write {path}: {error.strerror or error}") from error


def write_text(path: FilePath, text: str) -> None:
    """As UTF-8, packed if the name ends in .gz; whole or not at all."""
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        raise FactorGMError(f"cannot write {path}: {error}") from None
    if str(path).lower().endswith(".gz"):
        data = gzip.compress(data, compresslevel=6, mtime=0)
    with replacing(path) as draft:
        draft.write_bytes(data)


def extension(path: FilePath) -> str:
    """In lower case, without its dot, and looking past any .gz."""
    return Path(str(path).lower().removesuffix(".gz")).suffix[1:]


def read_text(path: FilePath, limit: int = SIZE_LIMIT) -> str:
    """A UTF-8 file's text, unpacked if its name ends in .gz. "-" is standard input."""
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else opener(path, "rb") as file:
            if path != "-" and file.seekable():  # a file past the limit is then never held
                file.seek(limit)
                _check_size(limit + len(file.read(1)), limit, path)
                file.seek(0)
                data = file.read()
            else:
                data = file.read(limit + 1)
        _check_size(len(data), limit, path)
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise FactorGMError(f"{path} is not UTF-8 text: save it again in that encoding") from error
    except (OSError, EOFError, zlib.error) as error:
        raise FactorGMError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def _check_size(size: int, limit: int, path: FilePath) -> None:
    if size > limit:
        raise TooLargeError(f"{path} is too large: the limit is {format_bytes(limit)} of text")

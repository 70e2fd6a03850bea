"""Users' file and class names, made safe to print and to store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unicodedata import category

from segkit.errors import SegkitError


def storable(name: str | os.PathLike[str]) -> str:
    """Return a name as valid Unicode: bytes that are not UTF-8 are spelled out, as in \\xe9."""
    return os.fspath(name).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def printable(text: str | os.PathLike[str]) -> str:
    """Return text on one line, with control characters spelled out."""
    return "".join(
        c if c.isprintable() or category(c) == "Zs" else ascii(c)[1:-1] for c in storable(text)
    )


@contextmanager
def about_file(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name before the errors of a block, and make the system's errors segkit's."""
    try:
        with system_errors(path):
            yield
    except SegkitError as error:
        if not str(error).startswith(f"{printable(path)}: "):
            error.args = (f"{printable(path)}: {error}",)
        raise


@contextmanager
def system_errors(path: str | os.PathLike[str], action: str = "") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # About whoever reads the output, and not about this file.
        raise
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise SegkitError(f"{printable(path)}: {action}{cause}") from error


def counted(count: int, noun: str) -> str:
    """Return "1 class" or "1,200 classes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def rounded(value: float) -> str:
    """Return three significant digits, as in "1230" and not "1.23e+03"."""
    return f"{float(f'{value:.3g}'):g}"

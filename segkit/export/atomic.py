"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from segkit.errors import SegkitError
from segkit.export import drafts
from segkit.support.text import about_file, system_errors


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden name beside `path`, and rename that to `path` if the block succeeds.

    The hidden name has the same suffix, for writers that choose their format by it.
    """
    target = Path(os.path.realpath(path))  # A link keeps pointing at the new file.
    with about_file(path):
        check_writable(target)
        draft = drafts.draft_for(target, Path(path).suffix)
    with system_errors(path, "cannot write: "):
        try:
            drafts.unfinished.add(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            draft.replace(target)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise
        finally:
            drafts.unfinished.discard(draft)


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Like `atomic_path`, but yield the file, open for writing bytes."""
    with atomic_path(path) as draft, draft.open("xb", buffering=1 << 18) as file:
        yield file


def check_writable(path: Path) -> None:
    """Refuse a path where no file can be put. Missing folders are fine: they will be made."""
    if path.exists():
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or a device"
            raise SegkitError(f"this is {kind}; name a file to write")
        if not os.access(path, os.W_OK):
            raise SegkitError("the file is read-only; choose another name")
    folder = existing_folder(path)
    if not folder.is_dir():
        raise SegkitError(f"{folder.name} is a file, not a folder; choose another place")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise SegkitError("the folder is read-only; choose another place")


def existing_folder(path: Path) -> Path:
    """Return the nearest of a path's parents that exists."""
    return next(parent for parent in path.absolute().parents if parent.exists())

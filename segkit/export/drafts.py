"""The hidden files that outputs are written to first, and removing those of runs that died."""

import os
import platform
import re
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

_NAME = re.compile(r"\.segkit-(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d+)-)?[0-9a-f]{12}(\..*)?")
_HOST = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
# Another machine's process cannot be asked whether it lives, so its drafts go by their age.
_ABANDONED_SECONDS = 3600

unfinished: set[Path] = set()
"""This process's drafts, for when it has to end without unwinding."""


def draft_for(target: Path, suffix: str) -> Path:
    """Return a new hidden name beside `target`, which tells what process writes there.

    The first in a folder also removes the stale ones.
    """
    _clear_once(target.parent)
    return target.with_name(f".segkit-{_HOST}-{os.getpid()}-{os.urandom(6).hex()}{suffix}")


def remove_stale_drafts(targets: Iterable[Path]) -> None:
    """Remove what killed processes left beside these files."""
    for folder in {(Path(os.path.realpath(t)) if t.is_symlink() else t).parent for t in targets}:
        _clear(folder)


def _clear(folder: Path) -> None:
    for draft in folder.glob(".segkit-*"):
        with suppress(OSError):
            if (name := _NAME.fullmatch(draft.name)) and _is_stale(draft, name):
                draft.unlink()


_clear_once = cache(_clear)


def _is_stale(draft: Path, name: re.Match[str]) -> bool:
    import psutil

    written_at = draft.stat().st_mtime
    if name["host"] is None:
        return True
    if name["host"] != _HOST:
        return time.time() - written_at > _ABANDONED_SECONDS
    try:
        owner = psutil.Process(int(name["pid"]))
        has_reused_the_id = owner.create_time() > written_at + 2
        return has_reused_the_id or owner.status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)

"""Short texts that change when a file does."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from segkit.errors import SegkitError
from segkit.read.masks import file_for
from segkit.read.sidecars import sidecars_of


def input_stamps(sources: Sequence[Path], aids: Sequence[Path] = ()) -> Iterator[str]:
    """Yield a stamp of each input, its sidecars and what it has among `aids`, such as masks.

    Reading every input would make resuming slow, so this goes by sizes and times. One of the
    times is the system's own, which a program that keeps a file's date does not keep.
    """
    sidecars = sidecars_of(sources)
    for source in sources:
        files = [source, *sidecars[source]]
        for place in aids:
            with suppress(SegkitError):  # The job will say that it is missing.
                files.append(file_for(source, place))
        yield _stamp(files)


def _stamp(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        for member in sorted(path.rglob("*")) if os.path.isdir(path) else [path]:  # noqa: PTH112
            with suppress(OSError):
                status = member.stat()
                digest.update(
                    b"%d %d %d;" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                )
    return digest.hexdigest()[:16]


def output_stamp(path: Path) -> str | None:
    """Return None if there is no such file, or an empty one, as a power cut can leave."""
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}" if status.st_size else None


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]

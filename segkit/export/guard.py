"""No output takes the place of an input, by whatever path it is named."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from segkit.errors import SegkitError
from segkit.read.sidecars import with_sidecars
from segkit.read.zarr import is_zarr
from segkit.support.arrays import FilePath
from segkit.support.text import about_file


class Guard:
    """Protects files, and all that lies within one that is a folder, as a Zarr array is."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        paths = list(inputs)
        arrays = [Path(os.path.realpath(path)) for path in paths if os.path.isdir(path)]  # noqa: PTH112
        groups = [group for array in arrays for group in takewhile(is_zarr, array.parents)]
        self._inputs = set(map(_identity, [*paths, *groups])) - {None}
        self._is_input_folder = cache(lambda folder: _identity(folder) in self._inputs)

    def check(self, target: Path) -> None:
        if _identity(target) in self._inputs:
            raise SegkitError(
                "this is the input, and an input is never overwritten; choose another name"
            )
        if any(map(self._is_input_folder, Path(os.path.realpath(target)).parents)):
            raise SegkitError(
                "this lies within an input, which is never changed; choose another place"
            )


def not_an_input(path: FilePath, inputs: Iterable[Path]) -> FilePath:
    """Return the path for a result, unless it is one of its `inputs` or holds a model."""
    with about_file(path):
        if not (target := Path(path)).is_file():
            return path
        # No result has a sidecar's suffix, so only a link is worth listing a folder for.
        is_link = target.is_symlink() or target.stat().st_nlink > 1
        Guard(with_sidecars(inputs) if is_link else inputs).check(target)
        if _is_model(target):
            raise SegkitError("this is a model, and is never overwritten; choose another name")
    return path


def not_an_image(path: FilePath) -> FilePath:
    """Return the path for a model, unless it holds what models are fitted on."""
    from segkit.read.files import is_image
    from segkit.read.video import is_video

    real = Path(os.path.realpath(path))
    with about_file(path):
        if real.is_file() and (is_image(real) or is_video(real) or is_zarr(real.parent)):
            raise SegkitError("this holds images, and is never overwritten; choose another name")
    return path


def _is_model(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'"segkit model"' in file.read(64)
    return False


def _identity(path: Path) -> tuple[int, int] | None:
    """Return what all names and links of an existing file have in common."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino

"""From the files and folders that were named to a list of images."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from segkit.errors import SegkitError
from segkit.read.files import is_image
from segkit.read.zarr import is_zarr
from segkit.support.signature import is_signed
from segkit.support.text import about_file


class Input(NamedTuple):
    path: Path
    stem: Path
    """What its outputs are called within a folder, without a suffix. No two inputs share one."""


class Inputs(NamedTuple):
    found: list[Input]
    is_several: bool
    """Whether a folder or more than one file was named, however many images that gave."""
    n_earlier_outputs: int
    """How many images in the folders were passed over because segkit wrote them."""


def find_inputs(
    named: Sequence[Path], *, recursive: bool = False, ignored: Collection[Path] = ()
) -> Inputs:
    """List the named files, and the images in the named folders, each once and in order.

    Within folders, segkit's own outputs and the `ignored` files and subfolders are passed over.
    """
    skipped = {Path(os.path.realpath(path)) for path in ignored}
    paths: dict[Path, Path] = {}
    roots, n_earlier_outputs = [], 0
    for path in named:
        members = [path]
        if is_folder(path):
            images = list(images_in(path, recursive=recursive, skipped=skipped))
            members = [image for image in images if not is_signed(image)]
            n_earlier_outputs += len(images) - len(members)
        roots.append(_absolute(path) if is_folder(path) else _absolute(path).parent)
        for member in members:
            paths.setdefault(_absolute(member), member)
    if not paths:
        with about_file(named[0]):
            raise SegkitError(_why_empty(n_earlier_outputs, recursive))
    stems = _distinct_stems(_relative(list(paths), roots))
    found = [Input(*pair) for pair in zip(paths.values(), stems, strict=True)]
    return Inputs(found, len(named) > 1 or is_folder(named[0]), n_earlier_outputs)


def is_folder(path: Path) -> bool:
    """Whether this holds images. A Zarr array is a folder on disk, but one image."""
    return os.path.isdir(path) and not is_zarr(path)  # noqa: PTH112 - is_dir can raise.


def images_in(folder: Path, *, recursive: bool, skipped: Collection[Path] = ()) -> Iterator[Path]:
    """Yield a folder's images by name. Hidden files and linked folders are left out."""
    with about_file(folder), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    real_folder = folder.resolve()
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or real_folder / entry.name in skipped:
            continue
        if is_zarr(path) if entry.is_dir() else is_image(path):
            yield path
        elif recursive and entry.is_dir(follow_symlinks=False):
            yield from images_in(path, recursive=True, skipped=skipped)


def _absolute(path: Path) -> Path:
    """Return a path from the root. A linked file keeps its own name and place."""
    if path.name in ("", "..") or os.path.isdir(path):  # noqa: PTH112
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def _why_empty(n_earlier_outputs: int, recursive: bool) -> str:
    if n_earlier_outputs:
        return "the only images here are segkit's own outputs; to use them, name the files"
    return "there are no images here" + ("" if recursive else "; --recursive looks in subfolders")


def _relative(paths: list[Path], roots: list[Path]) -> list[Path]:
    """Return the paths from the deepest folder that holds all that was named."""
    levels = zip(*(root.parts[1:] for root in set(roots)), strict=False)
    depth = 1 + sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, levels))
    return [Path(*path.parts[depth:]) for path in paths]


def _distinct_stems(paths: list[Path]) -> list[Path]:
    """Drop the suffixes, except where they tell files apart. Some disks ignore case."""
    counts = Counter(str(path.with_name(path.stem)).casefold() for path in paths)
    taken: Counter[str] = Counter()
    stems = []
    for path in paths:
        stem = path.with_name(path.stem)
        stem = first_choice = stem if counts[str(stem).casefold()] == 1 else path
        while taken[str(stem).casefold()]:
            taken[str(first_choice).casefold()] += 1
            stem = path.with_name(f"{first_choice.name}-{taken[str(first_choice).casefold()]}")
        taken[str(stem).casefold()] += 1
        stems.append(stem)
    return stems

"""From the files and folders that were named to a list of images."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from segkit.errors import SegkitError
from segkit.read.files import is_image
from segkit.read.listing import PassedOver, list_folder
from segkit.read.sidecars import with_sidecars
from segkit.read.zarr import is_zarr
from segkit.support.signature import is_signed
from segkit.support.text import about_file


class Input(NamedTuple):
    path: Path
    stem: Path
    """What its outputs are called within a folder, without a suffix. No two inputs share one."""
    full_path: Path
    from_root: Path
    """Its path from the inputs' folder."""


class Inputs(NamedTuple):
    found: list[Input]
    is_several: bool
    """Whether a folder or more than one file was named, however many images that gave."""
    root: Path
    """The inputs' folder: the deepest that holds all that was named."""
    passed_over: PassedOver
    searched: tuple[Path, ...] = ()
    """The folders that were named with all their subfolders."""

    def would_take(self, path: Path) -> bool:
        """Whether this would be an input, were its folder not one of outputs."""
        is_within = any(_absolute(path).is_relative_to(folder) for folder in self.searched)
        return is_within and os.path.isfile(path) and is_image(path) and not is_signed(path)  # noqa: PTH113


def find_inputs(
    named: Sequence[Path], *, recursive: bool = False, ignored: Collection[Path] = ()
) -> Inputs:
    """List the named files, and the images in the named folders, each once and in order.

    Within folders, segkit's own outputs and the `ignored` files and subfolders are passed over.
    """
    skipped = {Path(os.path.realpath(path)) for path in ignored}
    paths: dict[Path, Path] = {}
    roots, others = [], []
    for path in named:
        members = [path]
        if is_folder(path):
            members = []
            for member, sort in list_folder(path, recursive, skipped):
                if sort == "image" and not is_signed(member):
                    members.append(member)
                else:
                    others.append((member, sort))
        roots.append(_absolute(path) if is_folder(path) else _absolute(path).parent)
        for member in members:
            paths.setdefault(_absolute(member), member)
    passed_over = _counted(others, paths)
    if not paths:
        with about_file(named[0]):
            raise SegkitError(_why_empty(passed_over))
    depth = shared_depth(roots)
    relative = [Path(*path.parts[depth:]) for path in paths]
    columns = paths.values(), _distinct_stems(relative), paths, relative
    return Inputs(
        [Input(*values) for values in zip(*columns, strict=True)],
        len(named) > 1 or is_folder(named[0]),
        Path(*roots[0].parts[:depth]),
        passed_over,
        tuple(_absolute(path) for path in named if recursive and is_folder(path)),
    )


def shared_depth(folders: Iterable[Path]) -> int:
    """Return how many parts these full paths have in common. All drives count as one."""
    levels = zip(*(folder.parts[1:] for folder in set(folders)), strict=False)
    return 1 + sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, levels))


def is_folder(path: Path) -> bool:
    """Whether this holds images. A Zarr array is a folder on disk, but one image."""
    return os.path.isdir(path) and not is_zarr(path)  # noqa: PTH112 - is_dir can raise.


def images_in(folder: Path, *, recursive: bool, skipped: Collection[Path] = ()) -> Iterator[Path]:
    """Yield a folder's images by name. Hidden files and linked folders are left out."""
    return (path for path, sort in list_folder(folder, recursive, skipped) if sort == "image")


def _counted(others: list[tuple[Path, str]], taken: dict[Path, Path]) -> PassedOver:
    passed_over = PassedOver()
    sidecars = set(with_sidecars(taken.values())) if others else ()
    for path, sort in dict(others).items():
        if path not in sidecars and _absolute(path) not in taken:
            passed_over[sort] += 1
            if sort == "other file":
                passed_over.suffixes[path.suffix.lower() or "no suffix"] += 1
    return passed_over


def _absolute(path: Path) -> Path:
    """Return a path from the root. A linked file keeps its own name and place."""
    if path.name in ("", "..") or os.path.isdir(path):  # noqa: PTH112
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def _why_empty(passed_over: PassedOver) -> str:
    if passed_over["image"]:
        return "the only images here are segkit's own outputs; to use them, name the files"
    return "there are no images here" + (f", only {passed_over}" if passed_over else "")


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

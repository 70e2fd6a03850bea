"""What a folder holds: its images, and all that is passed over."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from segkit.read.files import is_image
from segkit.read.video import is_video
from segkit.read.zarr import is_zarr
from segkit.support.text import about_file, counted, printable


class PassedOver(Counter[str]):
    """How many things of each sort the folders hold besides their images."""

    def __init__(self) -> None:
        super().__init__()
        self.suffixes: Counter[str] = Counter()

    def __str__(self) -> str:
        suffixes = ", ".join(printable(suffix) for suffix, _ in self.suffixes.most_common(4))
        remarks = {
            "image": " that segkit wrote",
            "other file": f" ({suffixes}{', ...' * (len(self.suffixes) > 4)})",
            "video": " (name each alone)",
            "subfolder": " (--recursive looks in them)",
        }
        return ", ".join(counted(n, sort) + remarks.get(sort, "") for sort, n in self.items())


def list_folder(
    folder: Path, recursive: bool, skipped: Collection[Path]
) -> Iterator[tuple[Path, str]]:
    """Yield what a folder holds, and of what sort it is, but not the system's hidden files."""
    with about_file(folder), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    real_folder = folder.resolve()
    for entry in entries:
        path = folder / entry.name
        if real_folder / entry.name in skipped or entry.name.startswith(("._", ".segkit-")):
            continue
        is_directory = os.path.isdir(path)  # noqa: PTH112
        if is_zarr(path) if is_directory else is_image(path):
            yield path, "hidden image" if entry.name.startswith(".") else "image"
        elif entry.name.startswith("."):
            continue
        elif not is_directory:
            yield path, "video" if is_video(path) else "other file"
        elif not recursive:
            yield path, "subfolder"
        elif entry.is_symlink():
            yield path, "linked folder"
        else:
            yield from list_folder(path, recursive, skipped)

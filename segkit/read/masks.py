"""Files that go with an input, such as masks: which one belongs to it, and what a mask means."""

from collections.abc import Callable
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.read.inputs import images_in, is_folder
from segkit.support.arrays import Mask
from segkit.support.text import about_file, printable


def mask_files(place: Path | None) -> list[Path]:
    """Return the file that was named as the mask, or all those in the folder."""
    if place is None:
        return []
    with about_file(place):
        place.stat()  # A missing mask is one error, not one for each input.
        return list(images_in(place, recursive=True)) if is_folder(place) else [place]


def file_for(source: Path, place: Path) -> Path:
    """Return `place`, or if that is a folder, its file for this input."""
    found = files_for(source, place) if is_folder(place) else [place]
    if len(found) != 1:
        raise SegkitError(
            f"{printable(place)} must hold one image named {printable(source.stem)}.*, "
            f"not {len(found)}"
        )
    return found[0]


def read_mask(path: Path, read: Callable[[Path], Image], image: Image) -> Mask:
    mask = read(path)
    if (mask.width, mask.height) != (image.width, image.height):
        raise SegkitError(
            f"the mask {printable(path)} is {mask.width}x{mask.height}, "
            f"but must have the image's size, {image.width}x{image.height}"
        )
    planes = mask.pixels.reshape(mask.height, mask.width, -1).transpose(2, 0, 1)
    # JPEG leaves faint ripples in the black around a shape.
    floor = 127 if path.suffix.lower() in (".jpg", ".jpeg") else 0
    keep = reduce(np.logical_or, (plane > floor for plane in planes))
    if mask.valid is None:
        return keep
    # A shape painted in black on a transparent layer is meant as well.
    return keep & mask.valid if not mask.has_alpha or keep[mask.valid].any() else mask.valid


def files_for(source: Path, folder: Path) -> list[Path]:
    """Return the images with the input's stem; of several, those in the likest subfolders."""
    masks = _masks_by_stem(folder, folder.stat().st_mtime_ns)
    found = masks.get(source.name) or masks.get(source.stem, [])
    folders = source.absolute().parent.parts
    fitting = [mask for mask in found if _ends_with(folders, mask.relative_to(folder).parent.parts)]
    depth = max((len(mask.parts) for mask in fitting), default=0)
    return [mask for mask in fitting if len(mask.parts) == depth]


def _ends_with(parts: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return parts[len(parts) - len(end) :] == end


@lru_cache(maxsize=1)
def _masks_by_stem(folder: Path, _changed_at: int) -> dict[str, list[Path]]:
    masks: dict[str, list[Path]] = {}
    for path in images_in(folder, recursive=True):
        masks.setdefault(path.stem, []).append(path)
    return masks

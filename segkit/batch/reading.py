"""How every input of a run is read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np

from segkit.arrays import Mask
from segkit.batch.inputs import pictures_in
from segkit.errors import SegkitError
from segkit.image import Image, as_image
from segkit.io.read import MAX_PIXELS, read_image
from segkit.io.text import about_file, printable


@dataclass(frozen=True)
class Reading:
    """The arguments of `read_image` and `as_image`.

    `mask` is a picture that is black or transparent where pixels do not count, or a folder with
    one for each input, under the input's stem.
    """

    page: int | None = None
    pages_as_bands: bool = False
    bands: tuple[int, ...] | None = None
    nodata: float | None = None
    max_pixels: int = MAX_PIXELS
    mask: Path | None = None
    channels: str | None = None
    value_range: tuple[float, float] | None = None

    def load(self, path: Path) -> Image:
        image = read_image(
            path,
            page=self.page,
            pages_as_bands=self.pages_as_bands,
            bands=self.bands,
            nodata=self.nodata,
            max_pixels=self.max_pixels,
        )
        with about_file(path):
            mask = None if self.mask is None else self._read_mask(self.mask, path, image)
            return as_image(image, self.channels, mask, self.value_range)

    def _read_mask(self, given: Path, source: Path, image: Image) -> Mask:
        path = _mask_in(given, source) if given.is_dir() else given
        mask = read_image(path, max_pixels=self.max_pixels)
        if (mask.width, mask.height) != (image.width, image.height):
            raise SegkitError(
                f"the mask {printable(path)} is {mask.width}x{mask.height}, "
                f"but must have the picture's size, {image.width}x{image.height}"
            )
        planes = mask.pixels.reshape(mask.height, mask.width, -1).transpose(2, 0, 1)
        # JPEG leaves faint ripples in the black around a shape.
        floor = 127 if path.suffix.lower() in (".jpg", ".jpeg") else 0
        keep = reduce(np.logical_or, (plane > floor for plane in planes))
        if mask.valid is None:
            return keep
        # A shape painted in black on a transparent layer is meant as well.
        return keep & mask.valid if not mask.has_alpha or keep[mask.valid].any() else mask.valid


def _mask_in(folder: Path, source: Path) -> Path:
    """Return the mask with the input's stem; of several, the one in the likest subfolders."""
    masks = _masks_by_stem(folder, folder.stat().st_mtime_ns)
    found = masks.get(source.name) or masks.get(source.stem, [])
    folders = source.absolute().parent.parts
    fitting = [mask for mask in found if _ends_with(folders, mask.relative_to(folder).parent.parts)]
    depth = max((len(mask.parts) for mask in fitting), default=0)
    best = [mask for mask in fitting if len(mask.parts) == depth]
    if len(best) != 1:
        raise SegkitError(
            f"{printable(folder)} must hold one mask named {printable(source.stem)}.*, "
            f"not {len(best)}"
        )
    return best[0]


def _ends_with(parts: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return parts[len(parts) - len(end) :] == end


@lru_cache(maxsize=1)
def _masks_by_stem(folder: Path, _changed_at: int) -> dict[str, list[Path]]:
    masks: dict[str, list[Path]] = {}
    for path in pictures_in(folder, recursive=True):
        masks.setdefault(path.stem, []).append(path)
    return masks

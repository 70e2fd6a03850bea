"""How every input of a run is read."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from segkit.arrays import Mask
from segkit.batch import UsageError
from segkit.batch.inputs import is_folder, pictures_in
from segkit.errors import SegkitError
from segkit.image import Image, as_image
from segkit.io.read import MAX_PIXELS, Layout, read_image, read_layout, read_window
from segkit.io.text import about_file, printable
from segkit.io.zarr import is_bare_array
from segkit.tiles import Window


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

    def load(self, path: Path, window: Window | None = None) -> Image:
        """Read a file, or a window of one that has a `tiled_layout`."""
        choice: dict[str, Any] = {
            "page": self.page,
            "pages_as_bands": self.pages_as_bands,
            "bands": self.bands,
            "nodata": self.nodata,
        }
        return self.finish(self._read(path, window, **choice), window)

    def finish(self, image: Image, window: Window | None = None) -> Image:
        """Give the mask, the channels and the range to a picture from a file."""
        path, channels = Path(image.name), self.channels
        if (channels, image.channels) == ("rgb", "bgr"):  # Any other file knows its own order.
            image, channels = replace(image, channels="rgb") if is_bare_array(path) else image, None
        with about_file(path):
            mask_path = self._mask_for(path)
            mask = None if mask_path is None else self._read_mask(mask_path, image, window)
            return as_image(image, channels, mask, self.value_range)

    def tiled_layout(self, path: Path) -> Layout | None:
        """Return the layout, if the file and its mask can be read in windows."""
        layout = read_layout(path, self.page, self.pages_as_bands)
        # The usual limit guards memory, which tiles spare. One that was asked for still holds.
        if layout is None or MAX_PIXELS != self.max_pixels < math.prod(layout.shape):
            return None
        if (mask_path := self._mask_for(path)) is None:
            return layout
        # Only a plain mask will do: what a transparent layer means depends on all of it.
        mask = read_layout(mask_path)
        return layout if mask and (mask.shape, mask.n_bands) == (layout.shape, 1) else None

    def check_suits_video(self) -> None:
        if self.page or self.pages_as_bands or self.bands or self.nodata is not None:
            raise UsageError("--page, --pages-as-bands, --bands and --nodata are not for a video")

    def within(self, folder: Path) -> Reading:
        """Return this reading for a process whose working folder is not `folder`."""
        return replace(self, mask=self.mask and folder / self.mask)

    def _read(self, path: Path, window: Window | None, **choice: Any) -> Image:
        if window is None:
            return read_image(path, max_pixels=self.max_pixels, **choice)
        return read_window(path, window, **choice)

    def _mask_for(self, source: Path) -> Path | None:
        return _mask_in(self.mask, source) if self.mask and is_folder(self.mask) else self.mask

    def _read_mask(self, path: Path, image: Image, window: Window | None) -> Mask:
        mask = self._read(path, window)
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

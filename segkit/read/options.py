"""From a file or an array to an Image, whole or in tiles, under one set of options.

Decoders are imported only for files, since a program that hands over arrays needs none.
"""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from segkit.errors import UsageError
from segkit.image import Image, as_image
from segkit.image.calibration import StatedPixelSize
from segkit.image.tiled import TILE_SIDE, TiledImage, header_like
from segkit.image.tiles import Window
from segkit.read.raster import MAX_PIXELS
from segkit.read.zarr import is_bare_array
from segkit.support.arrays import is_dask_array
from segkit.support.parallel import Workers
from segkit.support.text import about_file

Source: TypeAlias = str | os.PathLike[str] | Image | ArrayLike
_FIRST_PIXEL = Window(slice(0, 1), slice(0, 1))


def is_surely_image(source: object) -> bool:
    """Whether this is a path, an Image or a Pillow image. An array may be something else."""
    return isinstance(source, str | os.PathLike | Image) or hasattr(source, "getbands")


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_image` and `as_image`.

    Attributes:
        mask: An array; or an image file that is black or transparent where pixels do not count;
            or a folder with one for each input, under the input's stem.
        folder: Where relative paths start. A cluster's workers have another working folder.
    """

    page: int | None = None
    pages_as_bands: bool = False
    bands: tuple[int, ...] | None = None
    nodata: float | None = None
    max_pixels: int = MAX_PIXELS
    mask: Any = None
    channels: str | None = None
    value_range: tuple[float, float] | None = None
    pixel_size: StatedPixelSize | None = None
    folder: Path = Path()

    def image(self, source: Source, window: Window | None = None) -> Image:
        """Return a file, an array or an Image as these options mean it."""
        if not isinstance(source, str | os.PathLike):
            return self._as_meant(source, window)
        choice = {"page": self.page, "pages_as_bands": self.pages_as_bands}
        stored = self._read(Path(source), window, **choice, bands=self.bands, nodata=self.nodata)
        with about_file(self.folder / source):
            return self._as_meant(replace(stored, name=os.fspath(source)), window)

    def tiled(self, source: Source, workers: Workers | None = None) -> TiledImage | None:
        """Return a Dask array or a tiled file without reading it; None for anything else."""
        if is_dask_array(source):
            from segkit.read.dask import DaskImage

            return DaskImage.over(
                source, self.channels, self.mask, self.value_range, self.pixel_size
            )
        if not isinstance(source, str | os.PathLike):
            return None
        from segkit.read.files import read_layout

        layout = read_layout(self.folder / source, self.page, self.pages_as_bands)
        # The usual limit guards memory, which tiles spare. One that was asked for still holds.
        if layout is None or MAX_PIXELS != self.max_pixels < math.prod(layout.shape):
            return None
        if self.mask is not None:
            # Only a plain mask will do: what a transparent layer means depends on all of it.
            path = self._mask_file(Path(source))
            mask = path and read_layout(path)
            if not mask or (mask.shape, mask.n_bands) != (layout.shape, 1):
                return None
        header = header_like(self.image(source, _FIRST_PIXEL), layout.shape)
        tile_shape = _working_tiles(layout.shape, layout.tile_shape)
        return TiledImage(header, partial(self.image, source), tile_shape, workers or Workers())

    def check_suits_video(self) -> None:
        if self.page or self.pages_as_bands or self.bands or self.nodata is not None:
            raise UsageError("--page, --pages-as-bands, --bands and --nodata are not for a video")

    def _as_meant(self, source: Image | ArrayLike, window: Window | None) -> Image:
        channels, mask = self.channels, self.mask
        if isinstance(source, Image) and source.name:
            if (channels, source.channels) == ("rgb", "bgr"):  # Other files know their own order.
                is_bare = is_bare_array(self.folder / source.name)
                source, channels = replace(source, channels="rgb") if is_bare else source, None
            if path := self._mask_file(Path(source.name)):
                from segkit.read.masks import read_mask

                mask = read_mask(path, partial(self._read, window=window), source)
                source = replace(source, files=(*source.files, path.absolute()))
        return as_image(source, channels, mask, self.value_range, self.pixel_size)

    def _mask_file(self, source: Path) -> Path | None:
        if not isinstance(self.mask, Path):
            return None
        from segkit.read.masks import file_for

        return file_for(self.folder / source, self.folder / self.mask)

    def _read(self, path: Path, window: Window | None, **choice: Any) -> Image:
        from segkit.read.files import read_image, read_window

        if window is None:
            return read_image(self.folder / path, max_pixels=self.max_pixels, **choice)
        return read_window(self.folder / path, window, **choice)


def _working_tiles(shape: tuple[int, int], stored: tuple[int, int]) -> tuple[int, int]:
    """Return tiles of about 4 MP, made of whole stored ones. TIFF needs multiples of 16."""
    width = min(stored[1] * max(1, TILE_SIDE // stored[1]), shape[1])
    height = min(stored[0] * max(1, TILE_SIDE**2 // width // stored[0]), shape[0])
    return -(-height // 16) * 16, -(-width // 16) * 16

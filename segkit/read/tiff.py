"""TIFF. tifffile reads the tags and most samples; libvips decodes CMYK, fax and JPEG colour."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from tifffile import TiffFile

from segkit.errors import SegkitError
from segkit.image import geo
from segkit.image.tiles import Window
from segkit.read import tiff_colors, vips
from segkit.read.raster import DamagedError, Document, Page, Raster, Tiling
from segkit.support.arrays import Array
from segkit.support.parallel import thread_count

_ORIENTATION_TAG = 274


def open_document(file: BinaryIO, path: Path, *, needs_every_page: bool) -> Document:
    file.seek(0)
    with _damage_reported():
        tiff = TiffFile(file)
        tiff.pages.useframes = False
        directories = [page.aspage() for page in tiff.pages]
        # Overviews, thumbnails and masks serve a page and are none themselves.
        pages = [page for page in directories if not (page.is_reduced or page.is_mask)]
        if not pages and directories[0].subifds:
            raise SegkitError("this is a camera raw file; develop it to TIFF or JPEG first")
        pages = pages or [directories[0]]
        if needs_every_page and _chain_is_cut(tiff):
            raise ValueError("later pages are missing; --page N reads those that are left")
        # A large ImageJ stack has one directory for all its planes.
        is_stack = len(directories) == 1 and tiff.series[0].is_truncated
        n_pages = tiff.series[0].size // pages[0].size if is_stack else len(pages)

    def open_page(index: int) -> Page:
        page = pages[0 if is_stack else index]
        size = page.shaped[2:4]
        masks = [m for m in directories if m.is_mask and len(pages) == 1 and m.shape == size]

        def decode(window: Window | None = None) -> Raster:
            with _damage_reported():
                return _decode(page, index if is_stack else 0, masks, path, window)

        tile_shape = page.tilelength, page.tilewidth
        tiling = Tiling(tile_shape, decode) if _has_own_tiles(page, masks) else None
        return Page(page.imagewidth, page.imagelength, page.samplesperpixel, decode, tiling)

    return Document(n_pages, open_page)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except SegkitError:
        raise
    except (ValueError, LookupError, RuntimeError, TypeError, struct.error) as error:
        raise DamagedError.because(error) from error


def _chain_is_cut(tiff: Any) -> bool:
    """Whether the last directory points to another. tifffile only logs that."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))


def _has_own_tiles(page: Any, masks: list[Any]) -> bool:
    """Whether a part reads alone as in the whole. A profile scales floats by their range."""
    is_scaled = page.iccprofile is not None and page.dtype not in (np.uint8, np.uint16)
    is_upright = page.tags.valueof(_ORIENTATION_TAG, 1) == 1
    return all(part.is_tiled for part in (page, *masks)) and is_upright and not is_scaled


def _decode(page: Any, plane: int, masks: list[Any], path: Path, window: Window | None) -> Raster:
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends) > page.parent.filehandle.size:
        raise ValueError("it ends before its last pixels")
    if page.imagedepth > 1 or page.dtype is None or page.dtype.kind == "c":
        raise SegkitError("volume and complex TIFFs are not supported; save plain pages")
    if tiff_colors.can_interpret(page):
        raster = tiff_colors.interpret(_samples(page, plane, window), page, _nodata(page))
    else:
        raster = replace(vips.tiff_page(path, page.index, window), nodata=_nodata(page))
    if masks and raster.alpha is None:
        raster = replace(raster, alpha=_samples(masks[0], 0, window)[..., 0])
    georeference = geo.from_tags(page.tags) if window is None or not any(window.origin) else None
    # Mapping software ignores the orientation, and positions refer to the stored pixels.
    orientation = 1 if georeference else int(page.tags.valueof(_ORIENTATION_TAG, 1))
    return replace(raster, orientation=orientation, georeference=georeference)


def _samples(page: Any, plane: int, window: Window | None) -> Array:
    """Return (H, W, C) samples, whether the bands are stored together or apart."""
    if window is not None:
        return _samples_within(page, window)
    if plane:
        file = page.parent.filehandle
        file.seek(page.dataoffsets[0] + plane * page.nbytes)
        stored = file.read_array(page.parent.byteorder + page.dtype.char, page.size)
    else:
        stored = page.asarray(maxworkers=thread_count())
    separate, _, height, width, together = page.shaped
    planes = stored.reshape(separate, height, width, together)
    return planes[0] if separate == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _samples_within(page: Any, window: Window) -> Array:
    """Decode only the tiles that a window touches."""
    separate, _, height, width, together = page.shaped
    (down, across), (left, top) = (page.tilelength, page.tilewidth), window.origin
    numbers = np.arange(len(page.dataoffsets)).reshape(
        separate, -(-height // down), -(-width // across)
    )
    rows = slice(top // down, -(-window.rows.stop // down))
    columns = slice(left // across, -(-window.columns.stop // across))
    touched = numbers[:, rows, columns].ravel().tolist()
    segments = page.parent.filehandle.read_segments(
        [page.dataoffsets[n] for n in touched], [page.databytecounts[n] for n in touched], touched
    )
    samples = np.full((*window.shape, separate * together), page.nodata, page.dtype)
    for data, number in segments:
        tile, (band, _, y, x, _), _ = page.decode(data, number, jpegtables=page.jpegtables)
        if tile is not None:  # A sparse file leaves out empty tiles.
            place = samples[max(y - top, 0) :, max(x - left, 0) :, band : band + together]
            part = tile[0, max(top - y, 0) :, max(left - x, 0) :][: len(place), : place.shape[1]]
            place[: len(part), : part.shape[1]] = part
    return samples


def _nodata(page: Any) -> float | None:
    text = page.tags.valueof(geo.NODATA_TAG)
    value = float(text.replace(",", ".")) if text and text.strip() else math.nan
    return None if math.isnan(value) else value

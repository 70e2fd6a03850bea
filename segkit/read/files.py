"""From a file to an Image."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.image import MAX_BANDS
from segkit.image.tiles import Window
from segkit.read import jpeg2000, pillow, vips, zarr
from segkit.read.interpret import chosen_bands, interpret, upright
from segkit.read.maps import detect
from segkit.read.pages import TIFF_STARTS, chosen_pages, open_pages, opened
from segkit.read.raster import MAX_PIXELS, DamagedError, Page, Raster
from segkit.support import checks
from segkit.support.arrays import Array
from segkit.support.text import about_file

_MOST_TILE_PIXELS = 1 << 27
_SUFFIXES = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|a?png|webp|avif|hei[cf]|hif|gif|bmp|p[bgpnf]m|jp[2x]|j2[kc]"
    r"|(qp|g|geo|p)?tiff?|btf|tf[28]|svs|ndpi|bif|lsm)",
    re.IGNORECASE,
)
_NOT_IMAGES = re.compile(
    r"\.(ovr|msk|aux|rrd|thm|bak|tmp|part|crdownload|mp4|mov|m4v|.*~"  # Sidecars, drafts and video.
    r"|dng|cr[23w]|nef|nrw|arw|sr[2fw]|orf|rw[2l]|pef|raf|3fr|fff|iiq|erf|dcr|kdc|mef|mos|gpr)",
    re.IGNORECASE,
)


def read_image(
    path: str | os.PathLike[str],
    *,
    page: int | None = None,
    pages_as_bands: bool = False,
    bands: Sequence[int] | None = None,
    nodata: float | None = None,
    max_pixels: int = MAX_PIXELS,
) -> Image:
    """Read an image as its file means it, in its full depth.

    An ordinary image comes back upright, in sRGB and as BGR. A microscope's channels and a map's
    bands come back as measured, with their names and the pixel size. The format is told by the
    content.

    Args:
        page: The page, frame, depth or time point to read, from 1. A file that has several
            needs this, or `pages_as_bands`. Channels are bands, and no pages.
        pages_as_bands: Stack all pages into one image of many bands.
        bands: The bands to keep, from 1 and in the file's order, so red is 1. Their values are
            the stored ones: no colour profile is applied.
        nodata: A value that marks missing pixels, as stored, besides the file's own.
        max_pixels: Larger images are refused from their header. Beyond four bands, each
            four count as a pixel.

    Returns:
        An `Image`, which `np.asarray` turns into an (H, W) or (H, W, C) array.

    Example:
        >>> image = segkit.read_image("images/coffee.jpg")
        >>> image.channels, np.asarray(image).shape
        ('bgr', (400, 600, 3))
    """
    checks.whole_number("max_pixels", max_pixels)
    if page is not None and checks.whole_number("page", page) and pages_as_bands:
        raise SegkitError("choose one page or take the pages as bands, not both")
    if nodata is not None and not isinstance(nodata, Real):
        raise SegkitError(f"nodata must be a number, not {nodata!r}")
    with open_pages(path, page, pages_as_bands) as pages:
        pages, bands = _narrowed(pages, bands)
        _check_size(pages, max_pixels)
        raster = Raster.stacked([page.decode() for page in pages])
        return _from_file(interpret(raster, bands, nodata), path)


def read_labels(
    path: str | os.PathLike[str], *, page: int | None = None, max_pixels: int = MAX_PIXELS
) -> Array:
    """Return the ids that an image or an NPY file stores, upright, as (H, W).

    No palette, inversion, profile, scale or no-data value is applied. Bands that are all equal
    count as one; other colours come back as (H, W, C), which is no label map.
    """
    with about_file(path), ExitStack() as stack:
        document = None
        if not zarr.is_zarr(Path(path)):
            file = stack.enter_context(opened(Path(path)))
            if file.read(6) == b"\x93NUMPY":
                try:
                    return np.array(np.load(path, mmap_mode="r"))
                except ValueError as error:
                    raise DamagedError.because(error) from error
            document = pillow.open_indexed_png(file)
        if document is None:
            pages = stack.enter_context(open_pages(path, page, pages_as_bands=False))
        else:
            pages = chosen_pages(document, page, pages_as_bands=False)
        _check_size(pages, max_pixels)
        raster = Raster.stacked([part.decode() for part in pages])
    ids = upright(raster.samples if raster.stored is None else raster.stored, raster.orientation)
    return ids[..., 0] if (ids[..., 1:] == ids[..., :1]).all() else ids


class Layout(NamedTuple):
    """The (H, W) of an image that can be read in parts, and of its stored tiles."""

    shape: tuple[int, int]
    tile_shape: tuple[int, int]
    n_bands: int


def read_layout(path: Path, page: int | None = None, pages_as_bands: bool = False) -> Layout | None:
    """Return None unless `read_window` can read this file."""
    with open_pages(path, page, pages_as_bands) as pages:
        first, tilings = pages[0], [page.tiling for page in pages]
    if not all(tilings) or first.tiling is None:
        return None
    down, across = first.tiling.tile_shape
    is_in_parts = 0 < min(down, first.height) * min(across, first.width) <= _MOST_TILE_PIXELS
    n_bands = sum(page.n_bands for page in pages)
    return Layout((first.height, first.width), (down, across), n_bands) if is_in_parts else None


def read_window(
    path: Path,
    window: Window,
    *,
    page: int | None = None,
    pages_as_bands: bool = False,
    bands: Sequence[int] | None = None,
    nodata: float | None = None,
) -> Image:
    """Return a part of what `read_image` gives. Only the first corner has the georeference."""
    with open_pages(path, page, pages_as_bands) as pages:
        pages, bands = _narrowed(pages, bands)
        raster = Raster.stacked([page.tiling.decode(window) for page in pages if page.tiling])
        return _from_file(interpret(raster, bands, nodata), path)


def is_image(path: Path) -> bool:
    """Whether a file in a folder is meant as an image: by a usual suffix, or else by its content.

    Camera raw files and a map's overviews and masks are TIFF inside, but are no images to segment.
    """
    if _SUFFIXES.fullmatch(path.suffix):
        return True
    if _NOT_IMAGES.fullmatch(path.suffix):
        return False
    try:
        with opened(path) as file:
            start = file.read(1024)
            return bool(
                (start.startswith(TIFF_STARTS) or jpeg2000.is_jpeg2000(start))
                or vips.identify(file)
                or (start.startswith((b"BM", b"P")) and pillow.open_document(file))
                or detect.is_map_format(path, start)
            )
    except (SegkitError, OSError):
        return False


def _from_file(image: Image, path: str | os.PathLike[str]) -> Image:
    full_paths = Path(path).absolute(), Path(os.path.realpath(path))
    return replace(image, name=os.fspath(path), files=tuple(dict.fromkeys(full_paths)))


def _narrowed(
    pages: list[Page], bands: Sequence[int] | None
) -> tuple[list[Page], Sequence[int] | None]:
    """Return the pages to decode, and the bands that are then still to be chosen."""
    if bands is None or len(pages) == 1 or any(page.n_bands > 1 for page in pages):
        return pages, bands
    chosen = [pages[band] for band in chosen_bands(bands, len(pages))]
    return chosen, range(1, len(chosen) + 1)


def _check_size(pages: list[Page], max_pixels: int) -> None:
    width, height = pages[0].width, pages[0].height
    n_bands = sum(page.n_bands for page in pages)
    if n_bands > MAX_BANDS and len(pages) > 1:
        raise SegkitError(f"{n_bands} bands are over the limit of {MAX_BANDS}; use --bands")
    count = width * height * max(n_bands, 4) // 4
    if count > max_pixels:
        size = f"{width}x{height} pixels" + (f" in {n_bands} bands" if n_bands > 4 else "")
        in_tiles = ", or run segment, count or apply with only --table, --geojson or --labels X.tif"
        raise SegkitError(
            f"{size} are over the limit of {max_pixels:,} pixels; if memory allows, raise it "
            f"with --max-pixels {count}{in_tiles if pages[0].tiling else ''}"
        )

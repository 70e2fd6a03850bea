"""From a file to an Image."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.image import MAX_BANDS
from segkit.image.tiles import Window
from segkit.read import pillow, vips, zarr
from segkit.read.interpret import interpret, upright
from segkit.read.raster import MAX_PIXELS, DamagedError, Document, Page, Raster
from segkit.support import checks
from segkit.support.arrays import Array
from segkit.support.text import about_file

_MOST_TILE_PIXELS = 1 << 27
_SUFFIXES = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|a?png|tiff?|webp|avif|hei[cf]|hif|gif|bmp|p[bgpnf]m|jp[2x]|j2[kc]|btf|svs)",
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
    """Read an image as a viewer shows it: upright, in sRGB, and in its full depth.

    Colour comes back as BGR. The format is told by the content, not by the name.

    Args:
        page: The page or frame to read, from 1. A file that has several needs this, or
            `pages_as_bands`.
        pages_as_bands: Stack all pages into one image of many bands.
        bands: The bands to keep, from 1 and in the file's order, so red is 1. Their values are
            the stored ones: no colour profile is applied.
        nodata: A value that marks missing pixels, besides the one that a TIFF states.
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
    with _open_pages(path, page, pages_as_bands) as pages:
        _check_size(pages, max_pixels)
        raster = _stacked([page.decode() for page in pages])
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
            file = stack.enter_context(_opened(Path(path)))
            if file.read(6) == b"\x93NUMPY":
                try:
                    return np.array(np.load(path, mmap_mode="r"))
                except ValueError as error:
                    raise DamagedError.because(error) from error
            document = pillow.open_indexed_png(file)
        if document is None:
            pages = stack.enter_context(_open_pages(path, page, pages_as_bands=False))
        else:
            pages = _chosen_pages(document, page, pages_as_bands=False)
        _check_size(pages, max_pixels)
        raster = pages[0].decode()
    ids = upright(raster.samples if raster.stored is None else raster.stored, raster.orientation)
    return ids[..., 0] if (ids[..., 1:] == ids[..., :1]).all() else ids


class Layout(NamedTuple):
    """The (H, W) of an image that can be read in parts, and of its stored tiles."""

    shape: tuple[int, int]
    tile_shape: tuple[int, int]
    n_bands: int


def read_layout(path: Path, page: int | None = None, pages_as_bands: bool = False) -> Layout | None:
    """Return None unless `read_window` can read this file."""
    with _open_pages(path, page, pages_as_bands) as pages:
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
    with _open_pages(path, page, pages_as_bands) as pages:
        raster = _stacked([page.tiling.decode(window) for page in pages if page.tiling])
        return _from_file(interpret(raster, bands, nodata), path)


def _from_file(image: Image, path: str | os.PathLike[str]) -> Image:
    full_paths = Path(path).absolute(), Path(os.path.realpath(path))
    return replace(image, name=os.fspath(path), files=tuple(dict.fromkeys(full_paths)))


def is_image(path: Path) -> bool:
    """Whether a file in a folder is meant as an image: by its suffix, or else by its content.

    Camera raw files and map overviews are TIFF inside, so other suffixes are not looked into.
    """
    if re.fullmatch(r"\.[a-z][a-z0-9]*", path.suffix, re.IGNORECASE):
        return bool(_SUFFIXES.fullmatch(path.suffix))
    try:
        with _opened(path) as file:
            return bool(vips.identify(file) or pillow.open_document(file))
    except (SegkitError, OSError):
        return False


@contextmanager
def _open_pages(
    name: str | os.PathLike[str], page: int | None, pages_as_bands: bool
) -> Iterator[list[Page]]:
    path = Path(name)
    with about_file(name), ExitStack() as stack:
        if zarr.is_zarr(path):
            document = zarr.open_document(path)
        else:
            file = stack.enter_context(_opened(path))
            document = _document(file, path, needs_every_page=page is None)
        yield _chosen_pages(document, page, pages_as_bands)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise SegkitError(f"this is {kind}; name an image file")
    if status.st_size == 0:
        raise SegkitError("the file is empty; get a new copy")
    # Unbuffered, since libvips moves the same descriptor.
    with path.open("rb", buffering=0) as file:
        yield file


def _document(file: BinaryIO, path: Path, *, needs_every_page: bool) -> Document:
    kind = vips.identify(file)
    if kind == "tiff":
        from segkit.read import tiff

        return tiff.open_document(file, path, needs_every_page=needs_every_page)
    if kind == "heif":
        avif = pillow.open_avif(file)
        if avif is None:
            return pillow.open_heic(file)
        if avif.n_pages > 1:
            return avif
    if kind == "png" and (animation := pillow.open_animated_png(file)):
        return animation
    if kind is not None:
        return vips.open_document(file, kind)
    if document := pillow.open_document(file) or pillow.open_avif(file):
        return document
    raise SegkitError(
        "not an image that segkit reads; "
        "save it as JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP, PNM or JPEG 2000"
    )


def _chosen_pages(document: Document, page: int | None, pages_as_bands: bool) -> list[Page]:
    count = document.n_pages
    if pages_as_bands:
        if count > MAX_BANDS:
            raise SegkitError(f"{count} pages are over the limit of {MAX_BANDS} bands; use --page")
        pages = [document.page(index) for index in range(count)]
        if len({(page.width, page.height) for page in pages}) > 1:
            raise SegkitError("the pages differ in size, so they cannot be bands; use --page")
        return pages
    if page is None and count > 1:
        raise SegkitError(
            f"the file has {count} pages or frames; choose one with --page N, or use "
            "--pages-as-bands (in Python, read_image takes page= and pages_as_bands=)"
        )
    if page is not None and page > count:
        raise SegkitError(f"there is no page {page}; the last is page {count}")
    return [document.page((page or 1) - 1)]


def _check_size(pages: list[Page], max_pixels: int) -> None:
    width, height = pages[0].width, pages[0].height
    n_bands = sum(page.n_bands for page in pages)
    count = width * height * max(n_bands, 4) // 4
    if count > max_pixels:
        size = f"{width}x{height} pixels" + (f" in {n_bands} bands" if n_bands > 4 else "")
        in_tiles = ", or run `segkit apply` with only --table, --geojson and --labels X.tif"
        raise SegkitError(
            f"{size} are over the limit of {max_pixels:,} pixels; if memory allows, raise it "
            f"with --max-pixels {count}{in_tiles if pages[0].tiling else ''}"
        )


def _stacked(rasters: list[Raster]) -> Raster:
    if len(rasters) == 1:
        return rasters[0]
    alphas = [raster.alpha > 0 for raster in rasters if raster.alpha is not None]
    return replace(
        rasters[0],
        samples=np.concatenate([raster.samples for raster in rasters], axis=2),
        model="bands",
        alpha=np.logical_and.reduce(alphas) if alphas else None,
    )

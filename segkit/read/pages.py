"""From a file to the pages that were asked for, through the decoder that its content calls for."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from segkit.errors import SegkitError
from segkit.image.image import MAX_BANDS
from segkit.read import jpeg2000, pillow, vips, zarr
from segkit.read.maps import detect
from segkit.read.raster import Document, Page
from segkit.support.text import about_file

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def open_pages(
    name: str | os.PathLike[str], page: int | None, pages_as_bands: bool
) -> Iterator[list[Page]]:
    """Yield the parts whose bands, side by side, make the image."""
    path = Path(name)
    with about_file(name), ExitStack() as resources:
        if zarr.is_zarr(path):
            document = zarr.open_document(path)
        else:
            file = resources.enter_context(opened(path))
            document = _document(file, path, resources, needs_every_page=page is None)
        yield chosen_pages(document, page, pages_as_bands)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise SegkitError(f"this is {kind}; name an image file")
    if status.st_size == 0:
        raise SegkitError("the file is empty; get a new copy")
    # Unbuffered, since libvips moves the same descriptor.
    with path.open("rb", buffering=0) as file:
        yield file


def _document(
    file: BinaryIO, path: Path, resources: ExitStack, *, needs_every_page: bool
) -> Document:
    start = file.read(1024)
    if start.startswith(TIFF_STARTS):
        from segkit.read.tiff.document import open_document

        return open_document(file, path, resources, needs_every_page=needs_every_page)
    kind = vips.identify(file)
    plain = _plain_image(file, kind)
    is_placed = jpeg2000.is_jpeg2000(start) and jpeg2000.is_placed(file)
    may_be_map = plain and plain.n_pages == 1 and kind != "heif"
    if plain and not (may_be_map and detect.is_for_gdal(path, is_placed=is_placed)):
        return plain
    if plain or detect.is_map_format(path, start):
        from segkit.read.maps.page import open_page

        return Document(1, lambda _: [open_page(path, resources)])
    raise SegkitError(
        detect.why_not_read(path, start)
        or "not an image that segkit reads; "
        "save it as JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP, PNM or JPEG 2000"
    )


def _plain_image(file: BinaryIO, kind: str | None) -> Document | None:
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
    return jpeg2000.open_bands(file) or pillow.open_document(file) or pillow.open_avif(file)


def chosen_pages(document: Document, page: int | None, pages_as_bands: bool) -> list[Page]:
    parts = _every(document, pages_as_bands) if page is None else _numbered(document, page)
    if len({(part.width, part.height) for part in parts}) > 1:
        raise SegkitError("the pages differ in size, so they cannot be bands; use --page")
    return parts


def _every(document: Document, pages_as_bands: bool) -> list[Page]:
    count = document.n_pages
    if count > 1 and not pages_as_bands:
        what = f"{count} pages: {document.axes}" if document.axes else f"{count} pages or frames"
        raise SegkitError(
            f"the file has {what}; choose one with --page N, or use "
            "--pages-as-bands (in Python, read_image takes page= and pages_as_bands=)"
        )
    if count > MAX_BANDS:
        raise SegkitError(f"{count} pages are over the limit of {MAX_BANDS} bands; use --page")
    return [part for number in range(count) for part in document.page(number)]


def _numbered(document: Document, page: int) -> list[Page]:
    """Where channels are all that there is to choose from, a page's number chooses one."""
    channels = document.page(0) if document.n_pages == 1 else []
    if page <= len(channels):
        return [channels[page - 1]]
    last = (len(channels) or document.n_pages) + document.n_spare
    if page > last:
        raise SegkitError(f"there is no page {page}; the last is page {last}")
    return document.page(page - max(len(channels), 1))

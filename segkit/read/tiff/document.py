"""tifffile reads the tags and most samples; libvips decodes CMYK, fax and JPEG colour."""

import math
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from tifffile import PHOTOMETRIC, TiffFile

from segkit.errors import SegkitError, SegkitWarning
from segkit.image import geo, tiff_notes
from segkit.image.tiles import Window
from segkit.read import vips
from segkit.read.maps import detect
from segkit.read.raster import DamagedError, Document, Page, Raster, Tiling
from segkit.read.tiff import colors, imagej, microscopes, ome, slides
from segkit.read.tiff.resolution import microscopic_size
from segkit.read.tiff.samples import samples_of, stored_tiles
from segkit.read.tiff.stack import Plane, Stack, all_directories

_ORIENTATION_TAG = 274


def open_document(
    file: BinaryIO, path: Path, resources: ExitStack, *, needs_every_page: bool
) -> Document:
    with _damage_reported():
        tiff = _parsed(file)
        stack = _stack(tiff, path, resources)
        if needs_every_page and not tiff.is_lsm and _chain_is_cut(tiff):
            raise ValueError("later pages are missing; --page N reads those that are left")
        is_single = stack.n_pages == 1 and not (tiff.is_lsm or tiff.is_ome)
        masks = [page for page in all_directories(tiff) if page.is_mask] if is_single else []

    def open_page(index: int) -> list[Page]:
        with _damage_reported():
            planes = stack.planes(index)
            if detect.is_for_gdal(path, planes[0].directory.keyframe):
                if len(planes) == 1 and not planes[0].skipped:
                    return [_map_page(planes[0], stack, path, resources)]
                planes = _placed(planes, path)
            return [_page(plane, stack, masks, path) for plane in planes]

    return Document(stack.n_pages, open_page, stack.axes, stack.n_spare)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except SegkitError:
        raise
    except (
        ValueError,
        LookupError,
        ArithmeticError,
        RuntimeError,
        TypeError,
        struct.error,
        ParseError,
    ) as error:
        raise DamagedError.because(error) from error


def _parsed(file: BinaryIO) -> Any:
    # tifffile takes any file named .ndpi to have that format's 64-bit offsets.
    file.seek(4)
    may_be_ndpi = int.from_bytes(file.read(8), "little") < os.fstat(file.fileno()).st_size
    flags: dict[str, Any] = {} if may_be_ndpi else {"is_ndpi": False}
    file.seek(0)
    return TiffFile(file, **flags)


def _stack(tiff: Any, path: Path, resources: ExitStack) -> Stack:
    @cache
    def open_tiff(other: Path) -> Any:
        return resources.enter_context(TiffFile(other))

    first = tiff.pages.first
    if first.is_ome and (stack := ome.open_stack(tiff, path, open_tiff)):
        return stack
    if first.is_imagej:
        return imagej.open_stack(tiff)
    if stack := slides.open_stack(tiff) or microscopes.open_stack(tiff):
        return stack
    # Overviews, thumbnails and masks serve a page and are none themselves.
    pages = [page for page in all_directories(tiff) if not (page.is_reduced or page.is_mask)]
    if not pages and first.subifds:
        raise SegkitError("this is a camera raw file; develop it to TIFF or JPEG first")
    pages = pages or [first]
    return slides.plain_pyramid(pages) or Stack(
        len(pages),
        lambda index: [Plane(pages[index], pixel_size=microscopic_size(pages[index]))],
        is_measured=first.is_ome,
    )


def _chain_is_cut(tiff: Any) -> bool:
    """Whether the last directory points to another. tifffile only logs that."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))


def _map_page(plane: Plane, stack: Stack, path: Path, resources: ExitStack) -> Page:
    from segkit.read.maps.page import open_page

    _check(plane)
    return open_page(
        path,
        resources,
        directory=plane.directory.index,
        stated_size=tiff_notes.pixel_size_in(plane.directory.keyframe.description),
        other_size=plane.pixel_size,
        is_measured=stack.is_measured,
    )


def _placed(planes: list[Plane], path: Path) -> list[Plane]:
    """GDAL knows nothing of a microscope's channels, so it gives these only their position."""
    from segkit.read.maps.page import position_of

    place, size = position_of(path)
    return [p._replace(georeference=place, pixel_size=size or p.pixel_size) for p in planes]


def _page(plane: Plane, stack: Stack, masks: list[Any], path: Path) -> Page:
    page = plane.directory.keyframe
    masks = [mask for mask in masks if mask.shape == page.shaped[2:4]]

    def decode(window: Window | None = None) -> Raster:
        with _damage_reported():
            return _decode(plane, stack, masks, path, window)

    tile_shape = page.tilelength, page.tilewidth
    tiling = Tiling(tile_shape, decode) if _has_own_tiles(page, masks) else None
    is_indexed = page.photometric == PHOTOMETRIC.PALETTE and not stack.is_measured
    n_bands = 3 if is_indexed else page.samplesperpixel
    return Page(page.imagewidth, page.imagelength, n_bands, decode, tiling)


def _has_own_tiles(page: Any, masks: list[Any]) -> bool:
    """Whether a part reads alone as in the whole. A profile scales floats by their range."""
    is_scaled = page.iccprofile is not None and page.dtype not in ("u1", "u2")
    is_upright = page.tags.valueof(_ORIENTATION_TAG, 1) == 1
    return all(part.is_tiled for part in (page, *masks)) and is_upright and not is_scaled


def _check(plane: Plane) -> None:
    directory, page = plane.directory, plane.directory.keyframe
    if plane.lost:
        raise SegkitError(plane.lost)
    ends = map(sum, zip(directory.dataoffsets, directory.databytecounts, strict=False))
    if max(ends) > page.parent.filehandle.size:
        raise ValueError("it ends before its last pixels")
    if page.imagedepth > 1 or page.dtype is None or page.dtype.kind == "c":
        raise SegkitError("volume and complex TIFFs are not supported; save plain pages")


def _decode(
    plane: Plane, stack: Stack, masks: list[Any], path: Path, window: Window | None
) -> Raster:
    _check(plane)
    page = plane.directory.keyframe
    if colors.can_interpret(page, stack):
        samples = samples_of(plane.directory, window, plane.skipped)
        raster = colors.interpret(samples, page, stack, _nodata(page))
    else:
        holder = path.with_name(page.parent.filename)
        raster = replace(
            vips.tiff_page(holder, plane.directory.index, window), nodata=_nodata(page)
        )
    if masks and raster.alpha is None:
        raster = replace(raster, alpha=samples_of(masks[0], window)[..., 0] > 0)
    if stack.is_slide and raster.alpha is None:
        raster = replace(raster, alpha=stored_tiles(page, window))
    # Mapping software ignores the orientation.
    is_placed = plane.georeference or geo.has_position(page.tags)
    is_first = window is None or not any(window.origin)
    if is_placed and is_first and not plane.georeference:
        warnings.warn(detect.POSITION_IS_LOST, SegkitWarning, stacklevel=2)
    return replace(
        raster,
        orientation=1 if is_placed else int(page.tags.valueof(_ORIENTATION_TAG, 1)),
        georeference=plane.georeference if is_first else None,
        band_names=plane.names or tiff_notes.band_names_in(page),
        pixel_size=tiff_notes.pixel_size_in(page.description) or plane.pixel_size,
    )


def _nodata(page: Any) -> float | None:
    text = page.tags.valueof(geo.NODATA_TAG)
    value = float(text.replace(",", ".")) if text and text.strip() else math.nan
    return None if math.isnan(value) else value

"""Zarr arrays and OME-Zarr images."""

import math
import os
import re
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from segkit.errors import MissingExtraError, SegkitError
from segkit.image.image import channel_order
from segkit.image.tiles import Window
from segkit.read import ome_zarr
from segkit.read.raster import DamagedError, Document, Page, Raster, Tiling, describe_axes

_DAMAGE = (ValueError, LookupError, TypeError, RuntimeError, EOFError, AttributeError)
_COLOR_NAME = re.compile(r"r|g|b|red|green|blue|(channel)?[ :_\d]*", re.IGNORECASE)


def is_zarr(path: Path) -> bool:
    names = ("zarr.json", ".zarray", ".zgroup")
    # Path's own tests can raise.
    return os.path.isdir(path) and any(os.path.isfile(path / n) for n in names)  # noqa: PTH112, PTH113


def is_bare_array(path: Path) -> bool:
    """Whether this is an array alone, which does not say in what order its channels are."""
    if not is_zarr(path):
        return False
    import zarr

    return isinstance(zarr.open(path, mode="r"), zarr.Array)


def open_document(path: Path) -> Document:
    """Open an array in OpenCV's layout, or OME images, whose times and depths are their pages."""
    try:
        import zarr
    except ImportError as error:
        raise MissingExtraError.for_job("reading Zarr", "dask") from error
    try:
        node: Any = zarr.open(path, mode="r")
        images = [_bare(node)] if isinstance(node, zarr.Array) else ome_zarr.images_in(node)
        documents = [_document(image) for image in images]
    except SegkitError:
        raise
    except _DAMAGE as error:
        raise DamagedError.because(error) from error
    if len(documents) == 1:
        return documents[0]
    starts = [0, *accumulate(document.n_pages for document in documents)]

    def open_page(index: int) -> list[Page]:
        series = bisect_right(starts, index) - 1
        return documents[series].page(index - starts[series])

    within = f", the first with {documents[0].axes}" if documents[0].axes else ""
    return Document(starts[-1], open_page, f"{len(documents)} series{within}")


def _bare(array: Any) -> ome_zarr.Volume:
    """Take an array for (H, W, C), unless it names other dimensions, as xarray does."""
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS")
    axes = ome_zarr.lettered([{"name": name} for name in names or ()])
    if {"Y", "X"} <= set(axes) and axes[:2] != ["Y", "X"]:
        return ome_zarr.Volume(array, axes)
    is_opencv = channel_order(array.shape, None) == "bgr"
    return ome_zarr.Volume(array, list("YXC"[: array.ndim]), is_opencv=is_opencv)


def _document(volume: ome_zarr.Volume) -> Document:
    array, axes, names = volume.array, volume.axes, volume.band_names
    if array.dtype.kind not in "buif":
        raise SegkitError(f"the array must hold real numbers, not {array.dtype}")
    sizes, chunks = (dict(zip(axes, values, strict=True)) for values in (array.shape, array.chunks))
    kept = [axis for axis in axes if axis in ("Y", "X", "C")]
    page_sizes = {axis: size for axis, size in sizes.items() if axis not in kept}
    n_bands = sizes.get("C", 1)
    # OME-Zarr has no word for colour, so three bytes are that unless they are named otherwise.
    is_rgb = n_bands == 3 and array.dtype == np.uint8 and all(map(_COLOR_NAME.fullmatch, names))

    def open_page(index: int) -> list[Page]:
        places = np.unravel_index(index, list(page_sizes.values())) if page_sizes else ()
        fixed = dict(zip(page_sizes, map(int, places), strict=True))

        def decode(window: Window | None = None) -> Raster:
            where = fixed | ({} if window is None else {"Y": window.rows, "X": window.columns})
            try:
                stored: Any = array[tuple(where.get(axis, slice(None)) for axis in axes)]
            except _DAMAGE as error:
                raise DamagedError.because(error) from error
            samples = np.atleast_3d(stored.transpose([kept.index(a) for a in "YXC" if a in kept]))
            if volume.is_opencv:
                alpha = samples[..., 3] if n_bands == 4 else None
                return Raster(samples[..., 2::-1], "rgb", alpha)
            model = "rgb" if is_rgb else "bands"
            return Raster(samples, model, band_names=names, pixel_size=volume.pixel_size)

        tiling = Tiling((chunks["Y"], chunks["X"]), decode)
        return [Page(sizes["X"], sizes["Y"], n_bands, decode, tiling)]

    return Document(math.prod(page_sizes.values()), open_page, describe_axes(page_sizes))

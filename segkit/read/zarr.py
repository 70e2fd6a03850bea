"""Zarr arrays and OME-Zarr images."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from segkit.errors import MissingExtraError, SegkitError
from segkit.image.image import channel_order
from segkit.image.tiles import Window
from segkit.read.raster import DamagedError, Document, Page, Raster, Tiling

_DAMAGE = (ValueError, LookupError, TypeError, RuntimeError, EOFError)


def is_zarr(path: Path) -> bool:
    names = ("zarr.json", ".zarray", ".zgroup")
    return any(os.path.isfile(path / name) for name in names)  # noqa: PTH113 - is_file can raise.


def is_bare_array(path: Path) -> bool:
    """Whether this is an array alone, which does not say in what order its channels are."""
    if not is_zarr(path):
        return False
    import zarr

    return isinstance(zarr.open(path, mode="r"), zarr.Array)


def open_document(path: Path) -> Document:
    """Open an array in OpenCV's layout, or an OME image, whose times and depths are its pages."""
    try:
        import zarr
    except ImportError as error:
        raise MissingExtraError.for_job("reading Zarr", "dask") from error
    try:
        node: Any = zarr.open(path, mode="r")
        array, axes = (node, None) if isinstance(node, zarr.Array) else _full_resolution(node)
    except SegkitError:
        raise
    except _DAMAGE as error:
        raise DamagedError.because(error) from error
    if array.dtype.kind not in "buif":
        raise SegkitError(f"the array must hold real numbers, not {array.dtype}")
    is_opencv = axes is None and channel_order(array.shape, None) == "bgr"
    axes = axes or "yxc"[: array.ndim]
    sizes, chunks = (dict(zip(axes, values, strict=True)) for values in (array.shape, array.chunks))
    page_axes = [axis for axis in axes if axis not in "yxc"]
    n_bands = sizes.get("c", 1)

    def open_page(index: int) -> Page:
        places = np.unravel_index(index, [sizes[a] for a in page_axes]) if page_axes else ()
        fixed = dict(zip(page_axes, map(int, places), strict=True))

        def decode(window: Window | None = None) -> Raster:
            where = fixed | ({} if window is None else {"y": window.rows, "x": window.columns})
            try:
                stored: Any = array[tuple(where.get(axis, slice(None)) for axis in axes)]
            except _DAMAGE as error:
                raise DamagedError.because(error) from error
            kept = [axis for axis in axes if axis in "yxc"]
            samples = np.atleast_3d(stored.transpose([kept.index(a) for a in "yxc" if a in kept]))
            if is_opencv:
                alpha = samples[..., 3] if n_bands == 4 else None
                return Raster(samples[..., 2::-1], "rgb", alpha)
            is_rgb = n_bands == 3 and samples.dtype == np.uint8
            return Raster(samples, "gray" if n_bands == 1 else "rgb" if is_rgb else "bands")

        tiling = Tiling((chunks["y"], chunks["x"]), decode)
        return Page(sizes["x"], sizes["y"], n_bands, decode, tiling)

    return Document(int(np.prod([sizes[axis] for axis in page_axes])), open_page)


def _full_resolution(group: Any) -> tuple[Any, str]:
    """Return an OME image's largest level, and a letter for each of its axes."""
    attributes = group.attrs.asdict()
    scales = attributes.get("ome", attributes).get("multiscales")
    if not scales:
        inside = ", ".join(sorted(group.keys())[:5]) or "nothing"
        raise SegkitError(f"this is a Zarr group, which holds {inside}; name an array inside it")
    names = [
        axis["name"] if isinstance(axis, dict) else axis for axis in scales[0].get("axes", "tczyx")
    ]
    axes = "".join(name[0].lower() for name in names)
    if len(set(axes)) != len(axes) or not set("yx") <= set(axes):
        raise SegkitError(f"the axes must include y and x, not {', '.join(names)}")
    return group[scales[0]["datasets"][0]["path"]], axes

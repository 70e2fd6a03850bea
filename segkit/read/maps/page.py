"""A map raster as GDAL means it: colours, masks, scale and position."""

import math
import warnings
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from segkit.errors import SegkitError, SegkitWarning
from segkit.image import geo
from segkit.image.calibration import Georeference, PixelSize
from segkit.image.tiles import Window
from segkit.read.maps.bands import is_mask, is_mask_throughout, read_bands
from segkit.read.maps.gdal import WINDOWED_DRIVERS, opened
from segkit.read.raster import RGB, DamagedError, Page, Raster, Tiling
from segkit.support.arrays import Array

_LEAST_STRIP_ROWS = 256
_INVENTED_NAMES = {"ENVI": "Band {}", "HFA": "Layer_{}"}


def open_page(
    path: Path,
    resources: ExitStack,
    *,
    directory: int = 0,
    stated_size: PixelSize | None = None,
    other_size: PixelSize | None = None,
    is_measured: bool = False,
) -> Page:
    """`stated_size` goes before the map's own pixel size, and `other_size` after it."""
    dataset = resources.enter_context(opened(path, directory))
    _check(dataset, path)
    place = _position(dataset)
    size = stated_size or geo.pixel_size_of(place, dataset.height) or other_size
    palette = None if is_measured else _palette(dataset)

    def decode(window: Window | None = None) -> Raster:
        raster = _decode(dataset, path, directory, window)
        raster = raster if palette is None else _in_colors(raster, palette)
        is_first = window is None or not any(window.origin)
        if is_first and place is None and dataset.gcps[0]:
            message = "control points are not carried over; warp the image to a map grid first"
            warnings.warn(message, SegkitWarning, stacklevel=2)
        return replace(raster, georeference=place if is_first else None, pixel_size=size)

    down, across = dataset.block_shapes[0]
    if across >= dataset.width:
        down *= math.ceil(_LEAST_STRIP_ROWS / down)
    tiling = Tiling((down, across), decode) if dataset.driver in WINDOWED_DRIVERS else None
    n_bands = dataset.count if palette is None else 3
    return Page(dataset.width, dataset.height, n_bands, decode, tiling)


def position_of(path: Path) -> tuple[Georeference | None, PixelSize | None]:
    with opened(path) as dataset:
        place = _position(dataset)
        return place, geo.pixel_size_of(place, dataset.height)


def _check(dataset: Any, path: Path) -> None:
    if len(set(dataset.dtypes)) != 1 or "complex" in dataset.dtypes[0]:
        raise SegkitError("the bands must be real numbers of one type; use gdal_translate -ot")
    # GDAL fills a raw file that is too short with zeros.
    if dataset.driver == "ENVI" and dataset.tags(ns="ENVI").get("file_compression", "0") == "0":
        size = math.prod(dataset.shape) * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        if path.stat().st_size < size + int(dataset.tags(ns="ENVI").get("header_offset", 0)):
            raise DamagedError.because("it ends before its last pixels")


def _position(dataset: Any) -> Georeference | None:
    if dataset.transform.is_identity and not dataset.crs:
        return None
    return Georeference(dataset.transform[:6], dataset.crs.to_wkt() if dataset.crs else None)


def _decode(dataset: Any, path: Path, directory: int, window: Window | None) -> Raster:
    flags = [{flag.name for flag in band} for band in dataset.mask_flag_enums]
    is_shared = "per_dataset" in flags[0] and "alpha" not in flags[0]
    masked = [n for n, own in enumerate(flags) if not own & {"all_valid", "per_dataset"}]
    whole = window or Window.whole(dataset.shape)
    samples, masks = read_bands(dataset, path, directory, whole, [0] if is_shared else masked)
    absent, alpha = None, masks[0] > 0 if is_shared else None
    if masked and not is_shared:
        absent = np.zeros((dataset.count, *whole.shape), np.bool_)
        absent[masked] = masks == 0

    kept, roles = list(range(dataset.count)), [role.name for role in dataset.colorinterp]
    if "alpha" in roles[1:]:
        band = roles.index("alpha", 1)
        if _is_alpha(dataset, path, directory, band, samples if window is None else None):
            alpha = samples[..., band] if alpha is None else samples[..., band] * alpha
            kept.remove(band)
    raster = Raster(
        samples,
        "bands",
        alpha,
        nodata=next((value for value in dataset.nodatavals if value is not None), None),
        absent=absent,
        band_names=_band_names(dataset),
        scaling=np.array([dataset.scales, dataset.offsets]) if _is_scaled(dataset) else None,
    )
    if len(kept) < dataset.count:
        raster = raster.with_bands(kept)
    colors = tuple(roles[band] for band in kept)
    if sorted(colors) != sorted(RGB):
        return raster
    return replace(
        raster, model="rgb", band_names=raster.names or (None if colors == RGB else colors)
    )


def _is_alpha(dataset: Any, path: Path, directory: int, band: int, whole: Array | None) -> bool:
    """GDAL tags a fourth band as alpha unless it is told not to, so on a map the values decide."""
    if dataset.transform.is_identity and not (dataset.crs or dataset.gcps[0] or dataset.rpcs):
        return True
    if whole is not None:
        return is_mask(dataset, band, np.array_split(whole[..., band], 16))
    status = path.stat()
    version = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return is_mask_throughout(path.absolute(), directory, band, version)


def _band_names(dataset: Any) -> tuple[str, ...] | None:
    try:
        names = tuple(name or "" for name in dataset.descriptions)
    except UnicodeDecodeError:  # rasterio cannot hand over names in an older encoding.
        return None
    invented = _INVENTED_NAMES.get(dataset.driver, "")
    return None if all(n == invented.format(i) for i, n in enumerate(names, 1)) else names


def _is_scaled(dataset: Any) -> bool:
    return set(dataset.scales) != {1} or set(dataset.offsets) != {0}


def _palette(dataset: Any) -> Array | None:
    """Return (N, 4) RGBA. A table is for display only if it inverts, or the values have a scale."""
    is_inverting = "MINISWHITE" in dataset.tags(ns="IMAGE_STRUCTURE")
    is_indexed = dataset.colorinterp[0].name == "palette" and dataset.dtypes[0] in (
        "uint8",
        "uint16",
    )
    if not is_indexed or is_inverting or _is_scaled(dataset):
        return None
    return np.array([*dataset.colormap(1).values()], np.uint8)


def _in_colors(raster: Raster, palette: Array) -> Raster:
    indices = raster.samples[..., :1]
    rgba = palette.take(indices[..., 0], axis=0, mode="clip")
    alpha = rgba[..., 3]
    if raster.alpha is not None:
        alpha = alpha * (raster.alpha > 0)
    if raster.absent is not None:
        alpha = alpha * ~raster.absent[0]
    is_grey = (palette[:, :3] == palette[:, :1]).all()
    return Raster(
        rgba[..., : 1 if is_grey else 3], "gray" if is_grey else "rgb", alpha, stored=indices
    )

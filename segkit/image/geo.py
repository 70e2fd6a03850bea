"""A GeoTIFF's position, by way of rasterio.

rasterio only translates the tags, on an image of one pixel. So it never sees a file name, and
one TIFF reader and one writer serve with and without the extra.
"""

import io
import warnings
from typing import Any

import numpy as np

from segkit.errors import MissingExtraError, SegkitWarning
from segkit.image.calibration import Georeference

NODATA_TAG = 42113
_TIE_POINTS, _TRANSFORMATION = 33922, 34264
_GEO_TAGS = (33550, _TIE_POINTS, _TRANSFORMATION, 34735, 34736, 34737)


def from_tags(tags: Any) -> Georeference | None:
    """Return the position in a tifffile page's tags, or warn that it will be lost."""
    import tifffile

    if _TIE_POINTS not in tags and _TRANSFORMATION not in tags:
        return None
    try:
        rasterio = _rasterio()
    except MissingExtraError as error:
        warnings.warn(str(error), SegkitWarning, stacklevel=2)
        return None
    pixel = io.BytesIO()
    tifffile.imwrite(pixel, np.zeros((1, 1), np.uint8), extratags=_copied(tags))
    with rasterio.MemoryFile(pixel.getvalue()) as memory, memory.open() as dataset:
        if dataset.gcps[0]:
            message = "control points are not carried over; warp the image to a map grid first"
            warnings.warn(message, SegkitWarning, stacklevel=2)
            return None
        return Georeference(dataset.transform[:6], dataset.crs.to_wkt() if dataset.crs else None)


def to_tags(georeference: Georeference | None) -> list[tuple[Any, ...]]:
    """Return a position as tifffile's `extratags`."""
    import tifffile

    if georeference is None:
        return []
    rasterio = _rasterio()
    layout = {"driver": "GTiff", "width": 1, "height": 1, "count": 1, "dtype": "uint8"}
    transform = rasterio.Affine(*georeference.transform)
    with rasterio.MemoryFile() as memory:
        memory.open(**layout, crs=georeference.crs, transform=transform).close()
        with tifffile.TiffFile(io.BytesIO(memory.read())) as tiff:
            return _copied(tiff.pages.first.tags)


def crs_name(wkt: str) -> str:
    """Return the name by which GeoJSON readers know a reference system."""
    code = _rasterio().CRS.from_wkt(wkt).to_epsg(confidence_threshold=90)
    if code == 4326:  # The same system with longitude first, as it is written.
        return "urn:ogc:def:crs:OGC:1.3:CRS84"
    return f"urn:ogc:def:crs:EPSG::{code}" if code else wkt


def _copied(tags: Any) -> list[tuple[Any, ...]]:
    return [tags[code].astuple() for code in _GEO_TAGS if code in tags]


def _rasterio() -> Any:
    try:
        import rasterio
    except ImportError as error:
        raise MissingExtraError.for_job("keeping a GeoTIFF's position", "geo") from error
    return rasterio

"""A map's position and scale, by way of rasterio."""

import io
import math
from typing import Any

from segkit.errors import MissingExtraError
from segkit.image.calibration import Georeference, PixelSize

NODATA_TAG = 42113
_TIE_POINTS, _TRANSFORMATION = 33922, 34264
_GEO_TAGS = (33550, _TIE_POINTS, _TRANSFORMATION, 34735, 34736, 34737)
_EARTH_RADIUS = 6_378_137


def has_position(tags: Any) -> bool:
    """Whether a tifffile page's tags place it on a map."""
    return _TIE_POINTS in tags or _TRANSFORMATION in tags


def pixel_size_of(place: Georeference | None, height: int) -> PixelSize | None:
    """Return a pixel's size on a projected map of this many rows. Degrees are no lengths."""
    if place is None or place.crs is None:
        return None
    crs = _rasterio().CRS.from_wkt(place.crs)
    if not crs.is_projected:
        return None
    a, b, _, d, e, top = place.transform
    x = math.hypot(a, d)
    y = abs(a * e - b * d) / x if b and x else abs(e)  # So that a sheared pixel keeps its area.
    if "Mercator" in place.crs and (terms := crs.to_dict()).get("proj") == "merc":
        # A web map's metres are true on the equator only, and twice too many at 60 degrees.
        if terms.get("lat_ts") or terms.get("y_0") or crs.linear_units != "metre":
            return None
        ends = (top, top + e * height / 2, top + e * height)
        north, middle, south = (1 / math.cosh(min(abs(end) / _EARTH_RADIUS, 9)) for end in ends)
        if max(abs(north - middle), abs(south - middle)) > 0.01 * middle:
            return None
        x, y = x * middle, y * middle
    return PixelSize.measured(x, y, crs.linear_units)


def to_tags(georeference: Georeference | None) -> list[tuple[Any, ...]]:
    """Return a position as tifffile's `extratags`. rasterio writes them for one pixel."""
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


def is_installed() -> bool:
    try:
        return bool(_rasterio())
    except MissingExtraError:
        return False


def rasterio_for(job: str) -> Any:
    try:
        import rasterio
    except ImportError as error:
        raise MissingExtraError.for_job(job, "geo") from error
    return rasterio


def _rasterio() -> Any:
    return rasterio_for("keeping a map's position")

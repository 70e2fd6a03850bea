"""Whether a file is a map raster. Every image is asked, so this is quick and needs no GDAL."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from segkit.errors import MissingExtraError
from segkit.image import geo
from segkit.image.tiff_notes import GDAL_METADATA_TAG

POSITION_IS_LOST = str(MissingExtraError.for_job("keeping a GeoTIFF's position", "geo"))

_WORLD_FILE = rb"\A\s*([-+.,\deEdD]+\s+){5}[-+.,\deEdD]+"
# QGIS leaves a file of statistics beside every image that it shows. Those change nothing.
_MEANING = rb"<(SRS|Geo|GCPList|NoData|Scale|Offset|Description|ColorInterp)|NODATA_VALUES"
_TAGGED_MEANING = re.compile(r'role="(scale|offset|colorinterp)"|NODATA_VALUES')
# ERDAS Imagine, Esri's ASCII grid, Surfer's grids and DTED.
_STARTS = re.compile(rb"EHFA_HEADER_TAG|(?i:\s*ncols\s+\d+\s+nrows)|DS(AA\s|BB|RB)|UHL1\d{7}")
_RAW_SUFFIXES = (
    "",
    ".img",
    ".dat",
    ".bin",
    ".raw",
    ".bil",
    ".bip",
    ".bsq",
    ".flt",
    ".dem",
    ".envi",
)
_NOT_OPENED = re.compile(
    rb"<(VRTDataset|GDAL_WM|WCS_GDAL|GDALTileIndex|MRF_META)|\A(CDF|.HDF|SQLite.{62}GP)", re.DOTALL
)
_HEADER = rb"(?i)\AENVI\s|\bncols\s"


def is_for_gdal(path: Path, tiff_page: Any = None, *, is_placed: bool = False) -> bool:
    """Whether GDAL must read this image. Without it, one that we would misread is refused."""
    cause = next(_sidecars(path), None)
    if tiff_page is None:
        cause = cause or ("a JPEG 2000 map" if is_placed else None)
    elif _TAGGED_MEANING.search(str(tiff_page.tags.valueof(GDAL_METADATA_TAG, ""))):
        cause = "a raster with GDAL's notes on its bands"
    elif geo.has_position(tiff_page.tags):
        if any(tiff_page.extrasamples) or tiff_page.photometric == 0:
            cause = "a GeoTIFF whose bands are tagged as alpha or as inverted"
        if not cause:
            return geo.is_installed()  # Its values are plain, and only its position needs GDAL.
    if cause:
        geo.rasterio_for(f"reading {cause}")
    return bool(cause)


def is_map_format(path: Path, start: bytes) -> bool:
    """Whether a file that is no image, and begins so, is a raster that GDAL may open."""
    suffix, stem = path.suffix.lower(), os.fspath(path.with_suffix(""))
    if suffix == ".hdr":
        return False
    return bool(
        _STARTS.match(start)
        or suffix in (".hgt", ".sdat")
        or _holds(os.fspath(path), ".hdr", _HEADER)
        or (suffix in _RAW_SUFFIXES and _holds(stem, ".hdr", _HEADER))
    )


def why_not_read(path: Path, start: bytes) -> str | None:
    """Return what to do with a file that mapping software opens and segkit does not."""
    if path.suffix.lower() == ".hdr" and re.search(_HEADER, start):
        return "this is a raster's header; name the file beside it that holds the pixels"
    if _NOT_OPENED.search(start):
        return (
            "VRT, netCDF, HDF, GeoPackage and web maps can refer to other files and servers, so "
            "they are not opened; convert it with gdal_translate -co TILED=YES INPUT OUTPUT.tif"
        )
    return None


def _sidecars(path: Path) -> Iterator[str]:
    name = os.fspath(path)
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 - Paths are ten times slower.
    world_suffixes = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld") if suffix else (".wld",)
    if any(_holds(stem, end.lower(), _WORLD_FILE) for end in world_suffixes):
        yield "an image with a world file"
    for base, end, content in (
        (name, ".aux.xml", _MEANING),
        (name, ".msk", rb"\A(II|MM)"),
        (stem, ".tab", rb"(?i)\A!table"),
        (stem, ".aux", rb"\AEHFA"),
    ):
        if _holds(base, end, content):
            yield f"a raster with a {end} file"


def _holds(base: str, end: str, content: bytes) -> bool:
    """Whether there is such a file, in either of the cases that GDAL tries, with this content."""
    return holds(base + end, content) or holds(base + end.upper(), content)


def holds(name: str, content: bytes) -> bool:
    if not (os.access(name, os.R_OK) and Path(name).is_file()):
        return False
    with Path(name).open("rb") as file:
        return bool(re.search(content, file.read(1 << 22)))

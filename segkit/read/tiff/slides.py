"""Whole slides: finding the specimen at full size among levels, thumbnails and labels.

The layouts are those that https://openslide.org/formats/ describes.
"""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import fromstring

from segkit.errors import SegkitError
from segkit.image.calibration import PixelSize
from segkit.read.raster import describe_axes
from segkit.read.tiff.resolution import microscopic_size, stated_size
from segkit.read.tiff.stack import Plane, Stack, all_directories, is_level

_XMP_TAG = 700
_NUMBER = r"(\d*[.,]?\d+(?:[eE][-+]?\d+)?)"


def open_stack(tiff: Any) -> Stack | None:
    first = tiff.pages.first
    readers: list[tuple[bool, Callable[[list[Any]], Stack]]] = [
        (first.is_svs, _aperio),
        (first.is_qpi or "<PerkinElmer-QPI-" in first.description[:200], _akoya),
        (first.is_ndpi, _hamamatsu),
        (first.is_scn, _leica),
        (first.is_philips, _philips),
        (first.is_bif, _ventana),
    ]
    read = next((read for fits, read in readers if fits), None)
    return read(all_directories(tiff))._replace(is_slide=True) if read else None


def _aperio(directories: list[Any]) -> Stack:
    side = _number(rf"\bMPP *= *{_NUMBER}", directories[0].description)
    return _pyramid(_alone(directories), PixelSize.measured(side, side, "um"))


def _hamamatsu(directories: list[Any]) -> Stack:
    return _pyramid(_alone(directories), stated_size(directories[0]))


def _philips(directories: list[Any]) -> Stack:
    pattern = rf'"DICOM_PIXEL_SPACING"[^>]*>\D*?{_NUMBER}\D+?{_NUMBER}'
    match = re.search(pattern, directories[0].description)
    y, x = (1000 * float(side) for side in match.groups()) if match else (0, 0)
    return _pyramid(_alone(directories), PixelSize.measured(x, y, "um"))


def _ventana(directories: list[Any]) -> Stack:
    notes = " ".join(str(directory.tags.valueof(_XMP_TAG, "")) for directory in directories)
    if re.search(r'Overlap[XY]="-?0*[1-9]', notes):
        raise SegkitError(
            "the tiles of this Ventana slide overlap; convert it to OME-TIFF with Bio-Formats"
        )
    side = _number(rf'ScanRes="{_NUMBER}', notes)
    largest_first = sorted(directories, key=lambda directory: -directory.size)
    return _pyramid(_alone(largest_first), PixelSize.measured(side, side, "um"))


def _akoya(directories: list[Any]) -> Stack:
    """QPTIFF has a directory for each channel at each size."""

    def channel(directory: Any) -> Plane:
        # The scan profile, further down, has names of its own.
        notes = fromstring(re.sub(r"^\s*<\?.*?\?>", "", directory.description or "<none/>"))
        name = notes.findtext("Biomarker") or notes.findtext("Name")
        return Plane(directory, names=(name,) if name and directory.samplesperpixel == 1 else None)

    sizes = groupby(directories, lambda directory: directory.shape)
    pages = [[channel(directory) for directory in group] for _, group in sizes]
    return _pyramid(pages, stated_size(directories[0]))._replace(is_measured=True)


def _leica(directories: list[Any]) -> Stack:
    """SCN holds scanned regions, and overviews that cover the whole glass. Lengths are in nm."""
    regions: list[list[Plane]] = []
    overviews, n_regions = [], 0
    for glass in fromstring(directories[0].description).findall("{*}collection"):
        for image in glass.findall("{*}image"):
            view, pixels = image.findall("{*}view")[0].attrib, image.findall("{*}pixels")[0]
            x, y = (int(view[key]) / int(pixels.attrib[key]) / 1000 for key in ("sizeX", "sizeY"))
            names = {
                int(c.get("index", 0)): c.get("name", "") for c in image.findall(".//{*}channel")
            }
            places = sorted(
                (int(entry.get("z", 0)), int(entry.get("c", 0)), int(entry.attrib["ifd"]))
                for entry in pixels.findall("{*}dimension")
                if entry.get("r", "0") == "0"
            )
            size = PixelSize.measured(x, y, "um")
            depths = [
                [Plane(directories[n], 0, (names.get(c, ""),), size) for _, c, n in channels]
                for _, channels in groupby(places, lambda place: place[0])
            ]
            if all(view[key] == glass.get(key) for key in ("sizeX", "sizeY")):
                overviews += depths
            else:
                regions, n_regions = regions + depths, n_regions + 1
    pages = regions or overviews
    axes = f"{n_regions} scanned regions" if n_regions > 1 else describe_axes({"Z": len(pages)})
    return Stack(len(pages), pages.__getitem__, axes)


def _alone(directories: list[Any]) -> list[list[Plane]]:
    return [[Plane(directory)] for directory in directories]


def plain_pyramid(directories: list[Any]) -> Stack | None:
    """Return tiled directories as one page, if all but the first are its levels."""
    full, *rest = directories
    if rest and all(part.is_tiled and is_level(part, full) for part in rest) and full.is_tiled:
        return _pyramid(_alone(directories), microscopic_size(full))
    return None


def _pyramid(pages: list[list[Plane]], size: PixelSize | None) -> Stack:
    """Those of the first page's size are focal planes. The others follow them as spare pages."""
    full = pages[0][0].directory
    depths = [page for page in pages if page[0].directory.shape == full.shape]
    ordered = depths + [page for page in pages if page[0].directory.shape != full.shape]

    def planes(index: int) -> list[Plane]:
        directory, own = ordered[index][0].directory, size
        if size and index >= len(depths):
            x, y = full.imagewidth / directory.imagewidth, full.imagelength / directory.imagelength
            own = size._replace(x=size.x * x, y=size.y * y) if is_level(directory, full) else None
        return [plane._replace(pixel_size=own) for plane in ordered[index]]

    return Stack(len(depths), planes, describe_axes({"Z": len(depths)}), len(pages) - len(depths))


def _number(pattern: str, text: str) -> float:
    match = re.search(pattern, text)
    return float(match[1].replace(",", ".")) if match else 0.0

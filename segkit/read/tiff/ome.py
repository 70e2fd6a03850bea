"""OME-TIFF, whose XML says which directory of which file holds each plane.

A file's pages are the images, depths and times of which it holds a plane. Channels that lie in
other files are fetched, but only from the same folder.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from segkit.errors import SegkitError
from segkit.image.calibration import PixelSize
from segkit.read.raster import describe_axes, is_aside
from segkit.read.tiff.stack import MISSING, Plane, Stack, plane_count
from segkit.support.text import printable


class _Place(NamedTuple):
    file: str | None
    """None for the file that was opened."""
    directory: int


class _Page(NamedTuple):
    image: Element
    position: tuple[tuple[str, int], ...]
    channels: dict[int, _Place]


def open_stack(tiff: Any, path: Path, open_tiff: Callable[[Path], Any]) -> Stack | None:
    """Return None if the XML is broken, or describes none of this file's planes."""
    try:
        root = fromstring(tiff.pages.first.description)
    except ParseError:
        return None
    uuid = root.get("UUID")
    if (pointer := root.find("{*}BinaryOnly")) is not None:
        if (other := _beside(path, pointer.get("MetadataFile", ""))) is None:
            return None
        is_xml = other.suffix.lower() in (".ome", ".xml")
        root = fromstring(other.read_bytes() if is_xml else open_tiff(other).pages[0].description)
    files = {(link.text or "").strip(): link.get("FileName") for link in root.findall(".//{*}UUID")}
    if uuid not in files:  # The name serves only here, since files get renamed.
        uuid = next((key for key, name in files.items() if path.name == name), None)
        uuid = next(iter(files)) if len(files) == 1 else uuid
    pages = [
        page for image in root.findall("{*}Image") for page in _pages(image, uuid, len(tiff.pages))
    ]
    main = [page for page in pages if not is_aside(page.image.get("Name", ""))]
    if not (pages := main or pages):
        return None

    def planes(index: int) -> list[Plane]:
        return list(_planes(pages[index], tiff, path, open_tiff))

    return Stack(len(pages), planes, _axes(pages), is_measured=True)


def _pages(image: Element, uuid: str | None, n_directories: int) -> list[_Page]:
    if (pixels := image.find("{*}Pixels")) is None:
        return []
    sizes = {axis: int(pixels.attrib[f"Size{axis}"]) for axis in _order(pixels)}
    sizes["C"] = _n_channel_planes(pixels)
    shape, total = tuple(sizes.values()), plane_count(sizes)
    pages: dict[tuple[tuple[str, int], ...], dict[int, _Place]] = {}
    for data in pixels.findall("{*}TiffData"):
        link = data.find("{*}UUID")
        is_own = link is None or (link.text or "").strip() == uuid
        file = None if link is None or is_own else link.get("FileName", "")
        firsts = [int(data.get(f"First{axis}", 0)) for axis in sizes]
        start = int(np.ravel_multi_index(firsts, shape))
        count = int(data.get("PlaneCount", data.get("NumPlanes", "IFD" in data.attrib)))
        numbers = np.arange(start, min(start + (count or n_directories), total))
        places = np.transpose(np.unravel_index(numbers, shape)).tolist()
        for directory, place in enumerate(places, int(data.get("IFD", 0))):
            position = dict(zip(sizes, place, strict=True))
            channel = position.pop("C")
            pages.setdefault(tuple(position.items()), {})[channel] = _Place(file, directory)
    return [
        _Page(image, position, channels)
        for position, channels in sorted(pages.items())
        if any(place.file is None for place in channels.values())
    ]


def _order(pixels: Element) -> str:
    """Return the axes beyond x and y, the slowest first."""
    return pixels.get("DimensionOrder", "XYCZT")[:1:-1]


def _n_channel_planes(pixels: Element) -> int:
    """SizeC counts red, green and blue, even where one plane holds all three."""
    channel = pixels.find("{*}Channel")
    together = 1 if channel is None else int(channel.get("SamplesPerPixel", 1))
    return max(1, int(pixels.attrib["SizeC"]) // max(1, together))


def _planes(
    page: _Page, tiff: Any, path: Path, open_tiff: Callable[[Path], Any]
) -> Iterator[Plane]:
    pixels = page.image.findall("{*}Pixels")[0]
    first = min(place.directory for place in page.channels.values() if place.file is None)
    if first >= len(tiff.pages):
        raise SegkitError(MISSING)
    own = tiff.pages[first].aspage()
    names = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]
    each, n_samples = own.samplesperpixel, int(pixels.attrib["SizeC"])
    x, y = (float(pixels.get(f"PhysicalSize{axis}", "nan")) for axis in "XY")
    size = PixelSize.measured(x, y, *(pixels.get(f"PhysicalSize{a}Unit", "um") for a in "XY"))
    # Some writers leave out SamplesPerPixel.
    for channel in range(1 if each == n_samples else _n_channel_planes(pixels)):
        named = tuple(names[channel * each :][:each]) if len(names) == n_samples else None
        plane, place = Plane(own, 0, named, size), page.channels.get(channel)
        remedy = "or choose the other channels with --bands"
        if place is None:
            yield plane._replace(lost=f"channel {channel + 1} was not stored; save it, {remedy}")
        elif place.file is None and place.directory >= len(tiff.pages):
            yield plane._replace(lost=MISSING)
        elif place.file is None:
            yield plane._replace(directory=tiff.pages[place.directory].aspage())
        elif other := _beside(path, place.file):
            yield plane._replace(directory=open_tiff(other).pages[place.directory].aspage())
        else:
            where = f"channel {channel + 1} is in {printable(place.file) or 'another file'}"
            yield plane._replace(lost=f"{where}; put that in this folder, {remedy}")


def _beside(path: Path, name: str) -> Path | None:
    other = path.parent / re.split(r"[/\\]", name)[-1]
    return other if other.is_file() else None


def _axes(pages: list[_Page]) -> str:
    images = list(dict.fromkeys(page.image for page in pages))
    positions = [dict(page.position) for page in pages if page.image is images[0]]
    sizes = {axis: len({place[axis] for place in positions}) for axis in positions[0]}
    if len(images) == 1:
        return describe_axes(sizes)
    names = ", ".join(printable(image.get("Name", "no name")) for image in images[:3])
    within = f", the first with {axes}" if (axes := describe_axes(sizes)) else ""
    return f"{len(images)} series ({names}{', ...' * (len(images) > 3)}){within}"

"""The metadata of OME-Zarr, versions 0.1 to 0.5 (https://ngff.openmicroscopy.org)."""

import math
from itertools import count, takewhile
from typing import Any, NamedTuple

from segkit.errors import SegkitError
from segkit.image.calibration import PixelSize
from segkit.read.raster import is_aside
from segkit.support.text import printable

_LETTERS = {"channel": "C", "band": "C", "time": "T"}


class Volume(NamedTuple):
    """An array and the name of each axis. "Y" and "X" are among them; "C" holds the channels."""

    array: Any
    axes: list[str]
    band_names: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    is_opencv: bool = False


def images_in(group: Any) -> list[Volume]:
    """Return a group's image, or its series as bioformats2raw writes them, at full size."""
    notes = _notes(group)
    if notes.get("multiscales"):
        return [_image(group)]
    if "bioformats2raw.layout" in notes and "plate" not in notes:
        listed = _notes(group["OME"]).get("series") if "OME" in group else None
        paths = listed or takewhile(group.__contains__, map(str, count()))
        series = [group[path] for path in paths]
        names = [str(_notes(one)["multiscales"][0].get("name", "")) for one in series]
        main = [one for one, name in zip(series, names, strict=True) if not is_aside(name)]
        if series:
            return [_image(one) for one in main or series]
    inside = ", ".join(map(printable, sorted(group.keys())[:5])) or "nothing"
    raise SegkitError(f"this is a Zarr group, which holds {inside}; name an image inside it")


def lettered(axes: list[dict[str, Any]]) -> list[str]:
    """Return C, T, Z, Y or X for each axis that is one, by its type or else by its name."""
    names = [str(axis["name"]).lower() for axis in axes]
    letters = [
        _LETTERS.get(axis.get("type", name)) or (name.upper() if len(name) == 1 else name)
        for axis, name in zip(axes, names, strict=True)
    ]
    if not {"Y", "X"} <= set(letters):
        spatial = [n for n, axis in enumerate(axes) if axis.get("type") == "space"]
        for n, letter in zip(reversed(spatial), "XYZ", strict=False):
            letters[n] = letter
    return letters


def _notes(group: Any) -> dict[str, Any]:
    attributes = group.attrs.asdict()
    return attributes.get("ome", attributes)


def _image(group: Any) -> Volume:
    notes = _notes(group)
    pyramid = notes["multiscales"][0]
    level = pyramid["datasets"][0]
    axes = [a if isinstance(a, dict) else {"name": a} for a in pyramid.get("axes", "tczyx")]
    letters = lettered(axes)
    if len(set(letters)) != len(letters) or not {"Y", "X"} <= set(letters):
        names = ", ".join(printable(str(axis["name"])) for axis in axes)
        raise SegkitError(f"the axes must include y and x, and none twice, not {names}")
    steps = [
        step for part in (level, pyramid) for step in part.get("coordinateTransformations", ())
    ]
    scales = [step["scale"] for step in steps if "scale" in step]
    places = letters.index("X"), letters.index("Y")
    x, y = (math.prod(scale[n] for scale in scales) if scales else 0 for n in places)
    size = PixelSize.measured(x, y, *(axes[n].get("unit") or "" for n in places))
    channels = (notes.get("omero") or {}).get("channels", ())
    labels = tuple(str(channel.get("label") or "") for channel in channels)
    return Volume(group[level["path"]], letters, labels, size)

"""ImageJ's TIFF: channels, slices and frames, their labels, and the calibration."""

import math
import re
from typing import Any

from tifffile import RESUNIT

from segkit.image.calibration import PixelSize
from segkit.read.tiff.resolution import sides
from segkit.read.tiff.stack import Stack, all_directories

_ORDERS = ("czt", "ctz", "zct", "ztc", "tcz", "tzc")
# Bio-Formats labels a plane by its place and its file, and "Images to Stack" by its file.
_NO_CHANNEL_NAME = re.compile(r"^[czt]:\d+/\d+|\.(tiff?|png|jpe?g|czi|nd2|lif|lsm)\b", re.I)


def open_stack(tiff: Any) -> Stack:
    notes, first = tiff.imagej_metadata, tiff.pages.first
    directories = [page for page in all_directories(tiff) if not (page.is_reduced or page.is_mask)]
    directories = directories or [first]
    counts = {"C": "channels", "Z": "slices", "T": "frames"}
    order = notes.get("order") if notes.get("order") in _ORDERS else _ORDERS[0]
    sizes = {axis: max(1, int(notes.get(counts[axis], 1))) for axis in order[::-1].upper()}
    n_images = int(notes.get("images", 1))
    # Other writers count the samples of one directory as channels.
    are_samples = first.samplesperpixel == sizes["C"] > 1 and (
        first.shaped[0] > 1 or max(n_images, len(directories)) == sizes["Z"] * sizes["T"]
    )
    if are_samples:
        sizes["C"] = 1
    if set(sizes.values()) == {1}:
        is_run = len(directories) == 1 and not are_samples
        sizes = {"I": max(n_images, 1) if is_run else len(directories)}
    names = _channel_names(notes.get("Labels"), sizes)
    return Stack.on_axes(sizes, directories, names, _pixel_size(notes, first))


def _channel_names(labels: Any, sizes: dict[str, int]) -> list[str]:
    """Return the planes' labels, if those are the same at every depth and time."""
    count = sizes.get("C", 1)
    if count == 1 or not isinstance(labels, list):
        return []
    step = math.prod(list(sizes.values())[list(sizes).index("C") + 1 :])
    pairs = {(n // step % count, label.partition("\n")[0]) for n, label in enumerate(labels)}
    names = [name for _, name in sorted(pairs)]
    return names if len(names) == count and not any(map(_NO_CHANNEL_NAME.search, names)) else []


def _pixel_size(notes: dict[str, Any], directory: Any) -> PixelSize | None:
    (x, y), unit = sides(directory), _unescaped(notes.get("unit", ""))
    if unit == "um" and directory.resolutionunit == RESUNIT.CENTIMETER:  # As ImageJ takes it.
        x, y = x * 10_000, y * 10_000
    return PixelSize.measured(x, y, unit, _unescaped(notes.get("yunit", unit)))


def _unescaped(text: object) -> str:
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), str(text))

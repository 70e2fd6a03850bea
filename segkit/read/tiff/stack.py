"""Which of a TIFF's directories make a page."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from segkit.image.calibration import Georeference, PixelSize
from segkit.read.raster import describe_axes

MISSING = (
    "the file lacks planes that it lists, so it is truncated or was copied in part; "
    "--page N or --bands reads those that are left"
)
_MOST_PLANES = 1 << 22


class Plane(NamedTuple):
    """A channel of a page, or all of them if they are stored together.

    Attributes:
        directory: tifffile's page or frame.
        skipped: How many planes lie between the directory's own and this one. A large ImageJ
            stack has one directory for all.
        names: The name of each band.
        lost: Why the plane cannot be read. `directory` is then that of another channel.
    """

    directory: Any
    skipped: int = 0
    names: tuple[str, ...] | None = None
    pixel_size: PixelSize | None = None
    lost: str | None = None
    georeference: Georeference | None = None


class Stack(NamedTuple):
    """The pages of a file. `n_pages`, `axes` and `n_spare` are as in `Document`.

    Attributes:
        is_measured: Whether a palette or an inversion is for display only.
        has_channels: Whether samples that are tagged red, green and blue are plain bands.
        is_slide: Whether tiles that were left out have no data.
    """

    n_pages: int
    planes: Callable[[int], list[Plane]]
    axes: str = ""
    n_spare: int = 0
    is_measured: bool = False
    has_channels: bool = False
    is_slide: bool = False

    @classmethod
    def on_axes(
        cls,
        sizes: dict[str, int],
        directories: Sequence[Any],
        names: Sequence[str] = (),
        pixel_size: PixelSize | None = None,
    ) -> Stack:
        """Arrange measured planes on axes, the slowest first. "C" is that of the channels."""
        first, count = directories[0], plane_count(sizes)
        end = first.dataoffsets[0] + count * first.nbytes
        is_run = (
            len(directories) == 1 and first.is_contiguous and end <= first.parent.filehandle.size
        )
        numbers = np.arange(count).reshape(tuple(sizes.values()))
        if "C" in sizes:
            numbers = np.moveaxis(numbers, list(sizes).index("C"), -1)
        numbers = numbers.reshape(-1, sizes.get("C", 1))
        each = first.keyframe.samplesperpixel
        are_named = len(names) == each * numbers.shape[1]

        def plane(channel: int, number: int) -> Plane:
            named = tuple(names[channel * each :][:each]) if are_named else None
            if is_run:
                return Plane(first, number, named, pixel_size)
            if number < len(directories):
                return Plane(directories[number], 0, named, pixel_size)
            return Plane(first, lost=MISSING)

        def planes(index: int) -> list[Plane]:
            return [plane(*pair) for pair in enumerate(numbers[index].tolist())]

        axes = describe_axes({axis: size for axis, size in sizes.items() if axis != "C"})
        return cls(len(numbers), planes, axes, is_measured=True)


def plane_count(sizes: dict[str, int]) -> int:
    if (count := math.prod(sizes.values())) > _MOST_PLANES:
        raise ValueError(f"it claims {count:,} planes")
    return count


def all_directories(tiff: Any) -> list[Any]:
    tiff.pages.useframes = False
    return [page.aspage() for page in tiff.pages]


def is_level(directory: Any, full: Any) -> bool:
    """Whether this has the shape of a smaller copy, given that its sides were rounded."""
    x, y = directory.imagewidth / full.imagewidth, directory.imagelength / full.imagelength
    return max(x, y) < 1 and abs(x - y) <= 1 / full.imagewidth + 1 / full.imagelength

"""Which of a TIFF's directories make a page."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from segkit.image.calibration import PixelSize
from segkit.read.raster import describe_axes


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
        first, count = directories[0], math.prod(sizes.values())
        is_run = len(directories) == 1 and count > 1
        if is_run:
            end = first.dataoffsets[0] + count * first.nbytes
            is_whole = first.is_contiguous and end <= first.parent.filehandle.size
        if not (is_whole if is_run else len(directories) >= count):
            raise ValueError(f"some of its {count} planes are missing")
        numbers = np.arange(count).reshape(tuple(sizes.values()))
        if "C" in sizes:
            numbers = np.moveaxis(numbers, list(sizes).index("C"), -1)
        numbers = numbers.reshape(-1, sizes.get("C", 1))
        each = first.keyframe.samplesperpixel
        are_named = len(names) == each * numbers.shape[1]

        def planes(index: int) -> list[Plane]:
            return [
                Plane(
                    first if is_run else directories[number],
                    number if is_run else 0,
                    tuple(names[c * each : (c + 1) * each]) if are_named else None,
                    pixel_size,
                )
                for c, number in enumerate(numbers[index].tolist())
            ]

        axes = describe_axes({axis: size for axis, size in sizes.items() if axis != "C"})
        return cls(len(numbers), planes, axes, is_measured=True)


def all_directories(tiff: Any) -> list[Any]:
    tiff.pages.useframes = False
    return [page.aspage() for page in tiff.pages]


def is_level(directory: Any, full: Any) -> bool:
    """Whether this has the shape of a smaller copy, given that its sides were rounded."""
    x, y = directory.imagewidth / full.imagewidth, directory.imagelength / full.imagelength
    return max(x, y) < 1 and abs(x - y) <= 1 / full.imagewidth + 1 / full.imagelength

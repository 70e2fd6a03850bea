"""What every decoder hands to the reader."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from segkit.errors import SegkitError
from segkit.image.calibration import Georeference
from segkit.image.tiles import Window
from segkit.support.arrays import Array

MAX_PIXELS = 500_000_000


@dataclass(frozen=True, eq=False)
class Raster:
    """One page as it is stored.

    Attributes:
        samples: (H, W, C) in the file's band order, without alpha.
        model: "gray", "rgb", "cmyk" or "bands".
        alpha: (H, W), zero where the page is transparent.
        profile: The ICC profile.
        orientation: The EXIF orientation, 1 to 8.
        nodata: The file's own no-data value.
        stored: The values in the file, where `samples` are those after a palette or an inversion.
    """

    samples: Array
    model: str
    alpha: Array | None = None
    profile: bytes | None = None
    orientation: int = 1
    nodata: float | None = None
    georeference: Georeference | None = None
    stored: Array | None = None

    @classmethod
    def of(
        cls, samples: Array, profile: bytes | None, orientation: int = 1, *, cmyk: bool = False
    ) -> Raster:
        """Wrap grey, RGB or CMYK samples, whose last band is alpha if there is one too many."""
        samples = samples.reshape(*samples.shape[:2], -1)
        model, depth = ("cmyk", 4) if cmyk else ("rgb", 3) if samples.shape[2] > 2 else ("gray", 1)
        alpha = samples[..., depth] if samples.shape[2] > depth else None
        return cls(samples[..., :depth], model, alpha, profile, orientation)


class Tiling(NamedTuple):
    """How to read a part of a page without the rest."""

    tile_shape: tuple[int, int]
    decode: Callable[[Window], Raster]


class Page(NamedTuple):
    """A page of which only the header has been read."""

    width: int
    height: int
    n_bands: int
    decode: Callable[[], Raster]
    tiling: Tiling | None = None


class Document(NamedTuple):
    """An open file. `page` counts from 0."""

    n_pages: int
    page: Callable[[int], Page]


class DamagedError(SegkitError):
    """A decoder gave up on a file of its own format."""

    @classmethod
    def because(cls, detail: object) -> DamagedError:
        lines = str(detail).strip().splitlines() or ["no detail"]
        return cls(f"the file is truncated or damaged ({lines[0].strip()}); get a new copy")

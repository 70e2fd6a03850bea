"""What every decoder hands to the reader."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image.calibration import Georeference, PixelSize
from segkit.image.tiles import Window
from segkit.support.arrays import Array
from segkit.support.text import printable

MAX_PIXELS = 500_000_000
RGB = ("red", "green", "blue")
_AXIS_NOUNS = {"Z": "depths (Z)", "T": "time points (T)", "P": "positions", "M": "mosaic tiles"}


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
        absent: (C, H, W), true where a band has no data. It takes the place of a search for
            `nodata`.
        scaling: (2, C), each band's scale and offset.
    """

    samples: Array
    model: str
    alpha: Array | None = None
    profile: bytes | None = None
    orientation: int = 1
    nodata: float | None = None
    georeference: Georeference | None = None
    stored: Array | None = None
    absent: Array | None = None
    scaling: Array | None = None
    band_names: tuple[str, ...] | None = None
    pixel_size: PixelSize | None = None

    @classmethod
    def of(
        cls, samples: Array, profile: bytes | None, orientation: int = 1, *, cmyk: bool = False
    ) -> Raster:
        """Wrap grey, RGB or CMYK samples, whose last band is alpha if there is one too many."""
        samples = samples.reshape(*samples.shape[:2], -1)
        model, depth = ("cmyk", 4) if cmyk else ("rgb", 3) if samples.shape[2] > 2 else ("gray", 1)
        alpha = samples[..., depth] if samples.shape[2] > depth else None
        return cls(samples[..., :depth], model, alpha, profile, orientation)

    @classmethod
    def stacked(cls, parts: list[Raster]) -> Raster:
        """Return the bands of all parts, side by side."""
        if len(parts) == 1:
            return parts[0]
        counts = [part.samples.shape[2] for part in parts]
        samples = np.concatenate([part.samples for part in parts], axis=2)
        alphas = [part.alpha > 0 for part in parts if part.alpha is not None]

        def joined(field: str, axis: int, blank: Callable[[int], Array]) -> Array | None:
            own = [getattr(part, field) for part in parts]
            if all(values is None for values in own):
                return None
            pairs = zip(own, counts, strict=True)
            return np.concatenate([blank(n) if v is None else v for v, n in pairs], axis)

        names = (part.names or ("",) * n for part, n in zip(parts, counts, strict=True))
        return replace(
            parts[0],
            samples=samples,
            model="bands",
            alpha=np.logical_and.reduce(alphas) if alphas else None,
            stored=None,
            absent=joined("absent", 0, lambda n: np.zeros((n, *samples.shape[:2]), np.bool_)),
            scaling=joined("scaling", 1, lambda n: np.repeat([[1.0], [0.0]], n, axis=1)),
            band_names=sum(names, ()),
        )

    @property
    def names(self) -> tuple[str, ...] | None:
        """A name for each band, if the file gives any. It may go on to name alpha."""
        count = self.samples.shape[2]
        names = tuple(name.strip() for name in (self.band_names or ())[:count])
        return names if len(names) == count and any(names) else None

    def with_bands(self, chosen: list[int]) -> Raster:
        """Return these bands, from 0, as plain ones."""
        names = self.names
        return replace(
            self,
            samples=self.samples.take(chosen, axis=2),
            model="bands",
            absent=None if self.absent is None else self.absent[chosen],
            scaling=None if self.scaling is None else self.scaling[:, chosen],
            band_names=names and tuple(names[band] for band in chosen),
        )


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
    """An open file.

    Attributes:
        page: Returns a page, from 0: in one part, or in one for each channel.
        axes: What tells the pages apart, in words.
        n_spare: How many levels and labels follow the pages. They need no choice, but allow one.
    """

    n_pages: int
    page: Callable[[int], list[Page]]
    axes: str = ""
    n_spare: int = 0


def describe_axes(sizes: dict[str, int]) -> str:
    """Return, say, "3 time points (T), each with 5 depths (Z)". I and Q are unknown axes."""
    return ", each with ".join(
        f"{size} {_AXIS_NOUNS.get(axis, f'steps along {printable(axis)}')}"
        for axis, size in sizes.items()
        if size > 1 and axis not in ("I", "Q")
    )


def is_aside(name: str) -> bool:
    """Whether a series of this name shows a slide's label or outline, and not its specimen."""
    return bool(re.fullmatch(r"(label|macro|overview|thumbnail)([ _]image)?", name, re.IGNORECASE))


class DamagedError(SegkitError):
    """A decoder gave up on a file of its own format."""

    @classmethod
    def because(cls, detail: object) -> DamagedError:
        lines = str(detail).strip().splitlines() or ["no detail"]
        return cls(f"the file is truncated or damaged ({lines[0].strip()}); get a new copy")

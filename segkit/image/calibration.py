"""What ties an image to the world: the size of its pixels, and its place on a map."""

from __future__ import annotations

from typing import NamedTuple

from segkit.errors import SegkitError
from segkit.support import checks


class PixelSize(NamedTuple):
    """The width and the height of a pixel. `unit` is empty when nobody has named it."""

    x: float
    y: float
    unit: str = ""

    @classmethod
    def checked(cls, size: float | tuple[float, float] | tuple[float, float, str]) -> PixelSize:
        """Take one side for both, (x, y), or (x, y, unit)."""
        x, y, *unit = size if isinstance(size, tuple | list) and len(size) > 1 else (size, size)
        if len(unit) > 1 or not all(isinstance(name, str) for name in unit):
            raise SegkitError(f"pixel_size must be a side, (x, y) or (x, y, unit), not {size!r}")
        return cls(checks.positive("pixel_size", x), checks.positive("pixel_size", y), *unit)

    @property
    def area(self) -> float:
        return self.x * self.y


StatedPixelSize = float | tuple[float, float] | tuple[float, float, str]


class Georeference(NamedTuple):
    """Where an image lies on a map."""

    transform: tuple[float, ...]
    """(a, b, c, d, e, f): pixel corner (x, y) lies at (a x + b y + c, d x + e y + f)."""
    crs: str | None
    """The coordinate reference system, as WKT."""

"""What ties an image to the world: the size of its pixels, and its place on a map."""

from __future__ import annotations

import math
from typing import NamedTuple

from segkit.errors import SegkitError
from segkit.support import checks

_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "pm": 1e-12, "km": 1e3}
_METRES |= {"angstrom": 1e-10, "inch": 0.0254, "ft": 0.3048}
_PREFIXES = {
    "": "",
    "kilo": "k",
    "centi": "c",
    "milli": "m",
    "micro": "u",
    "nano": "n",
    "pico": "p",
}
_SPELLINGS = {
    **{f"{long}{end}": f"{p}m" for long, p in _PREFIXES.items() for end in ("meter", "metre")},
    **dict.fromkeys(("micron", "\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m"), "um"),
    "å": "angstrom",
    "in": "inch",
    "inche": "inch",
    "foot": "ft",
    "feet": "ft",
}
_NO_UNITS = ("", "pixel", "px", "pix", "unit", "unknown", "none", "reference frame")
_DEFAULT_DPI = (72, 96, 300)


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
        return cls(
            checks.positive("pixel_size", x),
            checks.positive("pixel_size", y),
            *map(unit_name, unit),
        )

    @classmethod
    def measured(cls, x: float, y: float, unit: str, y_unit: str | None = None) -> PixelSize | None:
        """Return the size that a file states, unless it is no measurement.

        Converters carry a screen's or a scanner's dpi into ImageJ and OME files as a length.
        """
        unit, y_unit = unit_name(unit), unit_name(unit if y_unit is None else y_unit)
        if y_unit != unit:
            y *= _METRES.get(y_unit, math.nan) / _METRES.get(unit, math.nan)
        if not unit or not (0 < x < math.inf and 0 < y < math.inf):
            return None
        dpi = 0.0254 / x / _METRES.get(unit, math.inf)
        is_round = unit == "inch" and 72 <= round(dpi) <= 1200 and abs(dpi - round(dpi)) < 0.02
        is_usual = any(math.isclose(dpi, usual, rel_tol=2e-4) for usual in _DEFAULT_DPI)
        if x == y and (is_usual or is_round):
            return None
        # Changing the unit leaves noise in the last digits.
        return cls(float(f"{x:.15g}"), float(f"{y:.15g}"), unit)

    @property
    def area(self) -> float:
        return self.x * self.y


def unit_name(text: str) -> str:
    """Return one spelling for a unit, so that files by different makers share a table."""
    word = text.strip().lower().removesuffix("s")
    return "" if word in _NO_UNITS else _SPELLINGS.get(word, text.strip())


StatedPixelSize = float | tuple[float, float] | tuple[float, float, str]


class Georeference(NamedTuple):
    """Where an image lies on a map."""

    transform: tuple[float, ...]
    """(a, b, c, d, e, f): pixel corner (x, y) lies at (a x + b y + c, d x + e y + f)."""
    crs: str | None
    """The coordinate reference system, as WKT."""

    def moved(self, x: int, y: int) -> Georeference:
        """Return the position of the part that starts at this pixel."""
        a, b, c, d, e, f = self.transform
        return self._replace(transform=(a, b, a * x + b * y + c, d, e, d * x + e * y + f))

"""The filters that describe a pixel's surroundings: their names, outputs and reach.

Model files name these filters, so what a name computes must never change. Scales and windows are
a Gaussian's deviation in pixels.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

GRID = 4
"""Responses that vary slowly are kept for every fourth pixel."""


class Unit(Enum):
    COLOR = auto()
    """A plane for each channel, in the image's values."""
    DIFFERENCE = auto()
    """Of brightness, with a sign."""
    ENERGY = auto()
    """The mean size of such differences. Its logarithm is the feature."""


class Filter(NamedTuple):
    family: str
    scale: int
    window: int = 0

    @property
    def unit(self) -> Unit:
        return _FAMILIES[self.family][0]

    @property
    def outputs(self) -> tuple[str, ...]:
        return _FAMILIES[self.family][1]

    @property
    def is_smooth(self) -> bool:
        return self.family in ("energy", "roughness") or (
            self.family == "color" and self.scale >= GRID
        )

    def __str__(self) -> str:
        return " ".join(str(part) for part in self if part)


Filters = tuple[Filter, ...]
"""One of the family "color", and then any others."""
_SPOTS = ("dark spots", "bright spots")
_FAMILIES = {
    "color": (Unit.COLOR, ()),
    "surround": (Unit.DIFFERENCE, ("above the surround",)),
    "ridge": (Unit.DIFFERENCE, ("valley", "ridge", "slope")),
    "line": (Unit.DIFFERENCE, ("dark line", "bright line")),
    "extremes": (Unit.DIFFERENCE, ("above the darkest", "below the brightest")),
    "coherence": (Unit.ENERGY, ("edges across", "edges along")),
    "roughness": (Unit.ENERGY, ("edges", *_SPOTS)),
    "energy": (Unit.ENERGY, ("x edges", "y edges", "falling edges", "rising edges", *_SPOTS)),
}


def _at(family: str, scales: Sequence[int], window: int = 0) -> Filters:
    return tuple(Filter(family, scale, window) for scale in scales)


FOR_CLUSTERS = (Filter("color", 8), *_at("energy", (1, 2, 4), 8))
FOR_TEACHING = {
    "fine structure": (
        Filter("color", 1),
        *_at("surround", (1, 2, 4, 8)),
        *_at("ridge", (1, 2, 4)),
        *_at("line", (2, 4)),
        *_at("extremes", (2, 4)),
        *(Filter("coherence", 1, 2), Filter("coherence", 2, 4), Filter("roughness", 1, 4)),
    ),
    "roughness": (Filter("color", 4), *_at("roughness", (1, 2, 4), 8)),
    "texture": (Filter("color", 4), *_at("energy", (1, 2, 4), 4)),
    "coarse texture": (Filter("color", 16), *_at("energy", (4, 8, 16), 24)),
}
BY_NAME = {str(one): one for some in (FOR_CLUSTERS, *FOR_TEACHING.values()) for one in some}


def reach(filters: Filters) -> int:
    """Return how many pixels away a value still matters."""
    return max((4 * one.scale + 5 * one.window // 2 + 2 * GRID for one in filters), default=0)

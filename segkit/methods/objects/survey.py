"""The choice of the working scale, from what the network sees at a few scales."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from segkit.image.tiles import Window
from segkit.methods._composites import Composites
from segkit.methods.objects import pyramid
from segkit.methods.objects.cues import Cues
from segkit.methods.objects.finder import Finder
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scale import BEST_WIDTH, Scale
from segkit.support.arrays import Array, Floats

Reader = Callable[[list[Window], float], Iterable[Level]]
"""Gives windows of the rendered image, reduced by a factor."""

_LEAST_WIDTH, _SMALL_SHARE = 13, 0.05  # No more than this share of regions may be narrower.
_PLAIN_WIDTH = 9  # Narrower regions are measured again from closer up.
_DOUBT, _SURE = 0.2, 0.8  # Chances of a crowd.
_CLOSEST = 0.6
_THIN = 8  # An image with so short a side can show no texture.
_WINDOW_SIDE = 192
# The centres of sample windows: evenly spread, and no two in one row or column.
_CENTERS = ((0.2, 0.4), (0.4, 0.8), (0.6, 0.2), (0.8, 0.6))


class Survey(NamedTuple):
    """The network's opinion of some valid cells."""

    crowd: Floats
    widths: Floats
    borders: Floats
    """The mean chance of a border in each."""

    @classmethod
    def of(cls, cues: list[Cues], level: Level) -> Survey:
        """Pool all composites. The one that looks most like a crowd says whether there is one."""

        def by_cell(values: Array) -> Array:
            size = cues[0].crowd.shape[::-1]
            return cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_AREA)

        cover = np.ones(cues[0].crowd.shape) if level.valid is None else by_cell(level.valid)
        shown = cover >= cover.max() / 2
        return cls(
            max((one.crowd[shown] for one in cues), key=np.mean),
            np.concatenate([one.widths[shown] for one in cues]),
            np.concatenate([by_cell(one.chances[..., 0])[shown] for one in cues]),
        )

    def width(self) -> float:
        """Return the median region's width, or less if that would lose the small ones."""
        on_border = np.flatnonzero(self.borders > 0.25)
        on_border = on_border[np.argsort(self.widths[on_border])]
        widths = self.widths[on_border]
        if len(widths) == 0:
            return math.inf
        counts = np.cumsum(self.borders[on_border] / widths)  # An outline grows with the width.
        small, median = widths[np.searchsorted(counts, counts[-1] * np.array([_SMALL_SHARE, 0.5]))]
        return float(min(median, small * BEST_WIDTH / _LEAST_WIDTH))


def choose_scale(
    overview: Survey, shape: tuple[int, ...], composites: Composites, read: Reader
) -> Scale:
    """Look for a crowd in the overview, then ever closer. An image without one stays whole."""

    def close_up(reduction: float) -> Survey | None:
        finder = Finder(composites, Scale(reduction))
        parts = read(_sample_windows(shape, reduction), reduction)
        seen = [Survey.of(finder.cues(part), part) for part in parts if not part.is_hidden]
        return Survey(*map(np.concatenate, zip(*seen, strict=True))) if seen else None

    def is_noise(diameter: float) -> bool:
        """Enlarged noise looks like a fine crowd, which at its own size it does not."""
        if reduction >= 1 or diameter >= _PLAIN_WIDTH:
            return False
        return (own := close_up(1)) is None or own.crowd.mean() < 0.5

    survey: Survey | None = overview
    reduction, least_chance, widest = Scale.overview(shape).reduction, 0.5, math.inf
    if min(shape[:2]) <= _THIN:
        return Scale.of_crowd(min(BEST_WIDTH * reduction, max(shape[:2]) / _THIN), shape)
    while survey:
        chance, width = survey.crowd.mean(), survey.width()
        if chance > least_chance and width < widest:
            diameter, closer = width * reduction, max(reduction / 3, 1)
            if is_noise(diameter):
                break
            if width < _PLAIN_WIDTH and closer < reduction and (survey := close_up(closer)):
                diameter = min(survey.width() * closer, 1.5 * diameter)
            return Scale.of_crowd(float(f"{diameter:.3g}"), shape)
        if chance > _DOUBT and reduction > 1.5 * _CLOSEST and survey is overview:
            reduction, least_chance, widest = max(reduction / 2, _CLOSEST), _SURE, 2 * BEST_WIDTH
        elif reduction > 2:
            # A close-up of a photograph can pass for anything. It counts only if the network is
            # sure, and if the regions were too small to show before.
            reduction, least_chance, widest = max(reduction / 4, 1), _SURE, BEST_WIDTH
        else:
            break
        survey = close_up(reduction)
    return Scale.overview(shape)


def read_from(image: Level, windows: list[Window], reduction: float) -> list[Level]:
    """The `Reader` of an image in memory."""
    return [pyramid.reduce(image.cropped(window), reduction)[-1] for window in windows]


def _sample_windows(shape: tuple[int, ...], reduction: float) -> list[Window]:
    """Return a few windows that together, once reduced, are about as large as an overview."""

    def around(center: float, size: int) -> slice:
        side = min(round(_WINDOW_SIDE * reduction), size)
        start = min(max(round(center * size - side / 2), 0), size - side)
        return slice(start, start + side)

    return [Window(around(y, shape[0]), around(x, shape[1])) for y, x in _CENTERS]

"""What is settled once for a whole image: its tone, and the scales to work at."""

from __future__ import annotations

from contextlib import closing
from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image.tiled import TILE_SIDE, TiledImage
from segkit.image.tiles import Tile, Window
from segkit.methods.particles.scales import Scale, choose_scales, stated_scale, trust
from segkit.methods.particles.survey import Sightings, look_over
from segkit.methods.particles.tone import Tone, sample
from segkit.support.arrays import Array

_MOST_SEEN_WHOLE = 4 * TILE_SIDE**2
_ENOUGH_WINDOWS, _ENOUGH_OBJECTS = 4, 30


class Plan(NamedTuple):
    tone: Tone
    scales: list[Scale]
    """From fine to coarse."""


def make_plan(image: TiledImage, diameter: float | None) -> Plan:
    """Look at windows all over the image, until enough objects have been seen."""
    samples: list[Array] = []
    sightings, n_objects = [], 0.0
    with closing(image.map(_survey, _scattered(image))) as surveys:
        for values, rows in filter(None, surveys):
            samples = [*samples[1 - _ENOUGH_WINDOWS :], values]
            sightings.append(rows)
            n_objects += trust(Sightings(*rows)).sum()
            if len(samples) == _ENOUGH_WINDOWS and n_objects >= _ENOUGH_OBJECTS:
                break
    if not samples:
        raise SegkitError("no pixel is left: all are masked, transparent or NaN")
    tone = Tone.of(np.concatenate(samples), image.header.channels)
    seen = Sightings(*np.hstack(sightings))
    if diameter is None:
        scales = choose_scales(seen, max(image.shape))
    else:
        scales = [stated_scale(seen, diameter)]
    return Plan(tone, [scale.for_image(image.header.n_pixels) for scale in scales])


def _scattered(image: TiledImage) -> list[Window]:
    """Return all windows, in an order whose first few already lie far apart."""
    if image.header.n_pixels <= _MOST_SEEN_WHOLE:
        return [Window.whole(image.shape)]
    windows = image.windows((TILE_SIDE, TILE_SIDE))
    return [windows[i] for i in np.argsort((np.arange(len(windows)) * 0.618034 + 0.5) % 1)]


def _survey(tile: Tile) -> tuple[Array, Array] | None:
    if tile.image.n_valid == 0:
        return None
    image = tile.image.cleaned
    values = sample(image)
    return values, look_over(image, Tone.of(values, image.channels))

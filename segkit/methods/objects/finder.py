"""From one tile at the working scale to its leaves and the order in which they merge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from segkit.filters.search import SearchWindow
from segkit.image import Image, color
from segkit.image.value_range import ValueRange
from segkit.methods._composites import Composites, split
from segkit.methods.objects.cues import Cues
from segkit.methods.objects.graph import RegionGraph
from segkit.methods.objects.leaves import find_modes, group_modes
from segkit.methods.objects.merge import Merges, cost_models
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scale import Scale
from segkit.support.arrays import Array, Floats, Labels
from segkit.support.parallel import map_items

_USUAL_WINDOW = SearchWindow(radius=2, color_radius=7.0, max_iter=1)
_LARGEST_RADIUS, _MOST_STEPS = 40, 5
_LEAST_AREAS = (40, 24)  # Of a leaf in a photograph and in a crowd, as the network sees it.


class Settings(NamedTuple):
    """What the user asks for, in the input's units."""

    spatial_radius: float | None = None
    color_radius: float | None = None
    diameter: float | None = None
    level: float = 0.0
    """The height in the merge tree below which regions are one."""


class Finder(NamedTuple):
    """The choices that all tiles of an image share."""

    composites: Composites
    scale: Scale
    settings: Settings = Settings()

    @property
    def window(self) -> SearchWindow:
        """The window for the working image, which is smaller and may be less faint."""
        radius, color_radius = _USUAL_WINDOW.radius, _USUAL_WINDOW.color_radius
        if self.settings.spatial_radius is not None:
            radius = round(self.settings.spatial_radius / max(self.scale.reduction, 1))
            radius = min(max(radius, 1), _LARGEST_RADIUS)
        if self.settings.color_radius is not None:
            color_radius = min(max(self.settings.color_radius * self.composites.gain, 0.01), 1000)
        steps = min(max(radius - 1, _USUAL_WINDOW.max_iter), _MOST_STEPS)  # Wider goes farther.
        return SearchWindow(radius, color_radius * self.scale.grain**0.5, steps)

    @property
    def least_area(self) -> float:
        """The smallest leaf's area in the input's pixels. A small window asks for small ones."""
        share = min(self.window.radius / _USUAL_WINDOW.radius, 1) * self.scale.grain
        return _LEAST_AREAS[self.scale.is_crowd] * share * self.scale.reduction**2

    def cues(self, tile: Level) -> list[Cues]:
        """Return the network's answer to each composite."""
        channels, scale = self.composites.channels, self.scale
        composites = split(tile.filled(tile.pixels))
        return [Cues.of(one, channels, scale.zoom, scale.is_crowd) for one in composites]

    def leaves(
        self, tile: Level, cues: list[Cues] | None = None
    ) -> tuple[Labels, list[RegionGraph]]:
        """Return the mean-shift regions, and their graph in each composite."""
        composites = split(tile.filled(tile.pixels))
        lab = np.concatenate([_lab(one, self.composites.channels) for one in composites])
        window = replace(self.window, n_compared=len(lab))
        jobs: list[Callable[[], Any]] = [
            lambda: cues or self.cues(tile),
            partial(find_modes, lab, tile.valid, window),
        ]
        answers, modes = map_items(lambda job: job(), jobs)
        chances = np.maximum.reduce([one.chances[..., 0] for one in answers])
        least_area = self.least_area / max(self.scale.reduction, 1) ** 2
        labels, n_labels = group_modes(modes, chances, window.color_radius, least_area)
        planes = zip(np.split(lab, len(answers)), answers, strict=True)
        return labels, [RegionGraph.of(labels, n_labels, *composite) for composite in planes]

    def merged(self, tile: Level, cues: list[Cues] | None = None) -> tuple[Labels, Merges]:
        """Return the leaves and their merges."""
        labels, graphs = self.leaves(tile, cues)
        is_crowd = self.scale.is_crowd
        return labels, Merges.by_consensus(graphs, cost_models()[int(is_crowd)], is_crowd)


def _lab(pixels: Array, channels: str) -> Floats:
    """Return (3, H, W) Lab for (H, W, 1 or 3) uint8 pixels."""
    height, width, depth = pixels.shape
    lab = np.zeros((3, height * width), np.float32)
    samples = Image(pixels, channels).samples()
    color.convert(samples, channels, ValueRange(0.0, 255.0), "lab", lab[:depth])
    return lab.reshape(3, height, width)

"""What a drawing needs that a model of photographs lacks.

People overlook a pattern in a photograph, but in a drawing every flat patch is meant, and the
blended pixels between two patches never are.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels.graph import AREA, CONTRAST, LAB, LENGTH
from segkit.methods.objects.scene import Scene
from segkit.support.arrays import Array, Floats, Labels, Mask

_LEAST_STEP = 2.5  # In Lab.
_MOST_INNER_STEPS = 0.8  # For each pixel of a flat region.
_WIDEST_SEAM = 2
_TINY = 16  # Pixels.


class Graphic(NamedTuple):
    is_seam: Mask
    """Which regions are a thin blend of the flat ones on their two sides."""
    is_drawn: Mask
    """Which borders are a clear step between flat regions or seams."""

    @classmethod
    def of(cls, scene: Scene) -> Graphic:
        areas, lengths = scene.regions[:, AREA], scene.borders[:, LENGTH]
        is_thin = areas <= _WIDEST_SEAM * _outline_sums(scene, 1) / 2
        # A region's first pixel makes no step, so it shows flatness only in a tiny image.
        is_flat = scene.inner_steps < _MOST_INNER_STEPS * (areas - (scene.labels.size > _TINY))
        is_patch = is_flat & ~is_thin
        is_seam = is_thin & _lies_between(scene)
        is_seam &= _outline_sums(scene, is_patch[scene.ends[:, ::-1]]) > _outline_sums(scene, 0.3)
        is_clear = scene.borders[:, CONTRAST] > _LEAST_STEP * lengths
        return cls(is_seam, (is_flat | is_seam)[scene.ends].all(axis=1) & is_clear)

    def raise_borders(self, heights: Floats) -> Floats:
        """Return the borders' heights with the drawn ones above zero, in the same order."""
        least = np.where(self.is_drawn, np.exp(np.minimum(heights, 0) / 8), -np.inf)
        return np.maximum(heights, least)

    def without_seams(self, scene: Scene) -> Labels:
        """Return the scene's labels, each pixel of a seam joined to the neighbour most like it."""
        if not self.is_seam.any():
            return scene.labels
        labels, colors = np.pad(scene.labels, 1), _mean_colors(scene)
        flat, width = labels.reshape(-1), labels.shape[1]
        places = np.flatnonzero(self.is_seam[flat])
        for _ in range(_WIDEST_SEAM):
            near = flat[places[:, None] + [-1, 1, -width, width]]
            y, x = np.divmod(places, width)
            gaps = np.square(colors[near] - scene.lab[:, y - 1, x - 1].T[:, None]).sum(axis=2)
            gaps[self.is_seam[near] | (near == 0)] = np.inf
            can_join = gaps.min(axis=1) < np.inf
            flat[places[can_join]] = near[can_join, gaps[can_join].argmin(axis=1)]
            places = places[~can_join]
        return labels[1:-1, 1:-1].copy()


def _mean_colors(scene: Scene) -> Floats:
    return scene.regions[:, LAB : LAB + 3] / np.maximum(scene.regions[:, AREA, None], 1)


def _outline_sums(scene: Scene, values: Array | float) -> Floats:
    """Add up a value for each end of a border along each region's outline."""
    weights = np.broadcast_to(scene.borders[:, LENGTH, None] * values, scene.ends.shape)
    return np.bincount(scene.ends.ravel(), weights.ravel(), len(scene.regions)).astype(np.float64)


def _lies_between(scene: Scene) -> Mask:
    """Return which regions have neighbours in opposite directions of colour, unlike a line."""
    colors = _mean_colors(scene)
    steps = colors[scene.ends[:, 1]] - colors[scene.ends[:, 0]]
    directions = steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-6)
    pulls = [_outline_sums(scene, np.outer(axis, [1, -1])) for axis in directions.T]
    return np.linalg.norm(pulls, axis=0) < _outline_sums(scene, 0.6)

"""What a pixel's colour says about its side, learnt from the image itself."""

from __future__ import annotations

import cv2
import numpy as np

from segkit.cluster.kmeans import KMeans
from segkit.support.arrays import Array, Floats

_N_COLORS, _SAMPLE_SIZE = 48, 3000
_GRID = 24
# How far a colour's evidence reaches, in cells of the grid, and how much it counts.
_REACHES = ((1.0, 0.55), (8.0, 0.2))


class ColorVotes:
    """Tells each pixel on which side the pixels of its colour nearby are: a bilateral grid."""

    def __init__(self, rgb: Array) -> None:
        colors = rgb.reshape(-1, 3).astype(np.float32)
        sample = np.unique(colors[:: len(colors) // _SAMPLE_SIZE + 1], axis=0)
        palette = KMeans(min(_N_COLORS, len(sample)), n_init=1, max_iter=4).fit(sample)
        kinds, centers = palette.predict(colors).reshape(rgb.shape[:2]), palette.cluster_centers_
        self.kinds = kinds
        gaps = ((centers[:, None] - centers) ** 2).sum(axis=2)
        self._alike = np.exp(-gaps / (2 * palette.inertia_ / len(sample) + 8))
        y, x = ((np.arange(size, dtype=np.float32) + 0.5) * _GRID / size for size in rgb.shape[:2])
        self._cells = ((kinds * _GRID + y.astype(int)[:, None]) * _GRID + x.astype(int)).ravel()
        # The grids of all colours lie one below the other, so that one remap reads them all.
        y, x = ((axis - 0.5).clip(0, _GRID - 1) for axis in (y, x))
        self._places = np.dstack(np.broadcast_arrays(x, kinds * _GRID + y[:, None])).astype("f4")
        self._counts = self._pooled(None)

    def evidence(self, chances: Floats) -> Array:
        """Return weighted log odds that each pixel is the subject's, given everyone's chances."""
        odds: Array = np.zeros((), np.float32)
        pooled = zip(self._pooled(chances), self._counts, _REACHES, strict=True)
        for ayes, counts, (_, weight) in pooled:
            doubt = 0.003 * counts + 1e-4 * len(self._cells) / _GRID**2
            odds = odds + weight * np.log((ayes + doubt) / (counts - ayes + doubt))
        return cv2.remap(odds.reshape(-1, _GRID), self._places, None, cv2.INTER_LINEAR)

    def _pooled(self, weights: Floats | None) -> list[Floats]:
        flat = None if weights is None else weights.ravel()
        sums = np.bincount(self._cells, flat, len(self._alike) * _GRID**2).astype(np.float32)
        grids = (self._alike @ sums.reshape(-1, _GRID**2)).reshape(-1, _GRID, _GRID)
        steps = np.subtract.outer(*[np.arange(_GRID, dtype=np.float32)] * 2)
        blurs = [np.exp(-np.minimum((steps / reach) ** 2 / 2, 20)) for reach, _ in _REACHES]
        return [blur @ grids @ blur for blur in blurs]

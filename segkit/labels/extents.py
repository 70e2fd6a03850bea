"""The centroid and box of every label, in one pass."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels import measure as kernels
from segkit.support.arrays import Array, Floats, Labels, Mask
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 20


class Extents(NamedTuple):
    """Indexed by label. A label without pixels has a centroid of NaN and a box of zeros."""

    centroids: Floats
    """(n + 1, 2): the mean x and y, the first pixel's centre being at 0, 0."""
    boxes: Array
    """(n + 1, 4): left, top, width and height, like `cv2.boundingRect`."""

    @classmethod
    def of(cls, labels: Labels, areas: Array) -> Extents:
        height, width = labels.shape

        def measure(top: int, end: int) -> Array:
            extents = np.zeros((len(areas), 6), np.int64)
            extents[:, 2:4] = width, height
            kernels.add_extents(labels[top:end], top, extents)
            return extents

        # Every strip has a table of its own, so many labels call for tall strips.
        parts = np.stack(map_chunks(measure, height, 1 + max(_CHUNK, 256 * len(areas)) // width))
        corners, ends = parts[..., 2:4].min(axis=0), parts[..., 4:].max(axis=0)
        is_present = areas[:, None] > 0
        centroids = (
            parts[..., :2].sum(axis=0) / [2, 1] / np.where(is_present, areas[:, None], np.nan)
        )
        return cls(centroids, np.hstack([corners, ends - corners]) * is_present)

    def touch_edge(self, shape: tuple[int, ...]) -> Mask:
        """Return which labels reach the edge of an image of this shape."""
        left, top, width, height = self.boxes.T
        return (left == 0) | (top == 0) | (left + width == shape[1]) | (top + height == shape[0])

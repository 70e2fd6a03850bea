"""The colours on the two sides of an edge, and the mixtures of them that lie between."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from segkit.methods.cutout.planes import resized
from segkit.support.arrays import Array, Floats, Mask

_NOISE = 3.0  # In levels of 255.
_FADE = 0.02  # What a sample counts for at twice the distance.
_ROW = 1 << 14


def nearby_means(planes: list[Floats], weights: Floats, cell: int) -> Floats:
    """Return (h, w, C) weighted means over the nearest places with weight, on a grid of cells."""
    shape = tuple(-(-size // cell) for size in weights.shape)
    sums = [resized(plane * weights, shape) for plane in planes]
    total = _spread(resized(weights, shape)) + 1e-30
    return np.dstack([_spread(plane) / total for plane in sums])


def _spread(sums: Array) -> Array:
    near = cv2.GaussianBlur(sums, (5, 5), 0)
    if max(sums.shape) <= 2:
        return near
    return near + _FADE * cv2.pyrUp(_spread(cv2.pyrDown(sums)), dstsize=sums.shape[::-1])


class Places(NamedTuple):
    """Some pixels of an image of this shape, at which maps of any other size can be read."""

    rows: Array
    columns: Array
    shape: tuple[int, ...]

    @classmethod
    def of(cls, chosen: Mask, shape: tuple[int, ...]) -> Places:
        """Return the pixels under a mask of any size."""
        full = cv2.resize(chosen.view(np.uint8), shape[1::-1], interpolation=cv2.INTER_NEAREST)
        return cls(*np.divmod(np.flatnonzero(full.view(np.bool_)), shape[1]), shape)

    def read(self, plane: Floats) -> Array:
        """Return the (N,) values of a map, interpolated."""
        count = len(self.rows)
        # OpenCV takes at most 32,767 places in a row.
        y, x = np.zeros((2, count // _ROW + 1, _ROW), np.float32)
        for axis, (out, places) in enumerate(((y, self.rows), (x, self.columns))):
            step = np.float32(plane.shape[axis] / self.shape[axis])
            out.reshape(-1)[:count] = places.astype(np.float32) * step + (step - 1) / 2
        values = cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return values.reshape(-1)[:count]


class Ruler(NamedTuple):
    """Maps of a linear function of colour that is 0 on the background and 1 on the subject.

    It is Fisher's discriminant, so it ignores the ways in which either side varies by itself.
    """

    slopes: Floats
    offset: Floats
    spreads: Floats
    """The standard deviation of the function on the background and on the subject."""
    cell: int

    @classmethod
    def fit(cls, rgb: Array, background: Floats, subject: Floats, cell: int) -> Ruler:
        """Fit to pixels that belong to each side with these weights."""
        planes = list(np.moveaxis(rgb.astype(np.float32) - 128, 2, 0))
        first, second = np.triu_indices(3)
        planes += [planes[i] * planes[j] for i, j in zip(first, second, strict=True)]
        moments = np.array([nearby_means(planes, side, cell) for side in (background, subject)])
        means, squares = moments[..., :3], moments[..., [[3, 4, 5], [4, 6, 7], [5, 7, 8]]]
        covariances = squares - means[..., None] * means[..., None, :]
        pooled, gap = covariances.sum(axis=0), means[1] - means[0]
        # Thin strands and highlights stray from the colours that were seen.
        ridge = _NOISE**2 + 0.05 * np.trace(pooled, axis1=2, axis2=3)
        slopes = np.linalg.solve(
            pooled + ridge[..., None, None] * np.eye(3, dtype="f4"), gap[..., None]
        )
        slopes = slopes[..., 0] / ((slopes[..., 0] * gap).sum(axis=2, keepdims=True) + 1e-3)
        variances = np.einsum("yxi,syxij,yxj->syx", slopes, covariances, slopes)
        variances += (slopes**2).sum(axis=2) + np.exp(-(gap**2).sum(axis=2) / (2 * _NOISE**2))
        offset = -(slopes * (means[0] + 128)).sum(axis=2)
        return cls(
            np.moveaxis(slopes, 2, 0).copy(), offset, np.sqrt(np.maximum(variances, 0)), cell
        )

    def trust(self, most_spread: float) -> Floats:
        """Return 1 where colour tells the sides apart, falling to 0 where they overlap."""
        return ((most_spread - self.spreads.sum(axis=0)) / 0.3).clip(0, 1)

    def shares(self, rgb: Array, places: Places) -> Floats:
        """Return the function's values at some pixels of the image."""
        colors = rgb[places.rows, places.columns].T
        terms = [
            places.read(slope) * color for slope, color in zip(self.slopes, colors, strict=True)
        ]
        return sum(terms, places.read(self.offset))

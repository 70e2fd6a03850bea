"""Local k-means on the pixels of an image. Its clusters are compact, but may be in pieces."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.kernels import superpixels as kernels
from segkit.kernels.simd import WIDTH
from segkit.support.arrays import Array, Floats, Labels, Mask
from segkit.support.parallel import map_chunks, map_items

_N_STEPS = 10
_SAMPLES_ACROSS = 6
"""Centres are fitted on a lattice with at least this many points to a superpixel's side."""
_VALUES_PER_STRIP, _LEAST_ROWS = 3 << 16, 8
# Chosen on the training images of BSDS500.
_CHROMA_WEIGHT, _SPREAD_WEIGHT, _GRAIN_WEIGHT = 2.5, 0.05, 0.5
_FAINTEST = 1e-5  # Of the range from black to white. Fainter differences are rounding.


class _Strip(NamedTuple):
    """Some rows of a lattice of pixels, padded as the kernels need them."""

    top: int
    planes: Floats
    valid: Mask | None

    @classmethod
    def of(cls, image: Image, top: int, end: int, step: int) -> _Strip:
        lattice = np.s_[top * step : end * step : step, ::step]
        pixels = image.pixels[lattice]
        valid = None if image.valid is None else image.valid[lattice]
        height, width = pixels.shape[:2]
        part = Image(np.ascontiguousarray(pixels), image.channels).samples()
        if valid is not None:  # What is stored there may be NaN, or too large to square.
            part = np.where(valid.reshape(-1, 1), part, part[valid.argmax()] if valid.any() else 0)
        features = color_features(image, part).reshape(-1, height, width)
        planes = np.zeros((len(features), height, width + WIDTH), np.float32)
        planes[..., :width] = features
        return cls(top, planes, valid)


@dataclass(frozen=True, eq=False)
class _Centers:
    """Rows of x, y and features, from the top down, with how far each searches in x and y."""

    values: Floats
    seeds: Floats
    """The pixel that each started from, in the same form."""
    reaches: Floats
    side: float
    """Of a square with a superpixel's mean area."""

    @cached_property
    def _heights_and_reach(self) -> tuple[Floats, float]:
        return self.values[:, 1].copy(), self.reaches[:, 1].max() + 1

    def scaled(self, factor: float) -> _Centers:
        scales = np.where(np.arange(self.values.shape[1]) < 2, factor, 1)
        values, seeds = self.values * scales, self.seeds * scales
        return _Centers(values, seeds, self.reaches * factor, self.side * factor)

    def by_height(self) -> _Centers:
        order = self.values[:, 1].argsort(kind="stable")
        rows = (part.take(order, axis=0) for part in (self.values, self.seeds, self.reaches))
        values, seeds, reaches = rows
        return _Centers(values, seeds, reaches, self.side)

    def claim(self, strip: _Strip, color_weight: float) -> tuple[slice, Floats]:
        """Return the centres near a strip, and each pixel's owner among them."""
        shape, (heights, reach) = strip.planes.shape[1:], self._heights_and_reach
        near = slice(*heights.searchsorted([strip.top - reach, strip.top + shape[0] + reach]))
        least, owners = np.full((2, *shape), kernels.UNCLAIMED, np.float32)
        least[:, :-WIDTH] = np.inf if strip.valid is None else np.where(strip.valid, np.inf, -1)
        rivals = self.values[near], self.reaches[near]
        kernels.claim(strip.planes, strip.top, *rivals, color_weight, self.side**-2, least, owners)
        return near, owners

    def moved(self, strips: list[_Strip], color_weight: float) -> _Centers:
        """Return the centres at the means of their pixels.

        One that has lost them all, as a blend of two flat colours does, returns to its seed.
        """

        def add_up(strip: _Strip) -> tuple[slice, Floats]:
            near, owners = self.claim(strip, color_weight)
            sums = np.zeros((near.stop - near.start, self.values.shape[1] + 1))
            kernels.add_up(strip.planes, strip.top, owners, sums)
            return near, sums

        totals = np.zeros((len(self.values), self.values.shape[1] + 1))
        for near, sums in map_items(add_up, strips):
            totals[near] += sums
        counts = totals[:, -1:]
        means = np.divide(totals[:, :-1], counts, out=self.seeds.copy(), where=counts > 0)
        return replace(self, values=means).by_height()


def local_kmeans(image: Image, n_clusters: int, compactness: float) -> Labels:
    """Return (H, W) labels: 0 without data, and 1 for any pixel that no centre reaches."""
    centers = _seeded(image, n_clusters)
    step = max(int(centers.side / _SAMPLES_ACROSS), 1)
    rows = _rows_per_strip(image, step)
    strips = map_chunks(lambda a, b: _Strip.of(image, a, b, step), -(-image.height // step), rows)
    centers = centers.scaled(1 / step).moved(strips, 0.0)
    color_weight = max(compactness * _color_scale(strips, centers), _FAINTEST) ** -2
    for _ in range(_N_STEPS):
        centers = centers.moved(strips, color_weight)
    centers = centers.scaled(step)
    del strips

    labels = np.empty((image.height, image.width), np.int32)

    def label(top: int, end: int) -> None:
        strip = _Strip.of(image, top, end, 1)
        near, owners = centers.claim(strip, color_weight)
        names = np.arange(near.start + 1, near.stop + 2, dtype=np.int32)
        names[0] = 1
        kernels.name_owners(owners, names, labels[top:end])
        if strip.valid is not None:
            labels[top:end] *= strip.valid

    map_chunks(label, image.height, _rows_per_strip(image, 1))
    return labels


def _seeded(image: Image, count: int) -> _Centers:
    """Spread centres evenly over the valid pixels, whatever their shape."""
    valid = image.valid
    counts = np.empty((0, 0), np.int32) if valid is None else cv2.integral(valid.view(np.uint8))
    boxes, seeds = np.empty((count, 4), np.int64), np.empty((count, 2), np.int64)
    boxes[0] = 0, 0, image.width, image.height
    kernels.split_evenly(counts, boxes, np.full(count, count), seeds)
    features = color_features(image, image.samples(seeds @ [1, image.width]))
    side = (image.n_valid / count) ** 0.5
    reaches = np.maximum(boxes[:, 2:] - boxes[:, :2], side)
    values = np.hstack([seeds, features.T], dtype=float)
    return _Centers(values, values, reaches, side).by_height()


def color_features(image: Image, samples: Array) -> Floats:
    """Return (D, N) Lab or bands, on a scale where white is 1 from black."""
    space = FeatureSpace.of(image)
    planes = space.features(samples, image.channels, None)
    if space.space == "bands":
        planes -= space.value_range.black
    else:
        planes[1:] *= _CHROMA_WEIGHT
    planes /= space.span
    return planes


def _color_scale(strips: list[_Strip], centers: _Centers) -> float:
    """Return the difference in colour that counts like one side, at a compactness of 1.

    It follows the spread of colour within cells of a plain grid, so contrast and the number of
    bands do not matter. A spread that is all grain says nothing of borders, and counts for less.
    """

    def add_up(strip: _Strip) -> Floats:
        (near, owners), sums = centers.claim(strip, 0.0), np.empty((2, 2))
        kernels.add_variation(strip.planes, owners, centers.values[near], sums)
        return sums

    squares, counts = np.sum(map_items(add_up, strips), axis=0).T
    variance, between_neighbors = (squares / np.maximum(counts, 1)).tolist()
    grain_share = min(between_neighbors / (2 * variance or 1), 1)
    return variance**0.5 * (_SPREAD_WEIGHT + _GRAIN_WEIGHT * grain_share**8)


def _rows_per_strip(image: Image, step: int) -> int:
    return max(_VALUES_PER_STRIP // (image.n_channels * (image.width // step + WIDTH)), _LEAST_ROWS)

"""Measuring objects."""

from collections.abc import Iterator

import cv2
import numpy as np
from skimage.measure import regionprops_table

import segkit
from bench.harness import Data, Row, timed
from segkit.support.arrays import Array

_SHAPES = (
    *("area", "perimeter", "axis_major_length", "axis_minor_length", "eccentricity", "solidity"),
    *("feret_diameter_max", "equivalent_diameter_area"),
)
_STATISTICS = ("mean", "std", "min", "max")


def run(data: Data) -> Iterator[Row]:
    labels = _ellipses(100, 20)
    gray = cv2.resize(data.photo(4)[..., 1], labels.shape)
    names = [*_SHAPES, "orientation", "centroid", "bbox", *(f"intensity_{s}" for s in _STATISTICS)]
    ours = timed(lambda: segkit.Segmentation.from_labels(gray, labels).table())
    peer = timed(lambda: regionprops_table(labels, gray, names), warm_up=False)
    pairs = [(n, n) for n in _SHAPES] + [(f"{s}_gray", f"intensity_{s}") for s in _STATISTICS]
    gap = max(
        (
            np.abs([row[own] for row in ours.result] - peer.result[other])
            / (peer.result[other] + 1e-3)
        ).max()
        for own, other in pairs
    )
    work, quality = "The full table, 10,000 objects in 4 MP", f"at most {gap:.0e} apart"
    yield Row(work, ours, "`regionprops_table`", peer, 20, quality, gap < 0.01)


def _ellipses(n_across: int, step: int) -> Array:
    rng, labels = np.random.default_rng(0), np.zeros((n_across * step,) * 2, np.int32)
    for label, place in enumerate(np.ndindex(n_across, n_across), 1):
        center, axes = np.multiply(place, step) + step // 2, rng.integers(3, step // 2 + 2, 2)
        cv2.ellipse(labels, center, axes, rng.uniform(0, 180), 0, 360, label, -1)
    return labels

"""Connected mean-shift regions, the leaves of the merge tree."""

import cv2
import numpy as np

from segkit.filters.search import PaddedImage, SearchWindow
from segkit.kernels import leaves as kernels
from segkit.kernels.jit import unrolled
from segkit.support.arrays import Array, Floats, Labels, Mask

TOLERANCE = 0.4
"""Groups join while their mean modes lie within this share of the colour radius."""
BARRIER = 0.15
"""Two groups of some size stay apart, however alike, where a border has this chance."""
# An edge's grade is a byte, so that edges sort in linear time.
_GRADES_PER_CHANCE, _GRADES_PER_UNIT = np.float32(100), 12 / 7
_CHUNK = 1 << 14


def find_modes(lab: Floats, valid: Mask | None, window: SearchWindow) -> Floats:
    """Return (H, W, C + 1) modes for (C, H, W) Lab, NaN where hidden, then a column of ones."""
    n_planes, height, width = lab.shape
    padded = PaddedImage(window, n_planes, height, width)
    padded.put(np.s_[0:height, 0:width], lab, valid)
    modes = np.ones((height, width, n_planes + 1), np.float32)
    for patch in padded.patches(_CHUNK):
        for axis, values in enumerate(padded.climb(patch)):
            modes[*patch, axis] = values
    return modes


def group_modes(
    modes: Floats, chances: Floats, color_radius: float, least_area: float
) -> tuple[Labels, int]:
    """Return connected regions and their number, using up what `find_modes` gave.

    Neighbours join in order of their difference and of the (H, W) chance of a border between
    them. Groups under `least_area` then join in the same order. NaN modes get label 0.
    """
    height, width = chances.shape
    grades, axes = np.empty((2, height, width), np.uint8), unrolled(modes.shape[2] - 1)
    kernels.grade_edges(modes, axes, chances * _GRADES_PER_CHANCE, _GRADES_PER_UNIT, grades)
    edges, is_barrier = _useful_edges(grades), (chances > BARRIER).reshape(-1)
    groups, parents = modes.reshape(height * width, -1), np.arange(height * width, dtype=np.int32)
    for tolerance, least in ((TOLERANCE * color_radius, 0.0), (0.0, least_area)):
        limits = (tolerance, least, least_area)
        edges = edges[
            : kernels.join_groups(edges, width, is_barrier, limits, axes, groups, parents)
        ]
    labels = np.zeros((height, width), np.int32)
    return labels, kernels.number_groups(parents, groups, labels.reshape(-1))


def _useful_edges(grades: Array) -> Array:
    """Return edges by rising grade, less the last around each corner: the others go round it."""
    across, down = grades
    top, left, right, bottom = across[:-1, :-1], down[:-1, :-1], down[:-1, 1:], across[1:, :-1]
    highest = np.maximum(np.maximum(top, left), np.maximum(right, bottom))
    is_useful = grades != kernels.NO_EDGE
    is_open = np.ones(highest.shape, bool)
    for side, grade in zip(
        (
            is_useful[0, 1:, :-1],
            is_useful[1, :-1, 1:],
            is_useful[1, :-1, :-1],
            is_useful[0, :-1, :-1],
        ),
        (bottom, right, left, top),
        strict=True,
    ):
        is_last = is_open & (grade == highest)
        side &= ~is_last
        is_open &= ~is_last
    edges = np.flatnonzero(cv2.merge(list(is_useful.view(np.uint8))).view(bool))
    return edges.take(np.argsort(cv2.merge([across, down]).take(edges), kind="stable"))

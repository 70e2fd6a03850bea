"""From modes to connected mean-shift regions, the leaves of the merge tree."""

import cv2
import numpy as np

from segkit.kernels import leaves as kernels
from segkit.support.arrays import Array, Floats, Labels

TOLERANCE = 0.4
"""Groups join while their mean modes lie within this share of the colour radius."""
# An edge's grade is a byte, so that edges sort in linear time.
_GRADES_PER_CHANCE, _GRADES_PER_UNIT = np.float32(80), 24 / 7


def group_modes(
    modes: Floats, chances: Floats, color_radius: float, least_area: float
) -> tuple[Labels, int]:
    """Return connected regions and their number, from (H, W, 4) modes with a last column of ones.

    Neighbours join in order of their difference and of the (H, W) chance of a border between
    them. Groups under `least_area` then join in the same order. NaN modes get label 0.
    """
    height, width = chances.shape
    grades = np.empty((2, height, width), np.uint8)
    kernels.grade_edges(modes, chances * _GRADES_PER_CHANCE, _GRADES_PER_UNIT, grades)
    edges = _useful_edges(grades)
    groups, parents = modes.reshape(-1, 4), np.arange(height * width, dtype=np.int32)
    for tolerance, least in ((TOLERANCE * color_radius, 0.0), (0.0, least_area)):
        edges = edges[: kernels.join_groups(edges, width, tolerance, least, groups, parents)]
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

"""From modes to connected mean-shift regions, the leaves of the merge tree."""

import numpy as np

from segkit.arrays import Floats, Labels
from segkit.kernels import leaves as kernels

TOLERANCE = 0.4
"""Groups join while their mean modes lie within this share of the colour radius."""
BARRIER = 80.0
_GRADES_PER_RADIUS = 24


def group_modes(
    modes: Floats, chances: Floats, color_radius: float, least_area: float
) -> tuple[Labels, int]:
    """Return connected regions and their number, from (H, W, 4) modes with a last column of ones.

    Neighbours join in order of their difference and of the (H, W) chance of a border between
    them. Groups under `least_area` then join in the same order. NaN modes get label 0.
    """
    height, width = chances.shape
    grades = np.empty((height, width, 2), np.uint8)
    gain = _GRADES_PER_RADIUS / color_radius
    kernels.grade_edges(modes, chances * np.float32(BARRIER), gain, grades)
    edges = np.argsort(grades.reshape(-1), kind="stable")
    edges = edges[: np.count_nonzero(grades != kernels.NO_EDGE)]
    groups, parents = modes.reshape(-1, 4), np.arange(height * width, dtype=np.int32)
    for tolerance, least in ((TOLERANCE * color_radius, 0.0), (0.0, least_area)):
        edges = edges[: kernels.join_groups(edges, width, tolerance, least, groups, parents)]
    labels = np.zeros((height, width), np.int32)
    return labels, kernels.number_groups(parents, groups, labels.reshape(-1))

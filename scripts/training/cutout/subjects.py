"""Subjects among the regions that people drew for BSDS500, which itself names none.

BSDS500 is from P. Arbelaez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and
Hierarchical Image Segmentation", IEEE TPAMI 33(5), 2011.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.io import loadmat

LEAST_AREA = 900


class Subject(NamedTuple):
    rgb: np.ndarray
    mask: np.ndarray
    weight: float
    """How much it is like a thing that someone would cut out."""
    is_whole: bool
    """Whether it lies on the backdrop, and is not a part of something larger."""


def read_subjects(folder: Path) -> list[Subject]:
    """Return the subjects of each ID.jpg that has an ID.mat beside it."""
    subjects = []
    for path in sorted(folder.glob("*.mat")):
        rgb = cv2.imread(str(path.with_suffix(".jpg")), cv2.IMREAD_COLOR_RGB)
        people = [one["Segmentation"][0, 0] for one in loadmat(path)["groundTruth"][0]]
        subjects += _agreed(rgb, people)
    return subjects


def _agreed(rgb: np.ndarray, people: list[np.ndarray]) -> Iterator[Subject]:
    found = [candidate for regions in people for candidate in _candidates(regions)]
    if not found:
        return
    masks, are_whole = zip(*found, strict=True)
    flat = np.array([mask[::3, ::3].ravel() for mask in masks], np.float32)
    shared, areas = flat @ flat.T, flat.sum(axis=1)
    ious = shared / (areas + areas[:, None] - shared)
    is_left, are_whole = np.ones(len(masks), bool), np.array(are_whole)
    for best in np.argsort(-(ious**4).sum(axis=1)):
        alike = is_left & (ious[best] > 0.75)
        if not is_left[best] or alike.sum() < 2:
            continue
        is_left &= ~alike
        is_part = ((shared[best] > 0.9 * areas[best]) & (ious[best] < 0.75) & are_whole).sum() > 1
        is_whole = bool(are_whole[alike].any() and not is_part)
        size = min(masks[best].sum() / 12000, 1) ** 0.8
        weight = size * alike.sum() / len(people) * (1 if is_whole else 0.2)
        yield Subject(rgb, masks[best], float(weight), is_whole)


def _candidates(regions: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each region but the backdrop, and each group of them that the backdrop surrounds."""
    sides = regions[0], regions[:, 0], regions[:, -1], regions[-1]
    top, left, right, bottom = (np.bincount(s, minlength=regions.max() + 1) for s in sides)
    areas = np.bincount(regions.ravel())
    # Subjects often stand on the bottom edge.
    is_backdrop = top + left + right + 0.4 * bottom > 0.62 * np.sqrt(areas)
    is_backdrop |= (left > 0) & (right > 0)
    groups, _ = ndimage.label(~is_backdrop[regions])
    for group in np.flatnonzero(np.bincount(groups.ravel())[1:] > LEAST_AREA) + 1:
        mask = groups == group
        if not (mask[:, 0].any() and mask[:, -1].any()):
            yield mask, True
    for region in np.flatnonzero(~is_backdrop & (areas > LEAST_AREA)):
        mask = regions == region
        if mask.sum() < 0.9 * (groups == groups[mask].max()).sum():
            yield mask, False

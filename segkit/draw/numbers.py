"""Each label's number, written on it."""

import cv2
import numpy as np

from segkit.labels.record import LabelledImage
from segkit.support.arrays import Array, Labels

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SMALLEST, _LARGEST = 0.35, 4.0
# A label as wide as this gets type of size 1.
_PIXELS_PER_SIZE = 90


def lettering(seg: LabelledImage) -> Labels:
    """Return (H, W) with 2 on the digits, 1 on a rim that sets them off, and 0 elsewhere."""
    areas, (height, width) = seg.tally.areas, seg.labels.shape
    digits, rim = np.zeros((height, width), np.uint8), np.ones((3, 3), np.uint8)
    present = 1 + np.flatnonzero(areas[1:])
    largest = np.clip(max(height, width) / 1200, 0.5, _LARGEST)
    sizes = (areas[present] ** 0.5 / _PIXELS_PER_SIZE).clip(_SMALLEST, largest)
    places = _places(seg, present)
    for label, (x, y), size in zip(seg.row_labels[present], places.tolist(), sizes, strict=True):
        text, thickness = str(label), max(1, round(1.5 * size))
        (across, up), _ = cv2.getTextSize(text, _FONT, size, thickness)
        corner = max(min(x - across // 2, width - across), 0), min(max(y + up // 2, up), height - 1)
        cv2.putText(digits, text, corner, _FONT, size, (255,), thickness)
    digits = (digits > 100).view(np.uint8)
    return np.add(digits, cv2.dilate(digits, rim), dtype=np.int32)


def _places(seg: LabelledImage, rows: Array) -> Array:
    """Return each centroid or, where that lies on another label, the longest run level with it."""
    places = np.rint(np.nan_to_num(seg.extents.centroids)).astype(np.int64)
    is_astray = np.zeros(len(places), bool)
    is_astray[rows] = seg.rows[places[rows, 1], places[rows, 0]] != rows
    if is_astray.any():
        runs = seg.runs
        own = np.flatnonzero(is_astray[runs.labels])
        owners, starts, ends, y = (a[own] for a in (runs.labels, runs.starts, runs.ends, runs.rows))
        order = np.lexsort((starts - ends, np.abs(y - places[owners, 1]), owners))
        best = order[np.diff(owners[order], prepend=0) > 0]
        places[owners[best]] = np.column_stack([(starts + ends) // 2, y])[best]
    return places[rows]

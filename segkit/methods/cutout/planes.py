"""What the network is shown: a window around the subject, and the hints as planes."""

from __future__ import annotations

import cv2
import numpy as np

from segkit.image.tiles import Window
from segkit.support.arrays import Array, Floats, Mask

SIDE = 256
"""Every window is squeezed into a square of this side."""
CELLS = SIDE // 4
"""The side of the hints and of the answer."""
_MARGIN = 0.13
_REACHES = (1.5, 10.0)  # Of a mark, in cells.


def window_around(box: Window, shape: tuple[int, ...], margin: float = _MARGIN) -> Window:
    """Return the box with enough of its surroundings to show what the background is like."""
    return box.grown(round(margin * sum(box.shape) / 2) + 2, shape)


def resized(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Return pixels at another (H, W), by averages where they shrink."""
    # OpenCV halves far faster than it reduces by any other factor.
    while len(pixels) >= 4 * shape[0] and pixels.shape[1] >= 4 * shape[1]:
        even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    shrinks = pixels.shape[0] * pixels.shape[1] > shape[0] * shape[1]
    how = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(pixels, (shape[1], shape[0]), interpolation=how)


def color_planes(rgb: Array) -> Floats:
    """Return (3, SIDE, SIDE) planes in the units of the pretrained encoder."""
    return (resized(rgb, (SIDE, SIDE)).transpose(2, 0, 1) - np.float32(115)) / np.float32(58)


def box_planes(box: Window | None, shape: tuple[int, ...]) -> Floats:
    """Return five planes for a box within a window: what is outside it, and places in it.

    Without a box, the window's rim stands in for the outside.
    """
    cell = 1 / CELLS
    centers = (np.arange(CELLS) + 0.5) * cell
    insides, places = [], []
    for axis, size in enumerate(shape[:2]):
        start, stop = (box[axis].start / size, box[axis].stop / size) if box else (cell, 1 - cell)
        insides.append((np.minimum(centers - start, stop - centers) / cell + 0.5).clip(0, 1))
        places.append(((2 * centers - start - stop) / (stop - start)).clip(-1.5, 1.5))
    y, x = places[0][:, None], places[1]
    planes = 1 - np.outer(*insides), float(box is not None), x**2, y**2, y
    return np.array(np.broadcast_arrays(*planes), np.float32)


def mark_planes(keep: Mask, drop: Mask) -> Floats:
    """Return the nearness to marked cells: for each reach, to those kept and to those dropped."""
    distances = [cv2.distanceTransform((~m).view(np.uint8), cv2.DIST_L2, 5) for m in (keep, drop)]
    return np.array([np.exp(-np.minimum(d, 20 * r) / r) for r in _REACHES for d in distances])

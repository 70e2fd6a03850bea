"""From the paths of a brush to the scribbles that `fit` takes."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.read.scribbles import MAX_CLASSES
from segkit.support import checks
from segkit.support.arrays import Array
from segkit.support.parallel import stop_if_abandoned

_WIDEST, _FARTHEST = 10_000, 1 << 24


def paint_strokes(shape: tuple[int, int], strokes: Iterable[tuple[int, int, ArrayLike]]) -> Array:
    """Paint strokes with a round brush, each over those before it, as `scribbles` for `fit`.

    Args:
        shape: The image's (H, W).
        strokes: Each is a class, a width in pixels, and (N, 2) points as x, y, which may lie
            outside the image. Classes count from 1, and 0 erases.

    Returns:
        uint8 (H, W), with 0 where nothing is painted.

    Example:
        >>> segkit.paint_strokes((2, 4), [(2, 1, [(0, 1), (3, 1)]), (0, 1, [(1, 1)])])
        array([[0, 0, 0, 0],
               [2, 0, 2, 2]], dtype=uint8)
    """
    layer = np.zeros([checks.whole_number("a side", side) for side in shape[:2]], np.uint8)
    for label, width, points in strokes:
        stop_if_abandoned()
        label = checks.whole_number("a stroke's class", label, 0, MAX_CLASSES)
        width = checks.whole_number("a stroke's width", width, 1, _WIDEST)
        path = np.rint(checks.points(points, 2, "a stroke's points"))
        if np.abs(path).max() > _FARTHEST:
            raise SegkitError("a stroke lies far outside the image; give its points in pixels")
        # OpenCV draws nothing for a lone point, and rounds an odd width up to the next odd one.
        path = np.vstack([path[:1], path]).astype(np.int32)
        cv2.polylines(layer, [path], False, label, max(1, width - 1))
    return layer

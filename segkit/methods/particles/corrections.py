"""Removing false objects and adding missed ones, by pointing at them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.tiles import Window, cropped
from segkit.labels.record import Kind
from segkit.labels.tally import Tally, number_by_size
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.support.arrays import Array, Mask
from segkit.support.parallel import stop_if_abandoned

# In typical diameters.
_REACH, _WINDOW, _BLUR = 1.25, 2.0, 0.04
_STANDS_OUT = 3  # In median deviations of the background.
_DIAMETERS_ACROSS_AN_EMPTY_IMAGE = 20


def correct_objects(
    seg: Segmentation, *, add: ArrayLike = (), remove: ArrayLike = ()
) -> Segmentation:
    """Return a count without the objects at some points, and with new ones at others.

    Removing comes first, so one removal and two additions split a clump. A new object is the
    patch around its point that looks more like that point than like the background. Where no
    such patch stands out, it is a disc of the typical size. It takes no pixel from another object.
    A point that is already as asked changes nothing, so corrections outlast a change of settings.

    Args:
        seg: Objects on a background, as from `Particles`. It is not changed.
        add, remove: Each is (x, y), or a list of those.

    Returns:
        A `Segmentation`, numbered afresh by falling size.

    Example:
        >>> image = np.zeros((20, 40), np.uint8)
        >>> image[5:15, 5:15] = image[4:16, 24:36] = 200
        >>> left_only = segkit.Segmentation.from_labels(image, (image > 0) & (np.arange(40) < 20))
        >>> segkit.correct_objects(left_only, add=(30, 10)).areas
        array([556, 144, 100])
    """
    if seg.kind is not Kind.OBJECT:
        raise SegkitError(f"only objects on a background can be corrected, not a {seg.kind}")
    image = seg.image
    added, removed = _pixels("add", add, image), _pixels("remove", remove, image)
    if not (added or removed):
        return seg
    numbers = np.arange(seg.n_labels + 1, dtype=np.int32)
    numbers[[seg.rows[y, x] for x, y in removed]] = 0
    labels = seg.runs.renumbered(numbers).paint()
    diameter = _typical_diameter(seg)
    new = np.array([(x, y) for x, y in added if labels[y, x] == 0], int).reshape(-1, 2)
    for label, (x, y) in enumerate(new.tolist(), len(numbers)):
        stop_if_abandoned()
        if image.valid is not None and not image.valid[y, x]:
            raise SegkitError(f"the point {x},{y} has no data; point at a pixel that counts")
        if labels[y, x] == 0:
            pixel = Window(slice(y, y + 1), slice(x, x + 1))
            window = pixel.grown(math.ceil(_WINDOW * diameter), labels.shape)
            point = x - window.origin[0], y - window.origin[1]
            around = labels[window]
            is_free = (around == 0) & _nearest_to(point, new - window.origin, around.shape)
            around[_object_at(point, cropped(image.cleaned, window), is_free, diameter)] = label
    tally = Tally.of(image, labels, seg.n_labels + len(added))
    tally, _ = number_by_size(labels, tally, image.channels)
    return Segmentation(image, labels, tally, Kind.OBJECT, settings=seg.settings)


@dataclass(frozen=True)
class Corrected:
    """A method whose objects are those of `find`, corrected."""

    find: Callable[[Image], Segmentation]
    add: ArrayLike
    remove: ArrayLike

    def segment(self, image: Image) -> Segmentation:
        return correct_objects(self.find(image), add=self.add, remove=self.remove)


def _pixels(name: str, points: ArrayLike, image: Image) -> list[list[int]]:
    values = checks.numbers(name, points)
    if values.size and (values.ndim not in (1, 2) or values.shape[-1] != 2):
        raise SegkitError(f"{name} must be (x, y) or a list of those, not of shape {values.shape}")
    values = values.reshape(-1, 2)
    for x, y in values.tolist():
        if not (-0.5 <= x < image.width - 0.5 and -0.5 <= y < image.height - 0.5):
            raise SegkitError(
                f"the point {x},{y} is outside the image; "
                f"x runs from 0 to {image.width - 1} and y from 0 to {image.height - 1}"
            )
    return (values + 0.5).astype(int).tolist()


def _typical_diameter(seg: Segmentation) -> float:
    if stated := seg.settings.get("diameter"):
        return stated
    if seg.n_labels:
        return 2 * math.sqrt(np.median(seg.tally.areas[1:]) / math.pi)
    return max(seg.labels.shape) / _DIAMETERS_ACROSS_AN_EMPTY_IMAGE


def _nearest_to(point: tuple[int, int], points: Array, shape: tuple[int, ...]) -> Mask:
    """Return the pixels that no other point is nearer to."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    own, is_own = np.hypot(x - point[0], y - point[1]), np.ones(shape, np.bool_)
    for u, v in points[np.hypot(*(points - point).T) < max(shape)]:
        is_own &= own <= np.hypot(x - u, y - v)
    return is_own


def _object_at(point: tuple[int, int], image: Image, is_free: Mask, diameter: float) -> Mask:
    x, y = point
    is_free = is_free if image.valid is None else is_free & image.valid
    distances = np.hypot(*np.ogrid[-y : image.height - y, -x : image.width - x])
    disc = _piece_at(point, is_free & (distances <= diameter / 2))
    is_far = is_free & (distances > _REACH * diameter)
    if not is_far.any():
        return disc
    values = np.nan_to_num(image.pixels.astype(np.float64), posinf=0, neginf=0)
    values = values.reshape(*is_free.shape, -1)
    values -= np.median(values[is_far], axis=0)
    own = np.median(values[is_free & (distances <= diameter / 6)], axis=0)
    # Along the line from the background to the point's own colour, the border lies half way.
    likeness = cv2.GaussianBlur(values @ own, (0, 0), _BLUR * diameter)
    if own @ own <= _STANDS_OUT * np.median(np.abs(likeness[is_far])):
        return disc
    is_like = (likeness > own @ own / 2) | (distances <= diameter / 6)
    found = _piece_at(point, is_like & is_free)
    if np.count_nonzero(found & is_far) > np.count_nonzero(disc) / 2:
        return disc
    outside = _piece_at((0, 0), np.pad(~(found & ~is_far), 1, constant_values=True))[1:-1, 1:-1]
    return _piece_at(point, ~outside & is_free)


def _piece_at(point: tuple[int, int], mask: Mask) -> Mask:
    pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]
    return pieces == pieces[point[::-1]]

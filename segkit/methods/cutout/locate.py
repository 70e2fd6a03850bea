"""Finding a box for the subject when the user gives none."""

from __future__ import annotations

import cv2
import numpy as np

from segkit.errors import SegkitError
from segkit.image.tiles import Window
from segkit.methods.cutout.backdrop import Backdrop, pieces_with, rim_of
from segkit.methods.cutout.guess import guess
from segkit.methods.cutout.hints import Marks
from segkit.methods.cutout.picture import Picture, bounds, reduced
from segkit.methods.cutout.planes import resized, window_around
from segkit.support.arrays import Array, Floats, Mask

_PIXELS = 200_000
_ZOOM, _SMALLEST_SIDE = 2.5, 48
_ZOOM_COST = 0.08  # A part of a subject often stands out as clearly as the whole.
_CLEAR = 0.8
_SLACK = 0.04
_NOTHING = "no subject stands out; give a box around it, or a point to keep"


def locate(picture: Picture, marks: Marks) -> Window:
    """Return a box around what is kept, or else around what stands clear of the edges."""
    box = _on_plain_backdrop(picture, marks) or _by_network(picture, marks)
    if box is None:
        raise SegkitError(_NOTHING)
    return window_around(box, picture.shape, _SLACK)


def _on_plain_backdrop(picture: Picture, marks: Marks) -> Window | None:
    whole, shape = Window.whole(picture.shape), reduced(picture.shape, _PIXELS)
    backdrop = Backdrop.fit(picture.rgb(whole, shape), rim_of(shape))
    if backdrop is None:
        return None
    # Faint shadows should not widen the box, unless the subject is as faint.
    stands_out = backdrop.contrast > max(1.2 * backdrop.noise, 0.1 * backdrop.contrast.max())
    signs = marks.drawn(whole, shape)
    if not (stands_out.any() or marks.are_kept.any()):
        raise SegkitError(_NOTHING)
    if marks.are_kept.any() and not (stands_out[signs > 0].all() and (signs >= 0).all()):
        return None
    return marks.around_kept(bounds(_chosen_pieces(stands_out, signs, 0.02), whole))


def _by_network(picture: Picture, marks: Marks) -> Window | None:
    """Look ever closer at what is kept, until something stands out clearly."""
    window, kept = Window.whole(picture.shape), marks.around_kept()
    looks: list[tuple[float, Window | None]] = []
    reach = max(picture.shape) / 2
    while True:
        clarity, box = _look(picture, window, marks)
        looks.append((clarity - _ZOOM_COST * len(looks), box))
        reach /= _ZOOM
        if kept is None or clarity > _CLEAR or 2 * reach < max(_SMALLEST_SIDE, *kept.shape):
            break
        window = kept.grown(round(reach), picture.shape)
    box = max(looks, key=lambda look: look[0])[1]
    return box and _look(picture, window_around(box, picture.shape, 0.4), marks)[1]


def _look(picture: Picture, window: Window, marks: Marks) -> tuple[float, Window | None]:
    """Return how clearly a subject stands out in a window, from 0 to 1, and its bounds."""
    logits: Floats = guess(picture, window, None, marks)
    logits = resized(logits, (2 * len(logits),) * 2)
    signs = marks.drawn(window, logits.shape)
    found = _chosen_pieces(logits > 0, signs, 0.3)
    surely = found & (logits > 1.5)
    perhaps = _chosen_pieces(logits > -1.5, signs, 0.3)
    on_rim = found[rim_of(found.shape)].mean()
    clarity = surely.sum() / max(perhaps.sum(), 1) - 2 * on_rim
    return float(clarity), marks.around_kept(bounds(found, window))


def _chosen_pieces(mask: Mask, signs: Array, least_share: float) -> Mask:
    """Return the pieces that are kept; if none is, those not far smaller than the largest."""
    if (signs > 0).any():
        return pieces_with(mask, signs > 0)
    n_pieces, pieces = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(pieces[mask], minlength=n_pieces)
    return (areas >= least_share * areas.max())[pieces] & mask

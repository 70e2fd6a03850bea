"""Reading classes from rough strokes drawn over an image."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.color import display_rgb
from segkit.support.arrays import Array, Mask

MAX_CLASSES = 64
_BLACK, _WHITE = 0x000000, 0xFFFFFF
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Strokes(NamedTuple):
    positions: Array
    """Flat positions in the image."""
    codes: Array
    """Each one's class: a grey scribble's value, or a colour as 0xRRGGBB."""
    are_colors: bool

    def thinned(self, most: int) -> Strokes:
        """Keep at most about `most` pixels of each class."""
        _, classes, counts = np.unique(self.codes, return_inverse=True, return_counts=True)
        kept = np.random.default_rng(0).random(len(classes)) < most / counts[classes]
        return Strokes(self.positions[kept], self.codes[kept], self.are_colors)


def find_strokes(scribbles: Image, image: Image) -> Strokes:
    """Return the marked pixels, without the blended rims that a brush leaves.

    The background is what is transparent, or else the image itself, black, or white.
    """
    if (scribbles.height, scribbles.width) != (image.height, image.width):
        raise SegkitError(
            f"the scribbles are {scribbles.width}x{scribbles.height}, "
            f"but must have the image's size, {image.width}x{image.height}"
        )
    are_colors = scribbles.n_channels > 1
    codes = (
        _color_codes(scribbles) if are_colors else scribbles.pixels.reshape(scribbles.height, -1)
    )
    is_marked = _marked(scribbles, image, codes)
    if are_colors:
        is_marked = np.isin(codes, _brush_colors(codes, is_marked)) & is_marked
    if image.valid is not None:
        is_marked = is_marked & image.valid
    return Strokes(np.flatnonzero(is_marked), codes[is_marked], are_colors)


def _color_codes(image: Image) -> Array:
    if image.pixels.dtype == np.uint8 and image.channels in ("bgr", "rgb"):
        rgb = image.pixels[..., ::-1] if image.channels == "bgr" else image.pixels
    else:
        rgb = display_rgb(image.pixels, image).reshape(image.height, image.width, 3)
    return (rgb[..., 0].astype(np.int32) << 8 | rgb[..., 1]) << 8 | rgb[..., 2]


def _marked(scribbles: Image, image: Image, codes: Array) -> Mask:
    if scribbles.valid is not None:
        return scribbles.valid
    if scribbles.n_channels == 1:
        return codes != (255 if np.mean(codes == 255) > 0.5 and codes.min() >= 0 else 0)
    # Another program's decoder may differ from ours by a level or two.
    original = _color_codes(image)
    levels = [np.abs((codes >> s & 255) - (original >> s & 255)) for s in (0, 8, 16)]
    backgrounds = codes == _BLACK, codes == _WHITE, np.maximum.reduce(levels) <= 3
    background = max(backgrounds, key=np.count_nonzero)
    return ~background if background.mean() > 0.3 else codes != _BLACK


def _brush_colors(codes: Array, is_marked: Mask) -> list[int]:
    """Return the colours that are solid somewhere, or that run apart from all stronger ones."""
    plane = np.where(is_marked, codes, -1).astype(np.float32)
    is_solid = is_marked & (cv2.erode(plane, _CROSS) == cv2.dilate(plane, _CROSS))
    solid = np.unique(codes[is_solid]).tolist()
    if len(solid) > MAX_CLASSES:
        raise SegkitError(
            f"the scribbles have {len(solid)} colours, and at most {MAX_CLASSES} can be classes; "
            "draw with a hard, opaque brush and save as PNG"
        )
    is_taken = np.isin(plane, solid)
    thin = is_marked & ~_near(is_taken)
    candidates, counts = np.unique(codes[thin], return_counts=True)
    background = int(np.median(codes[~is_marked])) if not is_marked.all() else _BLACK

    def strength(code: int) -> int:
        return sum(abs((code >> shift & 255) - (background >> shift & 255)) for shift in (0, 8, 16))

    common = candidates[counts >= max(1, 0.01 * counts.sum())].tolist()
    for code in sorted(set(common) - set(solid), key=strength, reverse=True):
        own = plane == code
        if _near(is_taken)[own].mean() < 0.5:
            solid.append(code)
            is_taken |= own
    return solid


def _near(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((7, 7), np.uint8)) > 0

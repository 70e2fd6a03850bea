"""An image in 8-bit colour, from which any window can be had quickly at any size."""

from __future__ import annotations

import math

import cv2
import numpy as np

from segkit.image import Image
from segkit.image.tiles import Window
from segkit.methods._composites import Composites
from segkit.methods.cutout.backdrop import rim_of
from segkit.methods.cutout.planes import resized
from segkit.support.arrays import Array, Mask

_SMALLEST_SIDE, _LONGEST_SIDE = 512, 4096


class Picture:
    """The image and its halvings. Pixels without data are filled with one colour."""

    def __init__(self, image: Image) -> None:
        cleaned = image.cleaned
        composites = Composites.fit(cleaned, Composites.sample(cleaned))
        pixels = np.ascontiguousarray(composites.render(cleaned)[..., :3])
        if pixels.shape[2] == 1:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        if image.valid is not None:
            pixels[~image.valid] = _filler(pixels, image.valid, image.has_alpha)
        self.shape = image.height, image.width
        self._is_bgr = composites.channels == "bgr"
        self._levels = [pixels]
        while min(pixels.shape[:2]) >= _SMALLEST_SIDE:
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(pixels)

    def rgb(self, window: Window, shape: tuple[int, ...] | None = None) -> Array:
        """Return a window at the size (H, W), or at its own."""
        shape = shape or window.shape
        reduction = min(window.shape[0] / shape[0], window.shape[1] / shape[1])
        level = min(int(math.log2(max(reduction, 1))), len(self._levels) - 1)
        rows, columns = (slice(side.start >> level, side.stop >> level) for side in window)
        pixels = resized(self._levels[level][rows, columns], shape)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if self._is_bgr else pixels


def reduced(shape: tuple[int, ...], most_pixels: int) -> tuple[int, int]:
    """Return (H, W) in the same proportions, with at most about so many pixels."""
    scale = min(math.sqrt(most_pixels / (shape[0] * shape[1])), _LONGEST_SIDE / max(shape[:2]), 1)
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def bounds(mask: Mask, window: Window) -> Window | None:
    """Return the image's pixels around a mask, which shows a window at any size."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return None
    down, across = window.shape[0] / len(mask), window.shape[1] / mask.shape[1]
    rows = slice(int(top * down), min(math.ceil((top + height) * down), window.shape[0]))
    columns = slice(int(left * across), min(math.ceil((left + width) * across), window.shape[1]))
    return Window(rows, columns).moved(*window.origin)


def _filler(pixels: Array, valid: Mask, has_alpha: bool) -> Array:
    """Return a colour that blends in, or that sets off a subject which is cut out already."""
    inner = cv2.erode(valid.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=[0])
    color = np.median(pixels[valid & (inner == 0)], axis=0)
    is_cut_out = has_alpha and valid[rim_of(valid.shape)].mean() < 0.25
    return np.where(color < 128, 255, 0) if is_cut_out else color

"""The edge at full size: which pixels are the subject's, and how much of each."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from segkit.image import Image
from segkit.image.tiles import Window
from segkit.labels.record import Matte
from segkit.methods.cutout.hints import Marks
from segkit.methods.cutout.picture import Picture, reduced
from segkit.methods.cutout.planes import resized, window_around
from segkit.methods.cutout.sides import Places, Ruler, nearby_means
from segkit.support.arrays import Array, Floats, Labels, Mask, cast

_PIXELS = 160_000


class Band(NamedTuple):
    """How far from the outline pixels may be mixed, in those of the working size."""

    outward: float
    inward: float

    def holds(self, depths: Floats) -> Mask:
        return (depths > -self.outward - 1) & (depths < self.inward + 1)

    def ruler(self, rgb: Array, depths: Floats) -> Ruler:
        # Weights rise steeply with depth, but a thin part has nothing better than its own pixels.
        background, subject = (np.square(np.square(side)) for side in self._sides(depths))
        return Ruler.fit(rgb, background, subject, max(4, round(self.inward / 2)))

    def shares(self, ruler: Ruler, rgb: Array, places: Places, depth: Floats) -> Floats:
        """Return opacities, which give way to the outline ever more with the distance from it."""
        outside, inside = self._sides(depth)
        low = places.read(ruler.spreads[0]) * (0.5 + 2.5 * outside)
        high = 1 - places.read(ruler.spreads[1]) * (0.3 + 1.7 * inside**2)
        shares = (ruler.shares(rgb, places) - low) / np.maximum(high - low, 0.1)
        return shares.clip((3 * inside - 2).clip(0, 1), (3 - 3 * outside).clip(0, 1))

    def _sides(self, depths: Floats) -> tuple[Floats, Floats]:
        return (-depths / self.outward).clip(0, 1), (depths / self.inward).clip(0, 1)


_CRISP = Band(2.5, 2.5)


def enlarged(scores: Floats, picture: Picture, window: Window) -> Mask:
    """Return the window's mask at full size, with the outline moved onto the nearest edge."""
    if scores.shape == window.shape:
        return scores > 0
    mask = resized(scores, window.shape) > 0
    depths, rgb = _depths(scores > 0), picture.rgb(window)
    ruler = _CRISP.ruler(_sampled(rgb, scores.shape), depths)
    places = Places.of(np.abs(depths) < _CRISP.inward, window.shape)
    trust, lean = places.read(ruler.trust(0.65)), places.read(scores.clip(-3, 3)) / 3
    votes = trust * (2 * ruler.shares(rgb, places) - 1).clip(-1, 1) + (1.01 - trust) * lean
    mask[places.rows, places.columns] = votes > 0
    return mask


def matte(image: Image, picture: Picture, labels: Labels, box: Window, marks: Marks) -> Matte:
    """Return the subject's opacity, and its own colours where the background shows through."""
    window = window_around(box, picture.shape)
    rgb, shape = picture.rgb(window), reduced(window.shape, _PIXELS)
    alpha = labels[window].astype(np.float32)
    small, depths = _sampled(rgb, shape), _depths(resized(alpha, shape) > 0.5)
    side = math.sqrt(depths.size)
    fuzzy = Band(_CRISP.outward + 0.025 * side, _CRISP.inward + 0.07 * side)
    crisp_ruler, fuzzy_ruler = _CRISP.ruler(small, depths), fuzzy.ruler(small, depths)
    fuzz = _fuzz(small, depths, fuzzy_ruler, fuzzy)
    is_fuzzy = (resized(fuzz, shape) > 0) & fuzzy.holds(depths)
    places = Places.of(is_fuzzy | _CRISP.holds(depths), window.shape)
    at, depth = (places.rows, places.columns), places.read(depths)

    # Where colour cannot tell the sides apart, the outline is merely smoothed.
    shares = cv2.GaussianBlur(alpha, (0, 0), 0.4 + 0.3 * len(alpha) / shape[0])[at]
    stages = (_CRISP, crisp_ruler, crisp_ruler.trust(0.65)), (fuzzy, fuzzy_ruler, fuzz)
    for band, ruler, weights in stages:
        shares += places.read(weights) * (band.shares(ruler, rgb, places, depth) - shares)
    alpha[at] = (1.06 * shares - 0.03).clip(0, 1)
    signs = marks.drawn(window, window.shape)
    alpha[signs != 0] = signs[signs != 0] > 0
    return Matte(window, alpha, _unmixed(image.pixels[window], alpha, shape))


def _sampled(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Return pixels at a smaller size without averaging, which would hide how they vary."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(shape, pixels.shape, strict=False)
    )
    return pixels[rows].take(columns, axis=1)


def _depths(mask: Mask) -> Floats:
    """Return how far each pixel is within the outline; outside, this is below 0."""
    inner, outer = (cv2.distanceTransform(m.view(np.uint8), cv2.DIST_L2, 5) for m in (mask, ~mask))
    return np.where(mask, inner - 0.5, 0.5 - outer).clip(-100, 100)


def _fuzz(rgb: Array, depths: Floats, ruler: Ruler, band: Band) -> Floats:
    """Return a map that is 1 where strands cross the outline, and 0 where it is crisp.

    Among strands, opacity changes along the outline. At a crisp edge it changes only across.
    """
    slopes = np.dstack([resized(slope, depths.shape) for slope in ruler.slopes])
    orders = (1, 0), (0, 1)
    x, y = (
        np.einsum("yxc,yxc->yx", cv2.Sobel(rgb, cv2.CV_32F, *order), slopes) / 8 for order in orders
    )
    smooth = cv2.GaussianBlur(depths, (0, 0), 2)
    right, down = (cv2.Sobel(smooth, cv2.CV_32F, *order) / 8 for order in orders)
    changes = [np.abs(x * down - y * right), np.abs(x * right + y * down)]
    rings = np.abs(depths - 0.5) < 4.5, np.abs(depths + 2 * band.outward) < band.outward
    near, far = (
        cv2.GaussianBlur(nearby_means(changes, ring.astype(np.float32), ruler.cell), (0, 0), 1.5)
        for ring in rings
    )
    raggedness = (near[..., 0] - far[..., 0]) / (near[..., 1] + 0.01)
    return ((raggedness - 0.24) / 0.08).clip(0, 1) * ruler.trust(1.0)


def _unmixed(pixels: Array, alpha: Floats, shape: tuple[int, int]) -> Array:
    """Return a copy in which partly opaque pixels have lost the background's share."""
    places = Places.of((alpha > 0) & (alpha < 1), alpha.shape)
    share, small = alpha[places.rows, places.columns], _sampled(alpha, shape)
    bands = np.atleast_3d(pixels).copy()
    samples = np.moveaxis(_sampled(bands, shape), 2, 0).astype(np.float32)
    has_data = np.isfinite(samples).all(axis=0)
    planes = list(np.where(has_data, samples, 0))
    behind, own = (nearby_means(planes, side**8 * has_data, 4) for side in (1 - small, small))
    gain = share / (share**2 + 0.3 * (1 - share) ** 2)
    for band in range(bands.shape[2]):
        back, front = (places.read(side[..., band].copy()) for side in (behind, own))
        seen = bands[places.rows, places.columns, band]
        unmixed = front + gain * (seen - share * front - (1 - share) * back)
        bands[places.rows, places.columns, band] = cast(unmixed, bands.dtype)
    return bands.reshape(pixels.shape)

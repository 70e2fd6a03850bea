"""An image's responses to the filters of `segkit.features.bank`.

They are in the image's own values, so they can be sampled before black and white are known.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from segkit.features.bank import GRID, Filters
from segkit.image import Image
from segkit.kernels import texture as kernels
from segkit.support.arrays import Array, Planes

_LUMA = {"rgb": (0.299, 0.587, 0.114), "bgr": (0.114, 0.587, 0.299)}
_TINY = np.float32(1e-6)


class Responses(NamedTuple):
    """(R, h, w) planes, with a value for every `step`th pixel of an image `width` wide."""

    planes: Array
    step: int
    width: int

    @classmethod
    def of(cls, image: Image, filters: Filters) -> Responses:
        bank = _Bank(image)
        step = GRID if all(one.is_smooth for one in filters) else 1
        planes = [plane for one in filters for plane in getattr(bank, one.family)(*one[1:])]
        shape = bank.grid_shape if step > 1 else bank.shape
        out = np.empty((len(planes), *shape), np.float32)
        for plane, place in zip(planes, out, strict=True):
            place[:] = plane if plane.shape == shape else enlarged(plane, GRID, shape)
        return cls(out, step, image.width)

    def at(self, where: slice | Array) -> Planes:
        """Return the (R, N) responses at these flat positions."""
        if self.step == 1:
            return self.planes.reshape(len(self.planes), -1)[:, where]
        if isinstance(where, slice):
            where = np.arange(where.start, where.stop)
        return kernels.interpolate(self.planes, self.step, self.width, where)


def blurred(plane: Array, sigma: float) -> Array:
    size = 2 * int(2.5 * sigma + 0.5) + 1
    return cv2.GaussianBlur(plane, (size, size), sigma, borderType=cv2.BORDER_REFLECT)


def smoothed(plane: Array, sigma: float) -> Array:
    """Like `blurred`, but a wide blur is done on a coarser grid."""
    if sigma < 2 * GRID:
        return blurred(plane, sigma)
    return enlarged(blurred(_reduced(plane, GRID), sigma / GRID), GRID, plane.shape)


class _Bank:
    """A method for each family of filters. They share what they have blurred."""

    def __init__(self, image: Image) -> None:
        self.shape = image.height, image.width
        self._valid: Array | None = None
        if image.valid is not None and image.n_valid < image.n_pixels:
            self._valid = image.valid.astype(np.float32)
        stack = image.pixels.reshape(*self.shape, -1)
        self._channels = [self._filled(stack[..., band]) for band in range(image.n_channels)]
        weights = _LUMA.get(image.channels, [1 / image.n_channels] * image.n_channels)
        gray = np.zeros(self.shape, np.float32)
        for channel, weight in zip(self._channels, weights, strict=True):
            cv2.scaleAdd(channel, weight, gray, gray)
        if image.channels == "bgr":
            self._channels.reverse()
        self.grid_shape = -(-image.height // GRID), -(-image.width // GRID)
        self._octaves: list[Array] = [gray]
        self._gray_at: Callable[[int], Array] = cache(lambda sigma: smoothed(gray, sigma))

    def color(self, scale: int, _window: int) -> list[Array]:
        if scale < GRID:
            return [blurred(channel, scale) for channel in self._channels]
        return [self._mean(_reduced(channel, GRID), scale) for channel in self._channels]

    def surround(self, scale: int, _window: int) -> list[Array]:
        return [self._gray_at(scale) - self._gray_at(2 * scale)]

    def ridge(self, scale: int, _window: int) -> list[Array]:
        """The Hessian's eigenvalues and the gradient's size."""
        out = np.empty((3, *self.shape), np.float32)
        kernels.ridges(_framed(self._gray_at(scale)), scale, out)
        return list(out)

    def line(self, scale: int, _window: int) -> list[Array]:
        """The strongest dark and bright line in any direction. Unlike ridges, these skip dots."""
        responses = [cv2.filter2D(self._octave(scale), -1, kernel) for kernel in _line_kernels()]
        ends = np.maximum.reduce(responses), np.minimum.reduce(responses)
        # A pyramid keeps every second pixel, and not the middle of each pair.
        move = np.eye(2, 3) * scale
        return [
            cv2.warpAffine(e, move, self.shape[::-1], borderMode=cv2.BORDER_REPLICATE) for e in ends
        ]

    def extremes(self, scale: int, _window: int) -> list[Array]:
        gray = self._gray_at(1)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * scale + 1,) * 2)
        return [gray - cv2.erode(gray, disc), cv2.dilate(gray, disc) - gray]

    def coherence(self, scale: int, window: int) -> list[Array]:
        """The roots of the structure tensor's eigenvalues."""
        dx, dy = (cv2.Sobel(self._gray_at(scale), -1, *d, ksize=1) for d in ((1, 0), (0, 1)))
        xx, yy, xy = (blurred(product, window) for product in (dx * dx, dy * dy, dx * dy))
        middle, spread = (xx + yy) / 2, np.sqrt(np.square(xx - yy) / 4 + xy * xy)
        return [np.sqrt(middle + spread), np.sqrt(np.maximum(middle - spread, 0))]

    def energy(self, scale: int, window: int) -> list[Array]:
        """Differences in four directions, and the Laplacian's two signs, in one octave."""
        gray = self._octave(scale)
        sizes = np.zeros((6, *(-(-side // max(GRID // scale, 1)) for side in gray.shape)), "f4")
        kernels.add_energies(_framed(gray), max(GRID // scale, 1), sizes)
        on_grid = (enlarged(plane, max(scale // GRID, 1), self.grid_shape) for plane in sizes)
        means = [self._mean(plane, window) for plane in on_grid]
        return [*means[:4], *(np.sqrt(np.maximum(square, 0)) for square in means[4:])]

    def roughness(self, scale: int, window: int) -> list[Array]:
        """The same, whatever the direction."""
        *edges, dark, bright = self.energy(scale, window)
        return [np.mean(edges, axis=0), dark, bright]

    def _octave(self, scale: int) -> Array:
        while len(self._octaves) < scale.bit_length():
            self._octaves.append(cv2.pyrDown(self._octaves[-1]))
        return self._octaves[scale.bit_length() - 1]

    def _mean(self, on_grid: Array, window: int) -> Array:
        if self._valid is None:
            return blurred(on_grid, window / GRID)
        return _weighted_blur(on_grid, _reduced(self._valid, GRID), window / GRID)

    def _filled(self, channel: Array) -> Array:
        """Return float32 values, which carry on smoothly where there are no data."""
        with np.errstate(over="ignore"):
            values = channel.astype(np.float32)
        if self._valid is None:
            return values
        is_missing = self._valid == 0
        values[is_missing] = 0
        on_grid = _reduced(self._valid, GRID)
        around = blurred(_reduced(values, GRID), 4) / np.maximum(blurred(on_grid, 4), _TINY)
        return np.where(is_missing, enlarged(around, GRID, self.shape), values)


@cache
def _line_kernels() -> list[Array]:
    """Return second derivatives across a long, narrow Gaussian, in six directions."""
    y, x = np.mgrid[-4:5, -4:5]
    kernels = []
    for angle in np.arange(6) * np.pi / 6:
        across = (x * np.cos(angle) + y * np.sin(angle)) / 0.8
        along = (y * np.cos(angle) - x * np.sin(angle)) / 2.4
        bell = np.exp(-(across**2 + along**2) / 2)
        bell /= bell.sum()
        kernels.append((bell * (across**2 - (bell * across**2).sum())).astype(np.float32))
    return kernels


def _weighted_blur(plane: Array, weights: Array, sigma: float) -> Array:
    return blurred(plane * weights, sigma) / np.maximum(blurred(weights, sigma), _TINY)


def _framed(plane: Array) -> Array:
    return cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE)


def _reduced(plane: Array, step: int) -> Array:
    down, across = (-side % step for side in plane.shape)
    whole = cv2.copyMakeBorder(plane, 0, down, 0, across, cv2.BORDER_REPLICATE)
    return cv2.resize(whole, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)


def enlarged(plane: Array, step: int, shape: tuple[int, ...]) -> Array:
    return cv2.resize(plane, None, fx=step, fy=step)[: shape[0], : shape[1]]

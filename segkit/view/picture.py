"""An input as the screen shows it: any part, at any zoom, with chosen bands and contrast."""

from __future__ import annotations

import math
import threading
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta, Struct

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.strays import spread_sample
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_chunks
from segkit.support.text import printable
from segkit.view.patch import Patch

_DRAFT_PIXELS = 1_200_000
_THUMBNAIL_SIDE = 160
_MOST_LOSSLESS = 1 << 19
_STRIP_ROWS = 128
_SAMPLE_SIZE = 1 << 14
_JPEG = [
    *(cv2.IMWRITE_JPEG_QUALITY, 92),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]
Share = Annotated[float, Meta(ge=-100, le=100)]
Bands = tuple[int, int, int]


class Look(Struct, frozen=True):
    """The bands in red, green and blue, from 1 with 0 for none, and the contrast.

    `black` and `white` are shares of each band's usual range.
    """

    red: int | None = None
    green: int | None = None
    blue: int | None = None
    black: Share = 0.0
    white: Share = 1.0


class Picture:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.reduction = math.ceil(math.sqrt(image.n_pixels / _DRAFT_PIXELS))
        """How many times narrower `draft` is."""
        self._halved: tuple[tuple[int, ...], list[Array]] = (), []
        self._lock = threading.Lock()

    @cached_property
    def draft(self) -> Image:
        """A grid of about a million of the pixels, for a result that cannot wait."""
        image, grid = self.image, np.s_[:: self.reduction, :: self.reduction]
        valid = None if image.valid is None else image.valid[grid].copy()
        return replace(
            image,
            pixels=image.pixels[grid].copy(),
            valid=valid,
            alpha=None,
            stated_range=image.value_range,
        )

    def describe(self) -> dict[str, Any]:
        image = self.image
        plain = {"gray": ["grey"], "bands": [f"band {n + 1}" for n in range(image.n_channels)]}
        names = image.stored_names or plain.get(image.channels, ["red", "green", "blue"])
        return {
            "width": image.width,
            "height": image.height,
            "type": image.pixels.dtype.name,
            "isMultiband": image.channels == "bands",
            "bands": [printable(name) for name in names],
            "shown": self._bands(Look()),
            "range": self._ranges[0].tolist(),
            "hasGaps": image.valid is not None,
            "hasDrafts": self.reduction > 1,
        }

    def values_at(self, x: int, y: int) -> list[float]:
        """Return a pixel's values in the order of files, or none if it does not count."""
        Patch(0, x, y, 1, 1).check_within(self.image.height, self.image.width)
        if self.image.valid is not None and not self.image.valid[y, x]:
            return []
        return self._stored[y, x].tolist()

    def colors_of(self, values: Floats) -> Array:
        """Return (N, 3) 8-bit RGB for (N, C) values in the image's order, in the usual look."""
        stored = values[:, ::-1] if self.image.channels == "bgr" else values
        channels = np.array(self._bands(Look())) - 1
        low, high = self._ranges[channels].T
        shares = (stored[:, channels] - low) / (high - low) * (channels >= 0)
        return np.rint(255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8)

    def encoded(self, patch: Patch, look: Look) -> tuple[bytes, str]:
        """Return a part as an image file, and its media type. Single pixels come exact."""
        image = self.image
        patch.check_within(image.height, image.width)
        bands = self._bands(look)
        used = tuple(sorted({band - 1 for band in bands if band})) or (0,)
        shares = self._level(used, patch) if patch.level else self._shares(used, patch.window)
        gain = 1 / max(look.white - look.black, 1e-3)
        # One matrix puts the bands in OpenCV's order and sets the contrast.
        mixer = np.zeros((3, len(used) + 1))
        for row, band in zip(mixer, reversed(bands), strict=True):
            if band:
                row[used.index(band - 1)], row[-1] = gain, -255 * gain * look.black
        shown = cv2.transform(shares, mixer)
        shown = shown if shown.dtype == np.uint8 else cv2.convertScaleAbs(np.clip(shown, 0, 255))
        if image.valid is not None:
            opacity = patch.sample(image.valid) * np.uint8(255)
            return cv2.imencode(".png", np.dstack([shown, opacity]))[1].tobytes(), "image/png"
        if patch.level == 0 and patch.rows * patch.columns <= _MOST_LOSSLESS:
            return cv2.imencode(".png", shown)[1].tobytes(), "image/png"
        return cv2.imencode(".jpg", shown, _JPEG)[1].tobytes(), "image/jpeg"

    def thumbnail(self) -> tuple[bytes, str]:
        height, width = self.image.height, self.image.width
        level = max(0, int(math.log2(max(height, width) / _THUMBNAIL_SIDE)))
        return self.encoded(Patch(level, 0, 0, -(-width >> level), -(-height >> level)), Look())

    @property
    def _stored(self) -> Array:
        """(H, W, C), with red first."""
        pixels = self.image.pixels.reshape(self.image.height, self.image.width, -1)
        return pixels[..., ::-1] if self.image.channels == "bgr" else pixels

    @cached_property
    def _ranges(self) -> Floats:
        """(C, 2) each band's usual black and white. Plain bands may differ a hundredfold."""
        image = self.image
        ranges = np.tile(np.array(image.filled_range, float), (image.n_channels, 1))
        if image.channels == "bands" and image.n_valid and not image.stated_range:
            sample = image.samples(spread_sample(image.pixels.shape, image.valid, _SAMPLE_SIZE))
            own = np.percentile(sample.astype(float), [0.1, 99.9], axis=0).T
            ranges = np.where(own[:, :1] < own[:, 1:], own, ranges)
        return ranges

    def _bands(self, look: Look) -> list[int]:
        count = self.image.n_channels
        usual = [1, 1, 1] if count == 1 else [1, 2, 3 if count > 2 else 0]
        asked = look.red, look.green, look.blue
        bands = [own if band is None else band for band, own in zip(asked, usual, strict=True)]
        if not 0 <= min(bands) <= max(bands) <= count:
            raise SegkitError(f"this image's bands run from 1 to {count}")
        return bands

    def _shares(self, channels: tuple[int, ...], window: tuple[slice, slice]) -> Array:
        """Return some channels of a window, with their usual range as 0 to 255."""
        values = self._stored[window]
        low, high = self._ranges[list(channels)].T
        if values.dtype == np.uint8 and not low.any() and (high == 255).all():
            return cv2.merge([values[..., channel] for channel in channels])
        with np.errstate(over="ignore"):
            shares = (values.take(channels, axis=2) - low) * (255 / (high - low))
        if self.image.valid is not None:
            shares[~self.image.valid[window]] = 0
        return shares.clip(-1e5, 1e5).astype(np.float32)

    def _level(self, channels: tuple[int, ...], patch: Patch) -> Array:
        """Return a part of the pyramid, which is kept for the last choice of channels."""

        def halve_strip(top: int, end: int) -> Array:
            return _halved(self._shares(channels, np.s_[top:end, :]))

        with self._lock:
            if self._halved[0] != channels:
                half = np.concatenate(map_chunks(halve_strip, self.image.height, _STRIP_ROWS))
                self._halved = channels, [half]
            levels = self._halved[1]
            while len(levels) < patch.level:
                levels.append(_halved(levels[-1]))
            return levels[patch.level - 1][patch.window]


def _halved(values: Array) -> Array:
    height, width = values.shape[:2]
    if height % 2 or width % 2:
        values = cv2.copyMakeBorder(values, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

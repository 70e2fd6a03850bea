"""Pixels, their channel order, and which of them count."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from segkit.errors import SegkitError
from segkit.image.alpha import opaque_in, partial_alpha
from segkit.image.calibration import Georeference, PixelSize, StatedPixelSize
from segkit.image.strays import spread_sample, without_strays
from segkit.image.value_range import ValueRange, ValueSurvey, bulk_of
from segkit.support import checks
from segkit.support.arrays import Array, Mask, for_kernels
from segkit.support.parallel import map_chunks

CHANNELS = ("bgr", "rgb", "bands")
MAX_BANDS = 512
_DISPLAY_SAMPLE_SIZE = 1 << 14


@dataclass(frozen=True, eq=False)
class Image:
    """An image and what is known about it. `np.asarray(image)` gives OpenCV's layout.

    Attributes:
        pixels: (H, W) or (H, W, C), C-contiguous, in the input's type, without alpha.
        channels: "gray", "bgr", "rgb" or "bands".
        valid: (H, W), true where a pixel counts; None when all do.
        has_alpha: Whether the input had an alpha channel.
        name: The file that it came from, if any.
        files: The full paths of that file and its mask, which no result may replace.
        georeference: Its position on a map, if known.
        stated_range: The values of black and white, where they are not left to `value_range`.
        pixel_size: The `x` and `y` size of a pixel and their `unit`, if known.
        band_names: What the file calls each channel of `pixels`, if it names them.
        alpha: (H, W), the input's alpha channel if some pixels are partly transparent.

    Example:
        >>> image = segkit.Image(np.zeros((2, 3, 5), np.uint16), "bands")
        >>> image.width, image.height, image.n_channels
        (3, 2, 5)
    """

    pixels: Array
    channels: str
    valid: Mask | None = None
    has_alpha: bool = False
    name: str = ""
    georeference: Georeference | None = None
    stated_range: ValueRange | None = None
    pixel_size: PixelSize | None = None
    files: tuple[Path, ...] = ()
    band_names: tuple[str, ...] | None = None
    alpha: Array | None = None

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def n_pixels(self) -> int:
        return self.height * self.width

    @property
    def n_channels(self) -> int:
        return self.pixels.shape[2] if self.pixels.ndim == 3 else 1

    @property
    def stored_names(self) -> tuple[str, ...] | None:
        """`band_names` in the order of files, where red comes first."""
        return self.band_names and self.band_names[:: -1 if self.channels == "bgr" else 1]

    @cached_property
    def n_valid(self) -> int:
        return self.n_pixels if self.valid is None else int(np.count_nonzero(self.valid))

    @cached_property
    def value_range(self) -> ValueRange:
        """The values that stand for black and white."""
        if self.stated_range:
            return self.stated_range
        is_shallow = self.pixels.dtype in (np.uint8, np.bool_)
        return ValueSurvey.of(
            (self if is_shallow else self.cleaned).pixels, self.valid
        ).value_range()

    @cached_property
    def filled_range(self) -> ValueRange:
        """What to show as black and white. Measurements rarely fill the range of their type."""
        whole = self.value_range
        if self.pixels.dtype in (np.uint8, np.bool_) or self.n_valid == 0:
            return whole
        cleaned = self.cleaned
        shown = cleaned.samples(spread_sample(self.pixels.shape, self.valid, _DISPLAY_SAMPLE_SIZE))
        low, high = bulk_of(shown[:, :3].reshape(-1))
        if low == high:
            low, high = ValueSurvey.of(cleaned.pixels, self.valid)[:2]
        low, high = max(low, whole.black), min(high, whole.white)
        return ValueRange(low, high) if 0 < high - low < whole.span / 2 else whole

    @property
    def cleaned(self) -> Image:
        """This image, with any hot or dead pixel replaced by the median of its neighbours."""
        return self._cleaned or self

    @cached_property
    def _cleaned(self) -> Image | None:
        pixels = without_strays(self.pixels, self.valid, bands_apart=self.channels == "bands")
        if pixels is self.pixels:
            return None
        cleaned = replace(self, pixels=pixels)
        vars(cleaned)["_cleaned"] = None  # Spares a second search.
        return cleaned

    def samples(self, where: slice | Array = slice(None)) -> Array:
        """Return (N, C) pixels by flat position, in a form that kernels are compiled for."""
        rows = self.pixels.reshape(self.n_pixels, self.n_channels)
        return for_kernels(rows[where] if isinstance(where, slice) else rows.take(where, axis=0))

    def valid_in(self, start: int, stop: int) -> slice | Array:
        """Return the flat positions in a run that count, as a slice if all do."""
        if self.valid is None or (run := self.valid.reshape(-1)[start:stop]).all():
            return slice(start, stop)
        return np.flatnonzero(run) + start

    def masked(self, mask: ArrayLike | None) -> Image:
        """Return this image without the pixels where `mask` is zero."""
        if mask is None:
            return self
        keep = checks.numbers("mask", mask)
        size = (self.height, self.width)
        if keep.shape not in (size, (*size, 1)):
            raise SegkitError(f"mask must have the image's shape {size}, not {keep.shape}")
        keep = keep.reshape(size)
        keep = (keep > 0) | (keep < 0) if keep.dtype.kind == "f" else keep != 0  # NaN drops too.
        if self.valid is not None:
            keep &= self.valid
        return replace(self, valid=None if keep.all() else np.ascontiguousarray(keep))

    def in_order(self, channels: list[int]) -> Image:
        """Return this image with its channels rearranged. They count from 0."""
        names = self.band_names and tuple(self.band_names[n] for n in channels)
        return replace(self, pixels=self.pixels.take(channels, axis=2), band_names=names)

    def require_pixels(self) -> Image:
        """Return this image, unless none of its pixels count."""
        if self.n_valid == 0:
            raise SegkitError("no pixel is left: all are masked, transparent or NaN")
        return self

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        pixels = self.pixels
        if self.has_alpha and self.channels in ("bgr", "rgb"):
            alpha = self.alpha
            if alpha is None:
                alpha = np.full(pixels.shape[:2], opaque_in(pixels.dtype), pixels.dtype)
            pixels = np.dstack(
                [pixels, alpha if self.valid is None else np.where(self.valid, alpha, False)]
            )
        return np.array(pixels, dtype=dtype, copy=copy)


def as_image(
    source: Image | ArrayLike,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    pixel_size: StatedPixelSize | None = None,
) -> Image:
    """Check an array, and gather alpha, NaN and `mask` into one validity mask."""
    if isinstance(source, Image):
        image = _reinterpreted(source, channels)
    else:
        image = _from_array(source, channels)
    if value_range is not None:
        image = replace(image, stated_range=ValueRange.checked(value_range))
    if pixel_size is not None:
        image = replace(image, pixel_size=PixelSize.checked(pixel_size))
    return image.masked(mask)


def _reinterpreted(image: Image, channels: str | None) -> Image:
    if channels is None or channels == image.channels:
        return image
    if checks.one_of("channels", channels, CHANNELS) == "bands":
        return replace(image, channels="bands")
    if image.channels == "gray":
        return image
    if image.channels == "bands" and image.n_channels == 3:
        return replace(image, channels=channels)
    raise SegkitError(f"channels={channels!r} does not fit a file read as {image.channels}")


def _from_array(source: Any, channels: str | None) -> Image:
    if hasattr(source, "getbands"):  # A Pillow image says what it holds.
        if source.mode in ("P", "PA", "LA", "CMYK", "YCbCr", "HSV"):
            source = source.convert("RGBA" if source.has_transparency_data else "RGB")
        channels = channels or "rgb"
    array = checks.numbers("the image", source)
    order = channel_order(array.shape, channels)
    has_alpha = order in ("bgr", "rgb") and array.shape[2] == 4
    pixels = _packed(array[..., :3] if has_alpha else array)
    image = Image(pixels, order, has_alpha=has_alpha)
    if has_alpha:
        alpha = _packed(array[..., 3])
        image = replace(image, alpha=partial_alpha(alpha)).masked(alpha > 0)
    if pixels.dtype.kind == "f" and not (np.isfinite(pixels.min()) and np.isfinite(pixels.max())):
        image = image.masked(_in_every_channel(np.isfinite(pixels)))
    if hasattr(source, "mask") and np.ma.is_masked(source):  # Most runs never import np.ma.
        image = image.masked(_in_every_channel(~np.ma.getmaskarray(source)))
    return image


def channel_order(shape: tuple[int, ...], channels: str | None) -> str:
    if len(shape) not in (2, 3):
        raise SegkitError(f"an image must have shape (H, W) or (H, W, C), not {shape}")
    if 0 in shape:
        raise SegkitError(f"the image is empty: its shape is {shape}")
    n_channels = shape[2] if len(shape) == 3 else 1
    looks_planar = channels != "bands" and shape[0] <= 4 and n_channels > 16
    if n_channels > MAX_BANDS or looks_planar:
        raise SegkitError(
            f"an image must have shape (H, W, C) with at most {MAX_BANDS} bands, not {shape}; "
            "if channels come first, use np.moveaxis(image, 0, -1)"
        )
    if channels is not None and checks.one_of("channels", channels, CHANNELS) == "bands":
        return "bands"
    if n_channels == 1:
        return "gray"
    if n_channels in (3, 4):
        return channels or "bgr"
    if channels is not None:
        raise SegkitError(f"channels={channels!r} needs 3 or 4 channels, not {n_channels}")
    return "bands"


def _packed(array: Array) -> Array:
    """Return the array C-contiguous and in native byte order, copying only if it is not."""
    if array.flags.c_contiguous and array.dtype.isnative:
        return array
    packed = np.empty(array.shape, array.dtype.newbyteorder("="))
    copy_pixels(array, packed)
    return packed


def copy_pixels(source: Array, target: Array) -> None:
    """Copy between two layouts of an image, in strips that stay in the cache."""
    # NumPy is slow when its innermost loop has three steps, as with `rgb[..., ::-1]`.
    bands = range(source.shape[2]) if source.ndim == 3 and source.shape[2] <= 4 else [slice(None)]

    def copy(top: int, end: int) -> None:
        for band in bands:
            target[top:end, ..., band] = source[top:end, ..., band]

    map_chunks(copy, len(source), max(128, (1 << 18) // source.shape[1]))


def _in_every_channel(flags: Mask) -> Mask:
    if flags.ndim == 2:
        return flags
    every = flags[..., 0].copy()
    for channel in range(1, flags.shape[2]):
        every &= flags[..., channel]
    return every

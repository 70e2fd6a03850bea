"""From samples as they are stored to the image as it is meant."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image, as_image
from segkit.read.profile import to_srgb
from segkit.read.raster import Raster
from segkit.support import checks
from segkit.support.arrays import Array, Mask

_FLIPPED_AXES = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def interpret(raster: Raster, bands: Sequence[int] | None, nodata: float | None) -> Image:
    """Choose bands, find the missing pixels, convert to sRGB and turn the image upright."""
    if bands is not None:
        raster = _with_bands(raster, bands)
    valid = None if raster.alpha is None else raster.alpha > 0
    for value in {raster.nodata, nodata} - {None}:
        assert value is not None
        present = ~_missing(raster, value)
        valid = present if valid is None else valid & present
    samples, channels = raster.samples, "bands"
    if raster.model != "bands":
        samples, channels = to_srgb(samples, raster.profile, valid)[..., ::-1], "bgr"
    pixels = upright(samples, raster.orientation)
    image = as_image(
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        None if pixels.shape[2] == 1 else channels,
        None if valid is None else upright(valid, raster.orientation),
    )
    has_alpha = raster.alpha is not None and image.valid is not None
    return replace(image, has_alpha=has_alpha, georeference=raster.georeference)


def _with_bands(raster: Raster, bands: Sequence[int]) -> Raster:
    count = raster.samples.shape[2]
    chosen = [checks.whole_number("a band", band) - 1 for band in np.ravel(bands).tolist()]
    if not chosen or max(chosen) >= count:
        raise SegkitError(f"bands must be chosen from 1 to {count}, not {bands!r}")
    return replace(raster, samples=raster.samples.take(chosen, axis=2), model="bands")


def _missing(raster: Raster, value: float) -> Mask:
    """Return where pixels have no data.

    A pure red has zeros and is still a colour, so colours must match in every band. In a
    measurement, one missing band leaves nothing to compare.
    """
    samples = raster.samples
    is_color = samples.dtype == np.uint8 or (raster.model != "bands" and 0 <= value <= 65535)
    # A Python number is compared in the samples' own type, so 0.1 matches a float32.
    value = float(value)
    with np.errstate(over="ignore"):
        matches = (samples[..., band] == value for band in range(samples.shape[2]))
        return reduce(np.logical_and if is_color else np.logical_or, matches)


def upright(stored: Array, orientation: int) -> Array:
    turned = stored.swapaxes(0, 1) if 5 <= orientation <= 8 else stored
    return np.flip(turned, _FLIPPED_AXES.get(orientation, ()))

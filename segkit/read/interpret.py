"""From samples as they are stored to the image as it is meant."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image, as_image
from segkit.image.alpha import partial_alpha
from segkit.read.profile import to_srgb
from segkit.read.raster import RGB, Raster
from segkit.support import checks
from segkit.support.arrays import Array, Mask
from segkit.support.parallel import map_chunks

_FLIPPED_AXES = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def interpret(raster: Raster, bands: Sequence[int] | None, nodata: float | None) -> Image:
    """Choose bands, find the missing pixels, scale, convert to sRGB and turn the image upright."""
    if bands is not None:
        raster = raster.with_bands(chosen_bands(bands, raster.samples.shape[2]))
    elif raster.model == "rgb":
        raster = _in_rgb_order(raster)
    valid = _valid(raster, nodata)
    samples = raster.samples if raster.scaling is None else _scaled(raster.samples, raster.scaling)
    channels, names, size = "bands", raster.names, raster.pixel_size
    if raster.model != "bands":
        samples, channels = to_srgb(samples, raster.profile, valid)[..., ::-1], "bgr"
        names = names[::-1] if names and raster.model != "cmyk" else None
    pixels = upright(samples, raster.orientation)
    image = as_image(
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        None if pixels.shape[2] == 1 else channels,
        None if valid is None else upright(valid, raster.orientation),
    )
    if size and 5 <= raster.orientation <= 8:
        size = size._replace(x=size.y, y=size.x)
    alpha = None
    if raster.alpha is not None and raster.alpha.dtype == pixels.dtype:
        alpha = partial_alpha(upright(raster.alpha, raster.orientation))
    return replace(
        image,
        has_alpha=alpha is not None or (raster.alpha is not None and image.valid is not None),
        alpha=alpha,
        georeference=raster.georeference,
        pixel_size=size,
        band_names=names,
    )


def chosen_bands(bands: Sequence[int], count: int) -> list[int]:
    """Return the numbers of bands from 0."""
    chosen = [checks.whole_number("a band", band) - 1 for band in np.ravel(bands).tolist()]
    if not chosen or max(chosen) >= count:
        raise SegkitError(f"bands must be chosen from 1 to {count}, not {bands!r}")
    return chosen


def _in_rgb_order(raster: Raster) -> Raster:
    """Bands that are called red, green and blue are those, wherever they lie."""
    names = [name.lower() for name in raster.names or ()]
    if sorted(names) != sorted(RGB) or tuple(names) == RGB:
        return raster
    return replace(raster.with_bands([names.index(color) for color in RGB]), model="rgb")


def _valid(raster: Raster, nodata: float | None) -> Mask | None:
    samples = raster.samples
    masks = [] if raster.alpha is None else [raster.alpha > 0]
    if raster.absent is not None:
        masks.append(~_missing(raster, raster.nodata, raster.absent))
    for value in {raster.nodata if raster.absent is None else None, nodata} - {None}:
        assert value is not None
        # A Python number is compared in the samples' own type, so 0.1 matches a float32.
        with np.errstate(over="ignore"):
            matches = (band == float(value) for band in np.moveaxis(samples, 2, 0))
            masks.append(~_missing(raster, value, matches))
    return reduce(np.logical_and, masks) if masks else None


def _missing(raster: Raster, value: float | None, matches: Iterable[Mask]) -> Mask:
    """Return where pixels have no data, given where each band has none.

    A pure red has zeros and is still a colour, so colours must match in every band. In a
    measurement, one missing band leaves nothing to compare.
    """
    may_be_color = raster.samples.dtype == np.uint8 or raster.model != "bands"
    is_color = may_be_color and raster.scaling is None and value is not None and 0 <= value <= 65535
    return reduce(np.logical_and if is_color else np.logical_or, matches)


def _scaled(samples: Array, scaling: Array) -> Array:
    """Return floats: of 32 bits where those still tell every stored step apart."""
    scale, offset = scaling
    is_coarse = samples.itemsize <= 2 and (np.abs(offset) <= 2**18 * np.abs(scale)).all()
    scaled = np.empty(samples.shape, np.float32 if is_coarse else np.float64)

    def convert(top: int, end: int) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # No-data values may be huge.
            scaled[top:end] = samples[top:end] * scale + offset

    map_chunks(convert, len(samples), max(1, (1 << 18) // samples[0].size))
    return scaled


def upright(stored: Array, orientation: int) -> Array:
    turned = stored.swapaxes(0, 1) if 5 <= orientation <= 8 else stored
    return np.flip(turned, _FLIPPED_AXES.get(orientation, ()))

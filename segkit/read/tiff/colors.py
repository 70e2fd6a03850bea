"""What a TIFF's samples mean."""

from itertools import compress
from typing import Any

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from segkit.read.jpeg2000 import decodes_to_ycbcr
from segkit.read.profile import lab_to_srgb
from segkit.read.raster import Raster
from segkit.read.tiff.stack import Stack
from segkit.support.arrays import Array

_DEPTHS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_APERIO_YCBCR, _APERIO_RGB = 33003, 33005


def can_interpret(page: Any, stack: Stack) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:
        if _is_jpeg(page):  # libvips knows neither a slide's missing tiles nor NDPI's markers.
            return stack.is_slide
        # libvips would take these for RGB.
        return page.subsampling == (1, 1) or page.compression in (_APERIO_YCBCR, _APERIO_RGB)
    is_packed = page.bitspersample < 8 and page.photometric != PHOTOMETRIC.PALETTE
    return page.photometric in _DEPTHS and (stack.is_measured or not is_packed)


def interpret(samples: Array, page: Any, stack: Stack, nodata: float | None) -> Raster:
    """Return a page's (H, W, C) samples as grey, RGB or bands."""
    depth = _DEPTHS[page.photometric]
    if stack.has_channels:
        return Raster(samples, "bands", nodata=nodata)
    samples, alpha = _split_alpha(samples, tuple(page.extrasamples), depth)
    if stack.is_measured and depth == 1:
        samples = samples.astype(np.uint8) if samples.dtype == np.bool_ else samples
        return Raster(samples, "bands", alpha, nodata=nodata)
    if page.photometric == PHOTOMETRIC.PALETTE:
        return _from_palette(samples[..., 0], alpha, page.colormap, nodata)
    if _is_ycbcr(page):
        samples = _from_ycbcr(samples)
    if page.photometric == PHOTOMETRIC.CIELAB:
        return Raster(_from_lab(samples), "rgb", alpha)
    if samples.shape[2] != depth:
        return Raster(samples, "bands", alpha, nodata=nodata)
    if page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind == "u":
        black = 2**page.bitspersample - 1
        nodata = None if nodata is None else black - nodata
        return Raster(
            black - samples, "gray", alpha, page.iccprofile, nodata=nodata, stored=samples
        )
    return Raster(samples, "rgb" if depth == 3 else "gray", alpha, page.iccprofile, nodata=nodata)


def _is_jpeg(page: Any) -> bool:
    return "JPEG" in getattr(page.compression, "name", "")


def _is_ycbcr(page: Any) -> bool:
    """Whether the decoded samples are. Aperio says so by the compression, and tags them RGB."""
    if page.compression == _APERIO_YCBCR and page.samplesperpixel == 3:
        file = page.parent.filehandle
        file.seek(next(compress(page.dataoffsets, page.databytecounts), 0))
        return decodes_to_ycbcr(file.read(1024))
    is_converted = _is_jpeg(page) or page.compression == _APERIO_RGB
    return page.photometric == PHOTOMETRIC.YCBCR and not is_converted


def _split_alpha(samples: Array, extras: tuple[int, ...], depth: int) -> tuple[Array, Array | None]:
    if not extras and (depth, samples.shape[2]) == (3, 4):  # As OpenCV writes RGBA.
        extras = (EXTRASAMPLE.UNASSALPHA,)
    kind = next((extra for extra in extras if extra in _ALPHAS), None)
    if kind is None:
        return samples, None
    band = samples.shape[2] - len(extras) + extras.index(kind)
    samples, alpha = np.delete(samples, band, axis=2), samples[..., band]
    if kind == EXTRASAMPLE.ASSOCALPHA:  # The colours were multiplied by alpha.
        is_float = samples.dtype.kind == "f"
        opaque = 1 if is_float else np.iinfo(samples.dtype).max
        partial = (alpha > 0) & (alpha < opaque)
        colors = samples[partial] * (opaque / alpha[partial][:, None])
        samples[partial] = colors if is_float else np.rint(colors.clip(max=opaque))
    return samples, alpha


def _from_palette(
    indices: Array, alpha: Array | None, table: Array, nodata: float | None
) -> Raster:
    # Some writers put 8-bit colours into the 16-bit table.
    colors = (table >> 8 if table.max() > 255 else table).T.astype(np.uint8)
    if nodata is not None:
        alpha = indices != nodata if alpha is None else alpha * (indices != nodata)
    return Raster(colors.take(indices, axis=0), "rgb", alpha, stored=indices[..., None])


def _from_ycbcr(samples: Array) -> Array:
    import cv2

    return cv2.cvtColor(samples.take([0, 2, 1], axis=2), cv2.COLOR_YCrCb2RGB)


def _from_lab(samples: Array) -> Array:
    """In integers, L is unsigned and fills the type; a and b are signed, in the top byte."""
    lab, size = samples[..., :3].astype(np.float32), samples.itemsize
    if samples.dtype.kind != "f":
        lab[..., 0] = samples[..., 0].view(f"u{size}") * (100 / (256**size - 1))
        lab[..., 1:] = samples[..., 1:3].view(f"i{size}") / 256 ** (size - 1)
    return lab_to_srgb(lab, is_deep=size > 1)

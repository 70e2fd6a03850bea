"""Writing pictures, label maps and plots."""

from __future__ import annotations

import os
import warnings
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from segkit.arrays import Array, Labels, Mask
from segkit.errors import SegkitError, SegkitWarning
from segkit.image import Georeference, Image, copy_pixels
from segkit.io import encode, formats
from segkit.io.atomic import atomic_file
from segkit.io.text import about_file
from segkit.parallel import map_chunks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHUNK = 1 << 18


def write_picture(path: str | os.PathLike[str], picture: Image, *, stretch: bool = False) -> None:
    """Write a picture, with the pixels that do not count transparent.

    TIFF keeps every type and band, and PNG keeps 16 bits. What a format cannot hold is scaled so
    that the picture's black and white become the format's; `stretch` asks for that in PNG too.
    """
    suffix = formats.PICTURE.of(path)
    with about_file(path), atomic_file(path) as file:
        if suffix in formats.TIFF:
            _write_tiff(file, picture)
        elif suffix == ".png":
            is_shallow = picture.pixels.dtype.itemsize == 1
            samples = _viewable(picture, np.uint8 if is_shallow else np.uint16, stretch)
            encode.write_png(file, _joined(samples, picture.valid))
        else:
            valid = picture.valid if suffix in formats.CUTOUT.suffixes else None
            if valid is not picture.valid:
                message = f"{suffix} has no transparency, so pixels without data are black"
                warnings.warn(message, SegkitWarning, stacklevel=3)
            encode.write_8_bit(file, _joined(_viewable(picture, np.uint8, stretch), valid), suffix)


def write_labels(
    path: str | os.PathLike[str], labels: Labels, n_labels: int, georeference: Georeference | None
) -> None:
    """Write ids in the narrowest type that holds them; NPY keeps int32."""
    suffix = formats.LABELS.of(path)
    dtype = np.uint8 if n_labels < 2**8 else np.uint16 if n_labels < 2**16 else np.int32
    with about_file(path), atomic_file(path) as file:
        if suffix == ".png" and dtype == np.int32:
            raise SegkitError(f"PNG holds ids up to 65,535, not {n_labels:,}; use .tif or .npy")
        plane = labels if suffix == ".npy" else labels.astype(dtype, copy=False)
        _write_plane(file, plane, suffix, 0, georeference)


def write_mask(path: str | os.PathLike[str], mask: Mask, georeference: Georeference | None) -> None:
    """Write white on black; NPY keeps booleans."""
    suffix = formats.MASK.of(path)
    with about_file(path), atomic_file(path) as file:
        plane = mask if suffix == ".npy" else mask * np.uint8(255)
        _write_plane(file, plane, suffix, None, georeference)


def write_figure(path: str | os.PathLike[str], figure: Figure) -> None:
    suffix = formats.PLOT.of(path)
    signature: dict[str, Any] = {"Comment": encode.SIGNATURE} if suffix == ".png" else {}
    with about_file(path), atomic_file(path) as file:
        figure.savefig(file, format=suffix[1:], metadata=signature)


def _write_plane(
    file: BinaryIO, plane: Array, suffix: str, nodata: int | None, georeference: Georeference | None
) -> None:
    if suffix == ".npy":
        np.save(file, plane)
    elif suffix == ".png":
        encode.write_png(file, plane[..., None])
    else:
        encode.write_tiff(file, plane[..., None], nodata=nodata, georeference=georeference)


def _write_tiff(file: BinaryIO, picture: Image) -> None:
    samples, valid = _in_file_order(picture), picture.valid
    if samples.dtype == np.bool_:
        samples = samples * np.uint8(255)
    # Mapping software takes no alpha from floats, but knows NaN.
    by_nan = valid is not None and samples.dtype.kind == "f"
    if valid is not None and by_nan:
        samples, valid = np.where(valid[..., None], samples, np.nan), None
    encode.write_tiff(
        file,
        _joined(samples, valid),
        is_rgb=picture.channels in ("bgr", "rgb"),
        has_alpha=valid is not None,
        nodata=np.nan if by_nan else None,
        georeference=picture.georeference,
    )


def _in_file_order(picture: Image) -> Array:
    samples = picture.pixels.reshape(picture.height, picture.width, -1)
    return samples[..., ::-1] if picture.channels == "bgr" else samples


def _viewable(picture: Image, dtype: type[np.unsignedinteger[Any]], stretch: bool) -> Array:
    """Return grey or RGB samples of this type. Of bands, the first three show."""
    samples = _in_file_order(picture)
    if picture.n_channels not in (1, 3):
        samples, stretch = samples.take(range(3), axis=2, mode="clip"), True
    top = np.iinfo(dtype).max
    if samples.dtype == dtype and (not stretch or picture.value_range == (0, top)):
        return samples
    black, span = picture.value_range.black, picture.value_range.span
    scaled = np.empty(samples.shape, dtype)

    def scale(start: int, stop: int) -> None:
        values = (samples[start:stop].astype(np.float64) - black) * (top / span)
        scaled[start:stop] = np.rint(np.fmin(np.fmax(values, 0), top))  # NaN becomes black.

    map_chunks(scale, picture.height, max(1, _CHUNK // picture.width))
    return scaled


def _joined(samples: Array, valid: Mask | None) -> Array:
    """Return C-contiguous samples, with an alpha band if some pixels do not count."""
    if valid is None and samples.flags.c_contiguous:
        return samples
    height, width, n_bands = samples.shape
    joined = np.empty((height, width, n_bands + (valid is not None)), samples.dtype)
    copy_pixels(samples, joined[..., :n_bands])
    if valid is not None:
        np.multiply(valid, samples.dtype.type(np.iinfo(samples.dtype).max), out=joined[..., -1])
    return joined

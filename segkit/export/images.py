"""Writing images, label maps and plots."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from segkit.errors import SegkitError, SegkitWarning
from segkit.export import encode, formats
from segkit.export.atomic import atomic_file
from segkit.image import Image
from segkit.image.alpha import alpha_channel
from segkit.image.image import copy_pixels
from segkit.support.arrays import Array, FilePath, Labels, Mask
from segkit.support.parallel import map_chunks
from segkit.support.signature import SIGNATURE
from segkit.support.text import about_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHUNK = 1 << 18


def write_image(path: FilePath, image: Image, *, stretch: bool = False) -> None:
    """Write an image, with the pixels that do not count transparent.

    TIFF keeps every type and band, and PNG keeps 16 bits. What a format cannot hold is scaled so
    that the image's black and white become the format's; `stretch` asks for that in PNG too.
    """
    suffix = formats.IMAGE.of(path)
    with about_file(path), atomic_file(path) as file:
        if suffix in formats.TIFF:
            _write_tiff(file, image)
        elif suffix == ".png":
            is_shallow = image.pixels.dtype.itemsize == 1
            samples = _viewable(image, np.uint8 if is_shallow else np.uint16, stretch)
            encode.write_png(file, _joined(samples, _alpha(image, samples)))
        else:
            samples = _viewable(image, np.uint8, stretch)
            alpha = _alpha(image, samples) if suffix in formats.CUTOUT.suffixes else None
            if alpha is None and image.valid is not None:
                message = f"{suffix} has no transparency, so pixels without data are black"
                warnings.warn(message, SegkitWarning, stacklevel=3)
            encode.write_8_bit(file, _joined(samples, alpha), suffix)


def write_labels(path: FilePath, labels: Labels, highest: int, like: Image) -> None:
    """Write ids in the narrowest type that holds them; NPY keeps their own."""
    suffix, dtype = formats.LABELS.of(path), _label_type(highest)
    with about_file(path), atomic_file(path) as file:
        if suffix == ".png" and dtype.itemsize > 2:
            raise SegkitError(f"PNG holds ids up to 65,535, not {highest:,}; use .tif or .npy")
        plane = labels if suffix == ".npy" else labels.astype(dtype, copy=False)
        _write_plane(file, plane, suffix, 0, like)


def write_label_tiles(
    path: FilePath,
    encoded: Callable[[encode.TileFormat], Generator[bytes, None, None]],
    tile_shape: tuple[int, int],
    highest: int,
    like: Image,
) -> None:
    """Write a tiled TIFF from the tiles that `encoded` yields, row by row."""
    formats.TILED_LABELS.of(path)
    form = encode.TileFormat(tile_shape, _label_type(highest))
    with closing(encoded(form)) as tiles, atomic_file(path) as file:
        form.write(file, tiles, like)
        for _ in tiles:  # The writer does not ask beyond the last tile.
            pass


def _label_type(highest: int) -> np.dtype[Any]:
    return np.dtype(
        next(name for name in ("u1", "u2", "i4", "i8") if highest <= np.iinfo(name).max)
    )


def write_mask(path: FilePath, mask: Mask, like: Image) -> None:
    """Write white on black; NPY keeps booleans."""
    suffix = formats.MASK.of(path)
    with about_file(path), atomic_file(path) as file:
        plane = mask if suffix == ".npy" else mask * np.uint8(255)
        _write_plane(file, plane, suffix, None, like)


def write_figure(path: FilePath, figure: Figure) -> None:
    suffix = formats.PLOT.of(path)
    signature: dict[str, Any] = {"Comment": SIGNATURE} if suffix == ".png" else {}
    with about_file(path), atomic_file(path) as file:
        figure.savefig(file, format=suffix[1:], metadata=signature)


def _write_plane(
    file: BinaryIO, plane: Array, suffix: str, nodata: int | None, like: Image
) -> None:
    if suffix == ".npy":
        np.save(file, plane)
    elif suffix == ".png":
        encode.write_png(file, plane[..., None])
    else:
        encode.write_tiff(file, plane[..., None], like, nodata=nodata)


def _write_tiff(file: BinaryIO, image: Image) -> None:
    samples, valid = _in_file_order(image), image.valid
    if samples.dtype == np.bool_:
        samples = samples * np.uint8(255)
    # Mapping software takes no alpha from floats, but knows NaN.
    by_nan = valid is not None and samples.dtype.kind == "f"
    if valid is not None and by_nan:
        samples = np.where(valid[..., None], samples, np.nan)
    alpha = None if by_nan and image.alpha is None else _alpha(image, samples)
    encode.write_tiff(
        file,
        _joined(samples, alpha),
        image,
        is_rgb=image.channels in ("bgr", "rgb"),
        has_alpha=alpha is not None,
        nodata=np.nan if by_nan else None,
        band_names=image.stored_names,
    )


def _in_file_order(image: Image) -> Array:
    samples = image.pixels.reshape(image.height, image.width, -1)
    return samples[..., ::-1] if image.channels == "bgr" else samples


def _viewable(image: Image, dtype: type[np.unsignedinteger[Any]], stretch: bool) -> Array:
    """Return grey or RGB samples of this type. Of bands, the first three show."""
    samples = _in_file_order(image)
    if image.n_channels not in (1, 3):
        samples, stretch = samples.take(range(3), axis=2, mode="clip"), True
    top = np.iinfo(dtype).max
    if samples.dtype == dtype and (not stretch or image.value_range == (0, top)):
        return samples
    black, span = image.value_range.black, image.value_range.span
    scaled = np.empty(samples.shape, dtype)

    def scale(start: int, stop: int) -> None:
        values = (samples[start:stop].astype(np.float64) - black) * (top / span)
        scaled[start:stop] = np.rint(np.fmin(np.fmax(values, 0), top))  # NaN becomes black.

    map_chunks(scale, image.height, max(1, _CHUNK // image.width))
    return scaled


def _alpha(image: Image, samples: Array) -> Array | None:
    """Return the alpha band to go with these samples, unless every pixel is opaque."""
    if image.valid is None and image.alpha is None:
        return None
    valid = np.ones(samples.shape[:2], np.bool_) if image.valid is None else image.valid
    return alpha_channel(image.alpha, valid, samples.dtype)


def _joined(samples: Array, alpha: Array | None) -> Array:
    """Return C-contiguous samples, with alpha last if there is any."""
    if alpha is None and samples.flags.c_contiguous:
        return samples
    height, width, n_bands = samples.shape
    joined = np.empty((height, width, n_bands + (alpha is not None)), samples.dtype)
    copy_pixels(samples, joined[..., :n_bands])
    if alpha is not None:
        joined[..., -1] = alpha
    return joined

"""Encoders for (H, W, C) samples: grey or RGB, either with alpha last, or bands in a TIFF.

PNG, TIFF and JPEG files are signed, so that a later run does not take them for inputs.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image, geo, tiff_notes
from segkit.support.arrays import Array
from segkit.support.parallel import thread_count
from segkit.support.signature import SIGNATURE

_PNG_HEADER_BYTES = 33
_LONGEST_SIDES = {".jpg": 65500, ".jpeg": 65500, ".webp": 16383}


def write_png(file: BinaryIO, samples: Array) -> None:
    """Write 8 or 16 bits, with the settings that `cv2.imwrite` has for speed."""
    from imagecodecs import PNG, png_encode

    # The encoder checks the stride even of an axis of one, which NumPy leaves arbitrary.
    samples = samples.ravel().reshape(samples.shape)
    png = png_encode(samples, level=1, filter=PNG.FILTER.SUB, strategy=PNG.STRATEGY.RLE)
    comment = b"tEXtComment\0" + SIGNATURE.encode()
    chunk = struct.pack(">I", len(comment) - 4) + comment + struct.pack(">I", zlib.crc32(comment))
    file.writelines([png[:_PNG_HEADER_BYTES], chunk, memoryview(png)[_PNG_HEADER_BYTES:]])


def _deflated(data: Any) -> bytes:
    from imagecodecs import deflate_encode

    return bytes(deflate_encode(data, level=1))


def write_tiff(
    file: BinaryIO,
    samples: Array,
    like: Image,
    *,
    is_rgb: bool = False,
    has_alpha: bool = False,
    nodata: float | None = None,
    band_names: tuple[str, ...] | None = None,
) -> None:
    """Write samples that lie where the pixels of `like` do."""
    n_unspecified = samples.shape[2] - (3 if is_rgb else 1) - has_alpha
    _write_deflated_tiff(
        file,
        samples[..., 0] if samples.shape[2] == 1 else samples,
        samples.nbytes,
        nodata,
        like,
        band_names,
        photometric="rgb" if is_rgb else "minisblack",
        planarconfig=None if samples.shape[2] == 1 else "contig",
        extrasamples=["unspecified"] * n_unspecified + ["unassalpha"] * has_alpha or None,
    )


class TileFormat(NamedTuple):
    """The tiles of a TIFF with one band, which are compressed wherever they were made."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def encode(self, plane: Array) -> bytes:
        tile = np.zeros(self.shape, self.dtype)
        tile[: plane.shape[0], : plane.shape[1]] = plane
        return _deflated(tile)

    def write(
        self,
        file: BinaryIO,
        tiles: Iterator[bytes],
        like: Image,
    ) -> None:
        """Write encoded tiles, row by row. Zero means no data."""
        n_bytes = like.n_pixels * self.dtype.itemsize
        layout = {"shape": like.pixels.shape[:2], "dtype": self.dtype, "tile": self.shape}
        _write_deflated_tiff(file, tiles, n_bytes, 0, like, None, **layout)


def _write_deflated_tiff(
    file: BinaryIO,
    data: Array | Iterator[bytes],
    n_bytes: int,
    nodata: float | None,
    like: Image,
    band_names: tuple[str, ...] | None,
    **layout: Any,
) -> None:
    import tifffile

    nodata_tags = [] if nodata is None else [(geo.NODATA_TAG, "s", 0, str(nodata), True)]
    is_implied = like.pixel_size == geo.pixel_size_of(like.georeference, like.height)
    tifffile.imwrite(
        file,
        data,
        **layout,
        compression="zlib",
        compressionargs={"level": 1},
        bigtiff=n_bytes > 2**32 - 2**25,
        **tiff_notes.size_tags(None if is_implied else like.pixel_size),
        metadata=None,
        extratags=geo.to_tags(like.georeference) + nodata_tags + tiff_notes.name_tags(band_names),
        maxworkers=thread_count(),
    )


def write_8_bit(file: BinaryIO, samples: Array, suffix: str) -> None:
    """Write JPEG, lossless WebP or BMP."""
    import cv2

    if max(samples.shape[:2]) > (longest := _LONGEST_SIDES.get(suffix, 2**31)):
        raise SegkitError(f"{suffix} holds at most {longest} pixels a side; use .png or .tif")
    order = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[samples.shape[2]]
    succeeded, encoded = cv2.imencode(suffix, cv2.merge([samples[..., band] for band in order]))
    if not succeeded:
        raise SegkitError(f"the image cannot be encoded as {suffix}; use .png or .tif")
    data = encoded.tobytes()
    if suffix in (".jpg", ".jpeg"):  # A comment goes after the 20 bytes of JFIF's header.
        comment = b"\xff\xfe" + struct.pack(">H", len(SIGNATURE) + 2) + SIGNATURE.encode()
        data = data[:20] + comment + data[20:]
    file.write(data)

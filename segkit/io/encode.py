"""Encoders for (H, W, C) samples: grey or RGB, either with alpha last, or bands in a TIFF.

PNG, TIFF and JPEG files are signed, so that a later run does not take them for inputs.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from segkit.arrays import Array
from segkit.errors import SegkitError
from segkit.image import Georeference
from segkit.parallel import thread_count

SIGNATURE = "Written by segkit"
_PNG_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_PNG_UP_FILTER = 2
_PNG_CHUNK_BYTES = 1 << 24
_LONGEST_SIDES = {".jpg": 65500, ".jpeg": 65500, ".webp": 16383}


def is_signed(path: Path) -> bool:
    """Whether segkit wrote this file."""
    try:
        with path.open("rb") as file:
            return SIGNATURE.encode() in file.read(512)
    except OSError:  # Reading it as a picture will say what is wrong.
        return False


def write_png(file: BinaryIO, samples: Array) -> None:
    """Write 8 or 16 bits. libpng would take longer, for a larger file."""

    def write_chunk(kind: bytes, data: bytes) -> None:
        checksum = zlib.crc32(data, zlib.crc32(kind))
        file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])

    height, width, n_bands = samples.shape
    layout = (width, height, 8 * samples.itemsize, _PNG_COLOR_TYPES[n_bands])
    file.write(b"\x89PNG\r\n\x1a\n")
    write_chunk(b"IHDR", struct.pack(">IIBB3x", *layout))
    write_chunk(b"tEXt", b"Comment\0" + SIGNATURE.encode())
    stream = _compressed_rows(samples)
    for start in range(0, len(stream), _PNG_CHUNK_BYTES):
        write_chunk(b"IDAT", stream[start : start + _PNG_CHUNK_BYTES])
    write_chunk(b"IEND", b"")


def _compressed_rows(samples: Array) -> bytes:
    """Return flat colours as they are, and photographs as differences to the row above."""
    big_endian = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">"))
    rows = big_endian.reshape(len(samples), -1).view(np.uint8)
    lines: Any = np.zeros((len(rows), 1 + rows.shape[1]), np.uint8)
    probe = samples[:: 1 + len(samples) // 16]
    if np.count_nonzero(probe[:, 1:] != probe[:, :-1]) < probe.size / 3:
        lines[:, 1:] = rows
        return _deflated(lines)
    # ISA-L is twice as quick. It packs photographs nearly as well, but not flat colours.
    from isal import isal_zlib

    lines[0, 1:], lines[1:, 0] = rows[0], _PNG_UP_FILTER
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    return isal_zlib.compress(lines, 1)


def _deflated(data: Any) -> bytes:
    from imagecodecs import deflate_encode

    return bytes(deflate_encode(data, level=1))


def write_tiff(
    file: BinaryIO,
    samples: Array,
    *,
    is_rgb: bool = False,
    has_alpha: bool = False,
    nodata: float | None = None,
    georeference: Georeference | None = None,
) -> None:
    n_unspecified = samples.shape[2] - (3 if is_rgb else 1) - has_alpha
    _write_deflated_tiff(
        file,
        samples[..., 0] if samples.shape[2] == 1 else samples,
        samples.nbytes,
        nodata,
        georeference,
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
        shape: tuple[int, int],
        georeference: Georeference | None,
    ) -> None:
        """Write encoded tiles, row by row. Zero means no data."""
        n_bytes = shape[0] * shape[1] * self.dtype.itemsize
        layout = {"shape": shape, "dtype": self.dtype, "tile": self.shape}
        _write_deflated_tiff(file, tiles, n_bytes, 0, georeference, **layout)


def _write_deflated_tiff(
    file: BinaryIO,
    data: Array | Iterator[bytes],
    n_bytes: int,
    nodata: float | None,
    georeference: Georeference | None,
    **layout: Any,
) -> None:
    import tifffile

    from segkit.io import geo
    from segkit.io.tiff import NODATA_TAG

    nodata_tags = [] if nodata is None else [(NODATA_TAG, "s", 0, str(nodata), True)]
    tifffile.imwrite(
        file,
        data,
        **layout,
        compression="zlib",
        compressionargs={"level": 1},
        bigtiff=n_bytes > 2**32 - 2**25,
        description=SIGNATURE,
        metadata=None,
        extratags=geo.to_tags(georeference) + nodata_tags,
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
        raise SegkitError(f"the picture cannot be encoded as {suffix}; use .png or .tif")
    data = encoded.tobytes()
    if suffix in (".jpg", ".jpeg"):  # A comment goes after the 20 bytes of JFIF's header.
        comment = b"\xff\xfe" + struct.pack(">H", len(SIGNATURE) + 2) + SIGNATURE.encode()
        data = data[:20] + comment + data[20:]
    file.write(data)

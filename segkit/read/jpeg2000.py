"""What the boxes and markers of JPEG 2000 say (ISO/IEC 15444-1, annexes A and I)."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from segkit.read.raster import DamagedError, Document, Page, Raster

_BOXED, _BARE = b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"
_MAP_UUIDS = {"b14bf8bd083d4b43a5ae8cd7d5a6ce03", "96a9f1f1dc98402da7aed68e34451809"}
_CMYK = b"\0\0\0\x0c"


def is_jpeg2000(start: bytes) -> bool:
    return start.startswith((_BOXED, _BARE))


def is_placed(file: BinaryIO) -> bool:
    """Whether this is a JP2 file with a position on a map, or with GDAL's metadata."""
    return any(
        (kind == b"uuid" and start[:16].hex() in _MAP_UUIDS)
        or (kind == b"asoc" and b"gml.data" in start[:32])
        or (kind == b"xml " and b"<GDALMultiDomainMetadata" in start[:64])
        for kind, start in _boxes(file)
    )


def open_bands(file: BinaryIO) -> Document | None:
    """Open a file that is neither grey nor colour. Pillow would take its last band for alpha."""
    boxes = dict(_boxes(file))
    file.seek(0)
    stream = boxes.get(b"jp2c") or file.read(42)
    if not stream.startswith(_BARE) or len(stream) < 42:
        return None
    right, bottom, left, top, count = struct.unpack_from(">4I16xH", stream, 8)
    definitions = boxes.get(b"cdef", b"")
    has_alpha = any(role in (1, 2) for role in definitions[5::6])
    if count in (1, 3) or (count <= 4 and (has_alpha or boxes.get(b"colr", b"")[3:] == _CMYK)):
        return None

    def decode() -> Raster:
        from imagecodecs import jpeg2k_decode

        file.seek(0)
        try:
            return Raster(jpeg2k_decode(file.read(), planar=False), "bands")
        except (RuntimeError, ValueError) as error:
            raise DamagedError.because(error) from error

    return Document(1, lambda _: [Page(right - left, bottom - top, count, decode)])


def decodes_to_ycbcr(stream: bytes) -> bool:
    """Whether the decoder leaves a stream of YCbCr as it is.

    It gives RGB itself if the chroma is subsampled, or if the stream names a colour transform.
    """
    style = stream.find(b"\xff\x52", 51)
    if not stream.startswith(_BARE) or style < 0:
        return False
    return stream[46] == 1 and stream[style + 8] == 0


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """Yield the type and the first bytes of each box, and of those within the header box."""
    file.seek(0)
    if file.read(len(_BOXED)) != _BOXED:
        return
    position, end = 0, os.fstat(file.fileno()).st_size
    while position + 16 <= end:
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            length = int.from_bytes(file.read(8))
        length, inside = length or end - position, file.tell()
        if position + length < inside:
            return
        yield kind, file.read(min(position + length - inside, 256))
        position = inside if kind == b"jp2h" else position + length

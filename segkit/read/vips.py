"""JPEG, PNG, GIF, WebP, AVIF and some TIFF, decoded by libvips.

Pixels are fetched in the calling thread. libvips' own thread pool would hang a forked child, and
would not hear Ctrl-C.
"""

import os
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyvips

from segkit.image.tiles import Window
from segkit.read.raster import DamagedError, Document, Page, Raster
from segkit.support.arrays import Array

# Cached operations would keep every image of a folder open and in memory.
pyvips.cache_set_max(0)

_USUAL_STARTS = {b"\xff\xd8\xff": "jpeg", b"\x89PN": "png"}
_LOADERS = {
    "Nsgif": "gif",
    "Webp": "webp",
    "Heif": "heif",
}
_TYPES = {
    "uchar": np.uint8,
    "char": np.int8,
    "ushort": np.uint16,
    "short": np.int16,
    "uint": np.uint32,
    "int": np.int32,
    "float": np.float32,
    "double": np.float64,
}
_STRIP_BYTES = 1 << 22
_LOST_DATA = re.compile("premature end|bad Huffman|instead of RST", re.IGNORECASE)


def identify(file: BinaryIO) -> str | None:
    """Return the format of a file by its content, if it is one of this module's."""
    file.seek(0)
    if usual := _USUAL_STARTS.get(file.read(3)):  # Asking every loader takes longer than an icon.
        return usual
    source = _source(file)
    loader = pyvips.vips_lib.vips_foreign_find_load_source(source.pointer)
    if not loader:
        pyvips.vips_lib.vips_error_clear()
        return None
    name = pyvips.ffi.string(loader).decode()
    return next((kind for part, kind in _LOADERS.items() if part in name), None)


def open_document(file: BinaryIO, kind: str) -> Document:
    first = _load(file, kind, 0)
    if kind == "jpeg":
        return Document(1, lambda _: [_page(first)._replace(decode=lambda: _decode_jpeg(file))])
    n_pages = first.get_n_pages() if kind in ("gif", "webp", "heif") else 1
    return Document(n_pages, lambda index: [_page(_load(file, kind, index) if index else first)])


def tiff_page(path: Path, index: int, window: Window | None) -> Raster:
    with path.open("rb") as file:
        image = _load(file, "tiff", index)
        return _decode(image if window is None else image.crop(*window.origin, *window.shape[::-1]))


def fetch(image: Any, out: Array, top: int = 0) -> None:
    """Compute the rows of `image` from `top` on into (H, W, C) `out`."""
    region = pyvips.Region.new(image)
    step = max(1, _STRIP_BYTES // out[0].nbytes)
    for start in range(0, len(out), step):
        strip = out[start : start + step]
        data = region.fetch(0, top + start, image.width, len(strip))
        strip[...] = np.frombuffer(data, out.dtype).reshape(strip.shape)


def _source(file: BinaryIO) -> Any:
    # By descriptor, since libvips takes brackets in a name for options.
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return pyvips.Source.new_from_descriptor(file.fileno())


def _load(file: BinaryIO, kind: str, index: int, fail_on: str = "error") -> Any:
    load = getattr(pyvips.Image, f"{kind}load_source")
    page = {"page": index} if index else {}
    try:
        return load(_source(file), access="sequential", fail_on=fail_on, **page)
    except pyvips.Error as error:
        raise DamagedError.because(error.detail or error.message) from error


def _page(image: Any) -> Page:
    return Page(image.width, image.height, image.bands, lambda: _decode(image))


def _decode(image: Any) -> Raster:
    profile, orientation = _field(image, "icc-profile-data"), _field(image, "orientation") or 1
    try:
        samples = np.empty((image.height, image.width, image.bands), _TYPES[image.format])
        fetch(image, samples)
    except pyvips.Error as error:
        raise DamagedError.because(error.detail or error.message) from error
    return Raster.of(samples, profile, orientation, cmyk=image.interpretation == "cmyk")


def _decode_jpeg(file: BinaryIO) -> Raster:
    """libjpeg only warns of lost data, which it fills with grey, but also of harmless oddities."""
    if _ends_in_zeros(file):
        raise DamagedError.because("its end is blank, as after a broken download")
    # libvips has one message buffer, which closing any other image may empty. So ask twice.
    for _ in range(2):
        try:
            return _decode(_load(file, "jpeg", 0, fail_on="warning"))
        except DamagedError as error:
            if _LOST_DATA.search(str(error)):
                raise
    return _decode(_load(file, "jpeg", 0))


def _ends_in_zeros(file: BinaryIO) -> bool:
    """Whether the last scan runs into zeros instead of a marker. Zeros decode without a fault."""
    file.seek(max(0, os.fstat(file.fileno()).st_size - 64))
    if any(file.read()):
        return False
    file.seek(0)
    _, _, scan = file.read().rpartition(b"\xff\xda")
    return not re.search(rb"\xff[^\x00\xd0-\xd7]", scan)


def _field(image: Any, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None

"""The formats that libvips' wheel lacks: BMP, PNM, JPEG 2000, HEIC, and animated PNG and AVIF.

Pillow's classes are called directly, since `Image.open` has a size limit of its own, a global one.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyvips

from segkit.errors import MissingExtraError
from segkit.io.raster import DamagedError, Document, Page, Raster

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_ORIENTATION_TAG = 0x0112
_DISPLAY_P3 = 12  # In ITU-T H.273.


def open_document(file: BinaryIO) -> Document | None:
    """Open a BMP, PNM or JPEG 2000 file; return None for anything else."""
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
    from PIL.PpmImagePlugin import PpmImageFile

    opened = (_open(file, plugin) for plugin in (BmpImageFile, PpmImageFile, Jpeg2KImageFile))
    picture = next((picture for picture in opened if picture is not None), None)
    return None if picture is None else _document(picture, file)


def open_animated_png(file: BinaryIO) -> Document | None:
    """Open a PNG if it has several frames, of which libvips would see only the first."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        picture = _open(file, PngImageFile)
    except DamagedError:  # libvips is the judge of still pictures.
        return None
    return _document(picture, file) if getattr(picture, "is_animated", False) else None


def open_avif(file: BinaryIO) -> Document | None:
    from PIL.AvifImagePlugin import AvifImageFile

    picture = _open(file, AvifImageFile)
    return None if picture is None else _document(picture, file)


def open_heic(file: BinaryIO) -> Document:
    try:
        import pillow_heif
    except ImportError as error:
        raise MissingExtraError.for_job("reading HEIC", "heic") from error

    def page(index: int) -> Page:
        picture: Any = pictures[index]

        def decode() -> Raster:
            with _damage_reported():  # libheif has turned the picture upright.
                return Raster.of(np.array(picture), _heic_profile(picture.info))

        return Page(picture.size[0], picture.size[1], 3, decode)

    file.seek(0)
    with _damage_reported():
        pictures = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    return Document(len(pictures), page)


def _heic_profile(info: dict[str, Any]) -> bytes | None:
    """Return the embedded profile, or Display P3 where the file only names that."""
    is_p3 = (info.get("nclx_profile") or {}).get("color_primaries") == _DISPLAY_P3
    return info.get("icc_profile") or (pyvips.Image.profile_load("p3") if is_p3 else None)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise DamagedError.because(error) from error


def _open(file: BinaryIO, plugin: type[ImageFile]) -> ImageFile | None:
    file.seek(0)
    with _damage_reported():
        try:
            return plugin(file)
        except SyntaxError:  # Pillow's word for another format.
            return None


def _document(picture: Any, file: BinaryIO) -> Document:
    def decode(index: int) -> Raster:
        with _damage_reported():
            picture.seek(index)
            return _decode(picture, file)

    def page(index: int) -> Page:
        return Page(picture.width, picture.height, len(picture.getbands()), lambda: decode(index))

    return Document(getattr(picture, "n_frames", 1), page)


def _decode(picture: Any, file: BinaryIO) -> Raster:
    profile = picture.info.get("icc_profile")
    # Pillow would cut these two to 8 bits.
    if picture.format == "JPEG2000" and picture.mode not in ("P", "PA"):
        from imagecodecs import jpeg2k_decode

        file.seek(0)
        return Raster.of(jpeg2k_decode(file.read()), profile, cmyk=picture.mode == "CMYK")
    if picture.format == "PPM" and _is_deep(picture):
        return Raster.of(_deep_pnm(file), profile)
    orientation = picture.getexif().get(_ORIENTATION_TAG, 1)
    if picture.mode in ("P", "PA") or "transparency" in picture.info:
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    samples = np.array(picture.convert("L") if picture.mode == "1" else picture)
    return Raster.of(samples, profile, orientation)


def _is_deep(picture: Any) -> bool:
    decoder, _, _, arguments = picture.tile[0]
    return picture.mode == "I" or (
        picture.mode == "RGB" and decoder != "raw" and arguments[1] > 255
    )


def _deep_pnm(file: BinaryIO) -> Any:
    import cv2

    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise OSError("its pixels cannot be decoded")
    return samples[..., ::-1] if samples.ndim == 3 else samples

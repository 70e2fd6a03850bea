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
from segkit.read.raster import DamagedError, Document, Page, Raster

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_ORIENTATION_TAG = 0x0112
_DISPLAY_P3 = 12  # In ITU-T H.273.
_PNG_STEPS = {"P": 1, "P;1": 1, "P;2": 1, "P;4": 1, "1": 1, "L;2": 85, "L;4": 17}


def open_document(file: BinaryIO) -> Document | None:
    """Open a BMP, PNM or JPEG 2000 file; return None for anything else."""
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
    from PIL.PpmImagePlugin import PpmImageFile

    opened = (_open(file, plugin) for plugin in (BmpImageFile, PpmImageFile, Jpeg2KImageFile))
    image = next((image for image in opened if image is not None), None)
    return None if image is None else _document(image, file)


def open_animated_png(file: BinaryIO) -> Document | None:
    """Open a PNG if it has several frames, of which libvips would see only the first."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        image = _open(file, PngImageFile)
    except DamagedError:  # libvips is the judge of still images.
        return None
    return _document(image, file) if getattr(image, "is_animated", False) else None


def open_indexed_png(file: BinaryIO) -> Document | None:
    """Open a PNG of palette indices or of few bits, which libvips would expand, as it is stored."""
    from PIL.PngImagePlugin import PngImageFile

    image: Any = _open(file, PngImageFile)
    if image is None or not (step := _PNG_STEPS.get(image.tile[0].args)):
        return None

    def decode() -> Raster:
        with _damage_reported():
            indices = np.array(image).astype(np.uint8) // step
            return Raster.of(indices, None, image.getexif().get(_ORIENTATION_TAG, 1))

    return Document(1, lambda _: [Page(image.width, image.height, 1, decode)])


def open_avif(file: BinaryIO) -> Document | None:
    from PIL.AvifImagePlugin import AvifImageFile

    image = _open(file, AvifImageFile)
    return None if image is None else _document(image, file)


def open_heic(file: BinaryIO) -> Document:
    try:
        import pillow_heif
    except ImportError as error:
        raise MissingExtraError.for_job("reading HEIC", "heic") from error

    def page(index: int) -> list[Page]:
        image: Any = images[index]

        def decode() -> Raster:
            with _damage_reported():  # libheif has turned the image upright.
                return Raster.of(np.array(image), _heic_profile(image.info))

        return [Page(image.size[0], image.size[1], 3, decode)]

    file.seek(0)
    with _damage_reported():
        images = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    return Document(len(images), page)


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


def _document(image: Any, file: BinaryIO) -> Document:
    def decode(index: int) -> Raster:
        with _damage_reported():
            image.seek(index)
            return _decode(image, file)

    def page(index: int) -> list[Page]:
        n_bands = 3 if image.mode == "P" else len(image.getbands())
        return [Page(image.width, image.height, n_bands, lambda: decode(index))]

    return Document(getattr(image, "n_frames", 1), page)


def _decode(image: Any, file: BinaryIO) -> Raster:
    profile = image.info.get("icc_profile")
    # Pillow would cut these two to 8 bits.
    if image.format == "JPEG2000" and image.mode not in ("P", "PA"):
        from imagecodecs import jpeg2k_decode

        file.seek(0)
        return Raster.of(jpeg2k_decode(file.read()), profile, cmyk=image.mode == "CMYK")
    if image.format == "PPM" and _is_deep(image):
        return Raster.of(_deep_pnm(file), profile)
    orientation = image.getexif().get(_ORIENTATION_TAG, 1)
    if image.mode in ("P", "PA") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    samples = np.array(image.convert("L") if image.mode == "1" else image)
    return Raster.of(samples, profile, orientation)


def _is_deep(image: Any) -> bool:
    decoder, _, _, arguments = image.tile[0]
    return image.mode == "I" or (image.mode == "RGB" and decoder != "raw" and arguments[1] > 255)


def _deep_pnm(file: BinaryIO) -> Any:
    import cv2

    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise OSError("its pixels cannot be decoded")
    return samples[..., ::-1] if samples.ndim == 3 else samples

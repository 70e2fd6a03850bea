"""The kind of image that a model is for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.tiled import TiledImage
from segkit.image.value_range import ValueRange


class ImageKind(NamedTuple):
    channels: str
    """"color", "gray" or "bands"."""
    n_channels: int
    sample_type: str
    """NumPy's name for an integer type, or "float" for any float."""

    @classmethod
    def of(cls, image: Image) -> ImageKind:
        dtype = image.pixels.dtype
        channels = "color" if image.channels in ("bgr", "rgb") else image.channels
        return cls(channels, image.n_channels, "float" if dtype.kind == "f" else dtype.name)

    def __str__(self) -> str:
        bands = f"{self.n_channels} plain band{'s' * (self.n_channels > 1)}"
        words = {"color": "colour", "gray": "grey", "bands": f"in {bands}"}
        return f"{self.sample_type} {words[self.channels]}"

    def check(self, image: Image, *, is_raw: bool) -> None:
        """Refuse an image of another kind. Raw values must be comparable too."""
        other = ImageKind.of(image)
        if other[:2] != self[:2]:
            raise self._mismatch(other, "; choose the same bands, or fit a model for this kind")
        if is_raw and (self.sample_type == "uint8") != (other.sample_type == "uint8"):
            raise self._mismatch(other, ", so raw values differ; fit a model for this kind")

    def range_for(
        self, source: Image | TiledImage, fitted: ValueRange, *, is_raw: bool
    ) -> ValueRange:
        """Return an image's black and white.

        In the model's own type they are the model's, however dark the image is. In another
        type they must be beyond doubt.
        """
        image = source if isinstance(source, Image) else source.header
        other = ImageKind.of(image)
        if is_raw or other == self:
            return fitted if is_raw else image.stated_range or fitted
        own = source.value_range
        usual_whites = (65535,) if image.pixels.dtype == np.uint16 else (1, 255, 65535)
        if image.stated_range or (own.black == 0 and own.white in usual_whites):
            return own
        raise self._mismatch(other, "; give its black and white with --value-range (value_range=)")

    def _mismatch(self, other: ImageKind, remedy: str) -> SegkitError:
        return SegkitError(f"the model is for {self}, but this image is {other}{remedy}")

"""The kind of picture that a model is for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.scale import ValueRange

_EIGHT_BITS = ValueRange(0.0, 255.0)


class PictureKind(NamedTuple):
    channels: str
    """"color", "gray" or "bands"."""
    n_channels: int
    sample_type: str
    """NumPy's name for an integer type, or "float" for any float."""

    @classmethod
    def of(cls, image: Image) -> PictureKind:
        dtype = image.pixels.dtype
        channels = "color" if image.channels in ("bgr", "rgb") else image.channels
        return cls(channels, image.n_channels, "float" if dtype.kind == "f" else dtype.name)

    def __str__(self) -> str:
        bands = f"{self.n_channels} plain band{'s' * (self.n_channels > 1)}"
        words = {"color": "colour", "gray": "grey", "bands": f"in {bands}"}
        return f"{self.sample_type} {words[self.channels]}"

    def range_for(self, image: Image, fitted: ValueRange, *, is_raw: bool) -> ValueRange:
        """Return a picture's black and white, or refuse a picture of another kind.

        In the model's own type they are the model's, however dark the picture is. In another
        type they must be beyond doubt, and raw values must be comparable.
        """
        other = PictureKind.of(image)
        mismatch = f"the model is for {self}, but this picture is {other}"
        if other[:2] != self[:2]:
            raise SegkitError(f"{mismatch}; choose the same bands, or fit a model for this kind")
        if is_raw and (self.sample_type == "uint8") != (other.sample_type == "uint8"):
            raise SegkitError(f"{mismatch}, so raw values differ; fit a model for this kind")
        if is_raw or other == self:
            return fitted if is_raw else image.stated_range or fitted
        if image.stated_range or image.pixels.dtype == np.uint8:
            return image.stated_range or _EIGHT_BITS
        usual_whites = (65535,) if image.pixels.dtype == np.uint16 else (1, 255, 65535)
        if image.value_range.black == 0 and image.value_range.white in usual_whites:
            return image.value_range
        raise SegkitError(f"{mismatch}; give its black and white with --value-range (value_range=)")

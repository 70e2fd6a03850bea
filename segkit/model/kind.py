"""The kind of image that a model is for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.tiled import TiledImage
from segkit.image.value_range import ValueRange
from segkit.support.text import printable


class ImageKind(NamedTuple):
    channels: str
    """"color", "gray" or "bands"."""
    n_channels: int
    sample_type: str
    """NumPy's name for an integer type, or "float" for any float."""
    band_names: tuple[str, ...] | None = None
    """In the order of files, where red comes first. None if the images named no band."""

    @classmethod
    def of(cls, image: Image) -> ImageKind:
        dtype = image.pixels.dtype
        channels = "color" if image.channels in ("bgr", "rgb") else image.channels
        sample_type = "float" if dtype.kind == "f" else dtype.name
        return cls(channels, image.n_channels, sample_type, image.stored_names)

    def __str__(self) -> str:
        bands = f"{self.n_channels} plain band{'s' * (self.n_channels > 1)}"
        words = {"color": "colour", "gray": "grey", "bands": f"in {bands}"}
        names = f" ({printable(', '.join(self.band_names))})" if self.band_names else ""
        return f"{self.sample_type} {words[self.channels]}{names}"

    def places_in(self, other: ImageKind) -> list[int] | None:
        """Return where each band of this kind lies in another; None if they have other bands.

        Bands are matched by name, whatever the case. Where either has no names, places must do.
        """
        own, theirs = ([name.casefold() for name in k.band_names or ()] for k in (self, other))
        if other[:2] != self[:2]:
            return None
        if own == theirs or not own or not theirs:
            return list(range(self.n_channels))
        if sorted(own) != sorted(theirs) or len(set(own)) < len(own):
            return None
        return [theirs.index(name) for name in own]

    def arranged(self, image: Image) -> Image:
        """Return an image that `check` accepts, with its bands in this kind's order."""
        places = self.places_in(ImageKind.of(image))
        if places is None or places == sorted(places):
            return image
        return image.in_order([2 - n for n in places[::-1]] if image.channels == "bgr" else places)

    def check(self, image: Image, *, is_raw: bool) -> None:
        """Refuse an image of another kind. Raw values must be comparable too."""
        other = ImageKind.of(image)
        if self.places_in(other) is None:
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
        if is_raw or other[:3] == self[:3]:
            return fitted if is_raw else image.stated_range or fitted
        own = source.value_range
        usual_whites = (65535,) if image.pixels.dtype == np.uint16 else (1, 255, 65535)
        if image.stated_range or (own.black == 0 and own.white in usual_whites):
            return own
        raise self._mismatch(other, "; give its black and white with --value-range (value_range=)")

    def _mismatch(self, other: ImageKind, remedy: str) -> SegkitError:
        return SegkitError(f"the model is for {self}, but this image is {other}{remedy}")

"""A weighted sample of the pixels of any number of images, in bounded memory.

It holds raw values, since black and white are known only once every image has been seen.
Images are sampled in tiles of one fixed size, so the sample is the same however they are stored.
"""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from segkit.cluster.importance import draw_indices
from segkit.errors import SegkitError
from segkit.features.bank import Filters
from segkit.features.pixels import PixelFeatures, places_in, responses_of
from segkit.features.sampling import sample_pixels
from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.image.tiled import TILE_SIDE
from segkit.image.tiles import Tile, windows
from segkit.image.value_range import ValueRange, ValueSurvey
from segkit.model.kind import ImageKind
from segkit.support.arrays import Array, Floats, Planes
from segkit.support.text import printable

_PER_TILE, _KEPT = 1 << 15, 1 << 16
_ROUGH_CLUSTERS = 16
_BY_PIXEL = ("values", "places", "weights", "responses")


class Pixels(NamedTuple):
    """Sampled pixels, and what is known of all those that they stand for."""

    values: Array
    """(N, C), colour being RGB."""
    places: Floats
    """(N, 2) x and y, as shares of the image's longer side."""
    weights: Floats
    responses: Floats
    """(N, R) to texture filters, of which the first C are the smoothed bands; or (N, 0)."""
    kind: ImageKind
    survey: ValueSurvey
    stated_range: ValueRange | None
    name: str

    @classmethod
    def at(cls, tile: Tile, positions: Array, weights: Floats, texture: Filters = ()) -> Pixels:
        image, responses = tile.image, responses_of(tile.image, texture)
        values = image.pixels.reshape(image.n_pixels, -1).take(positions, axis=0)
        return cls(
            values[:, ::-1] if image.channels == "bgr" else values,
            places_in(tile, positions).T,
            weights,
            np.empty((len(values), 0)) if responses is None else responses.at(positions).T,
            ImageKind.of(image),
            ValueSurvey.of(image.pixels, image.valid),
            image.stated_range,
            image.name,
        )

    @classmethod
    def joined(cls, parts: list[Pixels]) -> Pixels:
        first = _leader(parts)
        parts = [part.arranged_like(first) for part in parts]
        survey = reduce(ValueSurvey.merged, (part.survey for part in parts))
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_PIXEL
        }
        return first._replace(**columns, survey=survey)

    def arranged_like(self, first: Pixels) -> Pixels:
        """Return these pixels with their bands in the order of others, or refuse them."""
        order = first.kind.places_in(self.kind)
        if order is None or self.kind.sample_type != first.kind.sample_type:
            raise SegkitError(
                f"{printable(self.name) or 'an image'} is {self.kind}, but "
                f"{printable(first.name) or 'the first'} is {first.kind}; fit on one kind"
            )
        n_responses = self.responses.shape[1]
        responses = self.responses[:, [*order, *range(len(order), n_responses)][:n_responses]]
        return self._replace(values=self.values[:, order], responses=responses, kind=first.kind)

    @property
    def image(self) -> Image:
        """The pixels as an image of one row."""
        channels = "rgb" if self.kind.channels == "color" else self.kind.channels
        value_range = self.stated_range or self.survey.value_range()
        return Image(np.ascontiguousarray(self.values[None]), channels, stated_range=value_range)

    def planes(self, space: FeatureSpace) -> Planes:
        """Return the features that these pixels have in their images."""
        image = self.image
        return space.features(
            self.responses if space.texture else image.samples(), image.channels, self.places.T
        )

    def thinned(self, size: int, rng: np.random.Generator) -> Pixels:
        if len(self.weights) <= 2 * size:
            return self
        planes = self.planes(FeatureSpace.of(self.image, "bands"))
        kept, weights = draw_indices(planes, self.weights, size, _ROUGH_CLUSTERS, rng)
        columns: dict[str, Any] = {name: getattr(self, name)[kept] for name in _BY_PIXEL}
        return self._replace(**columns)._replace(weights=weights)


def _leader(parts: list[Pixels]) -> Pixels:
    """Return the part whose order of bands the others take: the first that names them."""
    return next((part for part in parts if part.kind.band_names), parts[0])


def sample_tile(tile: Tile, texture: Filters = ()) -> list[Pixels]:
    """Sample each `TILE_SIDE` square of a tile whose corner lies on that grid."""
    samples = []
    for window in windows(tile.image.pixels.shape, (TILE_SIDE, TILE_SIDE)):
        part = tile.part(window)
        part = part._replace(image=part.image.cleaned)
        if part.image.n_valid:
            space = FeatureSpace.of(
                part.image, "bands" if part.image.channels == "bands" else "rgb"
            )
            sample = sample_pixels(PixelFeatures.of(part.image, space), _PER_TILE, _ROUGH_CLUSTERS)
            samples.append(Pixels.at(part, sample.positions, sample.weights, texture))
    return samples


class Pool:
    def __init__(self) -> None:
        self._parts: list[Pixels] = []
        self._size = 0
        self._rng = np.random.default_rng(0)

    @property
    def is_empty(self) -> bool:
        return not self._parts

    def add(self, pixels: Pixels) -> None:
        if self._parts and pixels.kind != self._parts[0].kind:
            pixels.arranged_like(_leader(self._parts))  # Refuses now, not after the last image.
        self._parts.append(pixels)
        self._size += len(pixels.weights)
        if self._size > 4 * _KEPT:
            self._parts = [self.pixels()]
            self._size = len(self._parts[0].weights)

    def pixels(self) -> Pixels:
        if self.is_empty:
            raise SegkitError("there are no pixels to fit on: no images, or all are masked")
        return Pixels.joined(self._parts).thinned(_KEPT, self._rng)

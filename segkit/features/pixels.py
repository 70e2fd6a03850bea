"""The features of an image's pixels, a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from segkit.features.bank import Filters
from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.image.tiles import Tile
from segkit.kernels import features as kernels
from segkit.support.arrays import Array, Planes
from segkit.support.parallel import map_chunks, threads

if TYPE_CHECKING:
    from segkit.features.texture import Responses

Result = TypeVar("Result")

# Features are made a chunk at a time, so that they stay in the processor's cache.
_VALUES_PER_CHUNK = 3 << 16


@dataclass(frozen=True, eq=False)
class PixelFeatures:
    """The features of an image, computed on demand.

    A tile's pixels get the features that they have in the whole image.
    """

    tile: Tile
    space: FeatureSpace
    ignores_strays: bool = False
    """Whether a hot or dead pixel gets the features of its neighbours."""
    responses: Responses | None = None
    """To the space's texture filters."""

    @classmethod
    def of(
        cls, tile: Image | Tile, space: FeatureSpace, ignores_strays: bool = False
    ) -> PixelFeatures:
        tile = tile if isinstance(tile, Tile) else Tile.whole(tile)
        # Searched for here, and not by each thread.
        ignores_strays = ignores_strays and tile.image.cleaned is not tile.image
        return cls(tile, space, ignores_strays, responses_of(tile.image, space.texture))

    @property
    def image(self) -> Image:
        return self.tile.image

    def values(self, where: slice | Array) -> Array:
        """Return what the features at these flat positions are made from: (N, C) or (N, R)."""
        if self.responses is not None:
            return self.responses.at(where).T
        return (self.image.cleaned if self.ignores_strays else self.image).samples(where)

    def at(self, where: slice | Array) -> Planes:
        """Return the (D, N) features of the pixels at these flat positions."""
        places = places_in(self.tile, where) if self.space.spatial_weight else None
        return self.space.features(self.values(where), self.image.channels, places)

    def map(self, work: Callable[[slice | Array], Result]) -> list[Result]:
        """Return `work(flat positions)` for each chunk of the valid pixels, in order."""

        def work_on_chunk(start: int, stop: int) -> list[Result]:
            where = self.image.valid_in(start, stop)
            return [work(where)] if isinstance(where, slice) or len(where) else []

        # A small image is done before a second thread has paid for its start.
        with threads(1) if self.image.n_pixels < 4 * self._chunk else nullcontext():
            return list(chain(*map_chunks(work_on_chunk, self.image.n_pixels, self._chunk)))

    def all(self) -> Planes:
        """Return the (D, N) features of all valid pixels, row by row."""
        image = self.image
        planes = np.empty((self.space.n_dims, image.n_valid), self.space.dtype)
        positions = None if image.valid is None else np.flatnonzero(image.valid)

        def fill(start: int, stop: int) -> None:
            run = slice(start, stop)
            planes[:, run] = self.at(run if positions is None else positions[run])

        map_chunks(fill, image.n_valid, self._chunk)
        return planes

    @property
    def _chunk(self) -> int:
        least = _VALUES_PER_CHUNK // max(len(self.space.axes), 3)
        # Threads wait for each other between kernels, so a large image gets longer chunks.
        return min(max(self.image.n_pixels // 16, least), 2 * least)


def responses_of(image: Image, filters: Filters) -> Responses | None:
    if not filters:
        return None
    from segkit.features.texture import Responses  # Only texture needs OpenCV.

    return Responses.of(image.cleaned, filters)


def places_in(tile: Tile, where: slice | Array) -> Planes:
    """Return the (2, N) x and y of a tile's pixels, as shares of the whole image's longer side."""
    if isinstance(where, slice):
        where = np.arange(*where.indices(tile.image.n_pixels))
    places = np.empty((2, len(where)))
    step = 1 / max(tile.whole_shape)
    kernels.positions(where, tile.image.width, *tile.window.origin, step, places)
    return places

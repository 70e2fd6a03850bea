"""Feature vectors: a pixel's colour coordinates, then its position."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np

from segkit import checks, color
from segkit.arrays import Array, Floats, Planes
from segkit.image import Image
from segkit.kernels import features as kernels
from segkit.parallel import map_chunks, threads
from segkit.scale import ValueRange

Result = TypeVar("Result")

# Features are made a chunk at a time, so that they stay in the processor's cache.
_VALUES_PER_CHUNK = 3 << 16


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Everything that decides the features of a pixel.

    Attributes:
        space: The colour space.
        n_channels: The picture's channels, without alpha.
        value_range: The pixel values of black and white.
        spatial_weight: At 1, crossing the picture's longer side counts as much as going from
            black to white. At 0 there are no position features.
        whitening: A mean (D,) and a matrix (D, E), applied last as `(features - mean) @ matrix`.
    """

    space: str
    n_channels: int
    value_range: ValueRange
    spatial_weight: float = 0.0
    whitening: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, image: Image, space: str | None = None, spatial_weight: float = 0) -> FeatureSpace:
        return cls(
            color.choose_space(image, space),
            image.n_channels,
            image.value_range,
            checks.not_negative("spatial_weight", spatial_weight),
        )

    @cached_property
    def axes(self) -> tuple[str, ...]:
        """The names of the features, before any whitening."""
        position = ("x", "y") if self.spatial_weight else ()
        return color.axis_names(self.space, self.n_channels) + position

    @property
    def n_dims(self) -> int:
        return len(self.axes) if self.whitening is None else self.whitening[1].shape[1]

    @property
    def span(self) -> float:
        """The distance from black to white along a colour axis."""
        return self.value_range.span if self.space == "bands" else color.SPACES[self.space].span

    @cached_property
    def dtype(self) -> type[np.floating]:
        """float32, unless raw values would lose their differences or overflow when squared."""
        is_tame = 1e-9 < self.span < 1e7 and abs(self.value_range.black) < 256 * self.span
        return np.float32 if self.space != "bands" or is_tame else np.float64

    def whiten(self, planes: Planes) -> Planes:
        return planes if self.whitening is None else kernels.project(planes, *self.whitening)


@dataclass(frozen=True, eq=False)
class PixelFeatures:
    """The features of a picture, computed on demand.

    A tile gets the features that it has in the whole picture when `origin` is its corner (x, y)
    there and `longer_side` is that picture's.
    """

    image: Image
    space: FeatureSpace
    origin: tuple[int, int] = (0, 0)
    longer_side: int | None = None

    def at(self, where: slice | Array) -> Planes:
        """Return the (D, N) features of the pixels at these flat positions."""
        image, space = self.image, self.space
        samples = image.samples(where)
        planes = np.empty((len(space.axes), len(samples)), space.dtype)
        colors = planes[:-2] if space.spatial_weight else planes
        color.convert(samples, image.channels, space.value_range, space.space, colors)
        if space.spatial_weight:
            if isinstance(where, slice):
                where = np.arange(*where.indices(image.n_pixels))
            longer_side = self.longer_side or max(image.height, image.width)
            step = space.spatial_weight * space.span / longer_side
            kernels.positions(where, image.width, *self.origin, step, planes[-2:])
        return space.whiten(planes)

    def map(self, work: Callable[[slice | Array], Result]) -> list[Result]:
        """Return `work(flat positions)` for each chunk of the valid pixels, in order."""

        def work_on_chunk(start: int, stop: int) -> list[Result]:
            where = self.image.valid_in(start, stop)
            return [work(where)] if isinstance(where, slice) or len(where) else []

        # A small picture is done before a second thread has paid for its start.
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
        # Threads wait for each other between kernels, so a large picture gets longer chunks.
        return min(max(self.image.n_pixels // 16, least), 2 * least)

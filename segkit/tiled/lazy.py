"""The result on an image that is read in tiles."""

from __future__ import annotations

from collections.abc import Generator
from functools import cached_property
from typing import Any, Protocol

from segkit.export.encode import TileFormat
from segkit.export.images import write_label_tiles
from segkit.image import Image
from segkit.image.tiled import TiledImage
from segkit.image.tiles import Window
from segkit.labels.extents import Extents
from segkit.labels.record import Kind, Legend
from segkit.labels.runs import Runs
from segkit.labels.spread import Spread
from segkit.labels.sums import Sums
from segkit.labels.tally import Tally
from segkit.segmentation import Result, Segmentation
from segkit.support.arrays import FilePath


class TiledLabels(Protocol):
    """The labels of a tiled image: computed when they are asked for, or kept as runs."""

    @property
    def source(self) -> TiledImage: ...
    @property
    def n_labels(self) -> int: ...
    @property
    def sums(self) -> Sums: ...
    @property
    def runs(self) -> Runs: ...
    def as_dask(self) -> Any: ...
    def encoded(self, form: TileFormat) -> Generator[bytes, None, None]: ...


class LazySegmentation(Result):
    """A result on a Dask array or a tiled file, which can be larger than memory.

    It measures and exports like a `Segmentation`, but cannot draw. Its `image` has the size and
    the kind of the input, and no pixels.
    """

    def __init__(
        self,
        tiles: TiledLabels,
        kind: Kind,
        *,
        settings: dict[str, float] | None = None,
        legend: Legend | None = None,
    ) -> None:
        self._tiles, self.kind, self.settings, self.legend = tiles, kind, settings or {}, legend

    @cached_property
    def labels(self) -> Any:
        """The (H, W) int32 labels, as a Dask array with the input's chunks."""
        return self._tiles.as_dask()

    @property
    def n_labels(self) -> int:
        return self._tiles.n_labels

    @cached_property
    def image(self) -> Image:  # type: ignore[override]
        return self._tiles.source.header

    @cached_property
    def tally(self) -> Tally:  # type: ignore[override]
        return self._tiles.sums.tally

    @cached_property
    def extents(self) -> Extents:  # type: ignore[override]
        return self._tiles.sums.extents

    @cached_property
    def runs(self) -> Runs:  # type: ignore[override]
        return self._tiles.runs

    @cached_property
    def spread(self) -> Spread:  # type: ignore[override]
        spread = self._tiles.sums.spread
        assert spread is not None
        return spread

    @cached_property
    def n_valid(self) -> int:  # type: ignore[override]
        return self._tiles.sums.n_valid

    def save_labels(self, path: FilePath) -> None:
        """Write the labels as a tiled TIFF, which keeps the input's position on a map."""
        tiles = self._tiles
        shape = tiles.source.tile_shape
        write_label_tiles(
            self._not_the_input(path), tiles.encoded, shape, self.n_labels, self.image
        )

    def compute(self) -> Segmentation:
        """Read the whole image into memory, and return the result that can be drawn."""
        source = self._tiles.source
        return Segmentation(
            source.read(Window.whole(source.shape)),
            self.runs.paint(),
            self.tally,
            self.kind,
            settings=self.settings,
            legend=self.legend,
        )

"""Labels that mean the same in every tile, so that no tile has to wait for another."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property, partial, reduce
from typing import Any

from segkit.export.encode import TileFormat
from segkit.image.tiled import TiledImage
from segkit.image.tiles import Tile
from segkit.labels.record import LabelledImage
from segkit.labels.runs import Runs
from segkit.labels.sums import Sums
from segkit.support.arrays import Labels

LabelTile = Callable[[Tile], LabelledImage]


class StreamedLabels:
    """Nothing is kept but sums, so memory does not grow with the image.

    `open_source` is called when the first label or measurement is asked for. `label_tile` gets
    tiles with a `margin`, and labels their cores.
    """

    def __init__(
        self,
        open_source: Callable[[], TiledImage],
        label_tile: LabelTile,
        n_labels: int,
        margin: int,
    ) -> None:
        self._open_source, self._label_tile, self.n_labels = open_source, label_tile, n_labels
        self._margin = margin

    @cached_property
    def source(self) -> TiledImage:
        return self._open_source()

    @cached_property
    def sums(self) -> Sums:
        measured = self._map(partial(_measured, self._label_tile, None))
        return reduce(Sums.merged, (sums for sums, _ in measured))

    @cached_property
    def runs(self) -> Runs:
        tiles = list(self._map(partial(_runs, self._label_tile)))
        return Runs.tiled(tiles, self.source.shape[1])

    def as_dask(self) -> Any:
        return self.source.lazy_labels(partial(_labels, self._label_tile), self._margin)

    def encoded(self, form: TileFormat) -> Generator[bytes, None, None]:
        """Yield each tile of a TIFF. The sums are taken on the way, which spares a pass."""
        total: Sums | None = None
        with closing(self._map(partial(_measured, self._label_tile, form))) as tiles:
            for sums, data in tiles:
                total = sums if total is None else total.merged(sums)
                yield data
        assert total is not None
        self.sums = total

    def _map(self, work: Callable[[Tile], Any]) -> Generator[Any, None, None]:
        return self.source.map(work, margin=self._margin)


def _labels(label_tile: LabelTile, tile: Tile) -> Labels:
    return label_tile(tile).labels


def _runs(label_tile: LabelTile, tile: Tile) -> Runs:
    return label_tile(tile).runs


def _measured(label_tile: LabelTile, form: TileFormat | None, tile: Tile) -> tuple[Sums, bytes]:
    seg = label_tile(tile)
    return Sums.of(seg, tile.own.origin), b"" if form is None else form.encode(seg.labels)

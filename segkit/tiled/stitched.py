"""Labels that each tile counts for itself, and that are joined across the seams afterwards."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from segkit.export.encode import TileFormat
from segkit.image.tiled import TiledImage, lazy_windows
from segkit.image.tiles import Tile, Window, cropped
from segkit.labels.components import numbered
from segkit.labels.record import Kind, LabelledImage
from segkit.labels.runs import Runs
from segkit.labels.sums import Sums
from segkit.labels.tally import Tally
from segkit.support.arrays import Array, Labels
from segkit.support.parallel import Workers

Note = TypeVar("Note")


@dataclass(frozen=True, eq=False)
class StitchedLabels:
    """A whole label map, kept as runs, and its sums."""

    source: TiledImage
    runs: Runs
    sums: Sums

    @property
    def n_labels(self) -> int:
        return len(self.sums.totals) - 1

    def joined(self, groups: Labels) -> StitchedLabels:
        """Give label i to group `groups[i]`, where 0 is none, and number those by falling size."""
        sums = Sums.grouped([self.sums], groups, int(groups.max()) + 1)
        is_used = sums.tally.areas > 0
        is_used[0] = True
        numbers = np.zeros(len(is_used), np.int32)
        numbers[is_used], tally = numbered(sums.totals[is_used], self.source.header.channels)
        sums = Sums.grouped([sums], numbers, len(tally.totals))
        return StitchedLabels(self.source, self.runs.renumbered(numbers.take(groups)), sums)

    def as_dask(self) -> Any:
        return lazy_windows(self.runs.paint, self.source.shape, self.source.chunks)

    def encoded(self, form: TileFormat) -> Generator[bytes, None, None]:
        return Workers().map(lambda w: form.encode(self.runs.paint(w)), self.source.windows())


@dataclass(frozen=True, eq=False)
class LabelledTiles(Generic[Note]):
    """Every tile's own labels, made distinct: label i > 0 of tile t is `offsets[t] + i`.

    A method says which of these parts belong together, and calls `parts.joined`.
    """

    parts: StitchedLabels
    windows: list[Window]
    offsets: Array
    notes: list[Note]
    """What the method found out about each tile."""

    @classmethod
    def of(
        cls,
        source: TiledImage,
        label_tile: Callable[[Tile], tuple[Labels, int, Note]],
        margin: int,
        tile_shape: tuple[int, int] | None = None,
    ) -> LabelledTiles[Note]:
        """`label_tile` returns the labels of a tile's core, their highest, and a note."""
        windows = source.windows(tile_shape)
        runs, sums, notes = zip(
            *source.map(partial(_summarized, label_tile), windows, margin), strict=True
        )
        offsets = np.cumsum([0, *(len(part.totals) - 1 for part in sums)], dtype=np.int32)
        runs = tuple(
            tile._replace(labels=np.where(tile.labels > 0, tile.labels + offset, 0))
            for tile, offset in zip(runs, offsets, strict=False)
        )
        rows = np.insert(np.arange(1, offsets[-1] + 1, dtype=np.int32), offsets[:-1], 0)
        whole = Runs.tiled(runs, source.shape[1]), Sums.grouped(sums, rows, offsets[-1] + 1)
        return cls(StitchedLabels(source, *whole), windows, offsets, list(notes))

    def seams(self) -> Labels:
        """Return the (N, 2) parts beside each pixel edge between two tiles, 0 included."""
        paint, pairs = self.parts.runs.paint, [np.empty((0, 2), np.int32)]
        for rows, columns in self.windows:
            if columns.start:
                pairs.append(paint(Window(rows, slice(columns.start - 1, columns.start + 1))))
            if rows.start:
                pairs.append(paint(Window(slice(rows.start - 1, rows.start + 1), columns)).T)
        return np.concatenate(pairs)


def _summarized(
    label_tile: Callable[[Tile], tuple[Labels, int, Note]], tile: Tile
) -> tuple[Runs, Sums, Note]:
    labels, n_labels, note = label_tile(tile)
    image, labels = cropped(tile.image, tile.core), np.ascontiguousarray(labels)
    seg = LabelledImage(image, labels, Tally.of(image, labels, n_labels), Kind.REGION)
    return seg.runs, Sums.of(seg, tile.own.origin), note

"""Models on Dask arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from segkit.arrays import Array, Floats, Labels
from segkit.errors import SegkitError
from segkit.image import Image, as_image, channel_order
from segkit.io.columns import columns_of, rows_of
from segkit.model.measurements import Measurements, TileSums
from segkit.model.model import Applier
from segkit.parallel import threads
from segkit.segmentation import FilePath
from segkit.tiles import Tile

Result = TypeVar("Result")
_TILES_AT_ONCE = 128


@dataclass(frozen=True)
class _TileMaker:
    """What a worker needs to make a tile of a block."""

    channels: str | None
    value_range: tuple[float, float] | None
    longer_side: int

    def __call__(self, block: Array, mask: Array | None, origin: tuple[int, int]) -> Tile:
        return Tile(
            as_image(block, self.channels, mask, self.value_range), origin, self.longer_side
        )


class LazyPicture:
    def __init__(
        self, array: Any, channels: str | None, mask: Any, value_range: tuple[float, float] | None
    ) -> None:
        array = da.asarray(array)
        if np.isnan(array.shape).any():
            raise SegkitError("the Dask array's size is unknown; call its compute_chunk_sizes()")
        # The whole shape decides the order, since a thin tile can look like channels first.
        order = channel_order(array.shape, channels)
        self.array = array if array.ndim == 2 else array.rechunk({2: -1})
        self.make_tile = _TileMaker(
            None if order == "gray" else order, value_range, max(array.shape[:2])
        )
        self.mask = None if mask is None else da.asarray(mask)
        if self.mask is not None and self.mask.shape != array.shape[:2]:
            raise SegkitError(
                f"mask must have the picture's shape {array.shape[:2]}, not {self.mask.shape}"
            )

    @property
    def blank_pixel(self) -> Image:
        """One pixel of this picture's kind, whose value is not read."""
        pixel = np.zeros((1, 1, *self.array.shape[2:]), self.array.dtype)
        return self.make_tile(pixel, None, (0, 0)).image

    def tiles(self, side: int | None = None) -> list[Any]:
        """Return delayed tiles row by row: squares of `side`, or the array's own blocks."""
        array = self.array if side is None else self.array.rechunk({0: side, 1: side})
        blocks = array.to_delayed().ravel()
        masks = (
            [None] * len(blocks)
            if self.mask is None
            else self.mask.rechunk(array.chunks[:2]).to_delayed().ravel()
        )
        tops, lefts = (np.cumsum((0, *sizes[:-1])).tolist() for sizes in array.chunks[:2])
        origins = [(left, top) for top in tops for left in lefts]
        make_tile = delayed(self.make_tile, traverse=False)
        return [make_tile(*parts) for parts in zip(blocks, masks, origins, strict=True)]


def map_tiles(work: Callable[[Tile], Result], tiles: Sequence[Any]) -> Iterator[Result]:
    """Yield `work(tile)` in order, computed by Dask's current scheduler, a batch at a time."""
    task = delayed(partial(_on_one_thread, work), traverse=False)
    for first in range(0, len(tiles), _TILES_AT_ONCE):
        yield from compute(*map(task, tiles[first : first + _TILES_AT_ONCE]))


def _on_one_thread(work: Callable[[Tile], Result], tile: Tile) -> Result:
    with threads(1):
        return work(tile)


def _block_labels(
    block: Array, mask: Array | None, applier: Applier, make_tile: _TileMaker, block_info: Any
) -> Labels:
    (top, _), (left, _) = block_info[None]["array-location"]
    if block.size == 0:
        return np.zeros(block.shape[:2], np.int32)
    with threads(1):
        return applier(*make_tile(block, mask, (left, top))).labels


def _tile_sums(applier: Applier, tile: Tile) -> TileSums:
    return TileSums.of(applier(*tile), tile.origin)


class LazySegmentation:
    """A model's result on a Dask array.

    `labels` is a Dask array with the input's chunks. The measurements read the whole picture once,
    when the first of them is asked for.
    """

    def __init__(self, applier: Applier, picture: LazyPicture) -> None:
        self._applier, self._picture = applier, picture
        applier.scaled(picture.blank_pixel)  # Refuses another kind of picture now.
        self.names, self.palette, _ = applier.model.classes
        self.n_labels = len(self.names) - 1
        array, mask = picture.array, picture.mask
        if mask is not None:
            mask = mask.rechunk(array.chunks[:2])[(..., None) if array.ndim == 3 else ...]
        self.labels = da.map_blocks(
            _block_labels,
            array,
            mask,
            applier=applier,
            make_tile=picture.make_tile,
            drop_axis=list(range(2, array.ndim)),
            meta=np.empty((0, 0), np.int32),
        )

    @cached_property
    def _measured(self) -> Measurements:
        picture = self._picture
        sums = reduce(
            TileSums.merged, map_tiles(partial(_tile_sums, self._applier), picture.tiles(2048))
        )
        return Measurements.of(sums, picture.blank_pixel, picture.array.shape, self._applier)

    @property
    def areas(self) -> Array:
        return self._measured.areas

    @property
    def colors(self) -> Floats:
        return self._measured.colors

    def table(self) -> list[dict[str, Any]]:
        return list(rows_of(columns_of(self._measured)))

    def save_table(self, path: FilePath) -> None:
        from segkit.io.table import writing_table

        with writing_table(path) as table:
            table.add(columns_of(self._measured))

    def __repr__(self) -> str:
        height, width = self.labels.shape
        return f"<LazySegmentation: {self.n_labels} labels, {width}x{height}>"

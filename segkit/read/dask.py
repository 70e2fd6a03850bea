"""A Dask array as a tiled image. Its tiles are worked on by Dask's current scheduler."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from segkit.errors import SegkitError
from segkit.image import Image, as_image
from segkit.image.calibration import StatedPixelSize
from segkit.image.image import channel_order
from segkit.image.tiled import TiledImage, TileJob, header_like, window_of_block
from segkit.image.tiles import Tile, Window
from segkit.support.arrays import Array, Labels
from segkit.support.parallel import threads

_TILES_AT_ONCE = 128


@dataclass(frozen=True, eq=False, kw_only=True)
class DaskImage(TiledImage):
    array: Any
    mask: Any
    to_image: Callable[..., Image]

    @classmethod
    def over(
        cls,
        array: Any,
        channels: str | None,
        mask: Any,
        value_range: tuple[float, float] | None,
        pixel_size: StatedPixelSize | None,
    ) -> DaskImage:
        array = da.asarray(array)
        if np.isnan(array.shape).any():
            raise SegkitError("the Dask array's size is unknown; call its compute_chunk_sizes()")
        # The whole shape decides the order, since a thin tile can look like channels first.
        order = channel_order(array.shape, channels)
        array = array if array.ndim == 2 else array.rechunk({2: -1})
        if mask is not None:
            mask = da.asarray(mask)
            if mask.shape != array.shape[:2]:
                raise SegkitError(
                    f"mask must have the image's shape {array.shape[:2]}, not {mask.shape}"
                )
            mask = mask.rechunk(array.chunks[:2])[(..., None) if array.ndim == 3 else ...]
        channels = None if order == "gray" else order
        to_image = partial(
            as_image, channels=channels, value_range=value_range, pixel_size=pixel_size
        )

        def read(window: Window) -> Image:
            block, block_mask = compute(*_parts(array, mask, window))
            return to_image(block, mask=block_mask)

        header = header_like(to_image(np.zeros((1, 1, *array.shape[2:]), array.dtype)), array.shape)
        return cls(header, read, array=array, mask=mask, to_image=to_image)

    @property
    def chunks(self) -> Any:
        return self.array.chunks[:2]

    def lazy_labels(self, label_tile: Callable[[Tile], Labels], margin: int) -> Any:
        job = TileJob(label_tile, self.shape, margin, self.header.stated_range)
        if margin:
            rows = [
                [da.from_delayed(self._task(job, own), own.shape, np.int32) for own in row]
                for _, row in groupby(self.windows(), lambda window: window.rows)
            ]
            return da.block(rows).rechunk(self.chunks)
        return da.map_blocks(
            _block_labels,
            self.array,
            self.mask,
            job=job,
            to_image=self.to_image,
            drop_axis=list(range(2, self.array.ndim)),
            meta=np.empty((0, 0), np.int32),
        )

    def _run(self, job: TileJob, where: Iterable[Window]) -> Generator[Any, None, None]:
        pending = iter(where)
        while batch := list(islice(pending, _TILES_AT_ONCE)):
            yield from compute(*(self._task(job, own) for own in batch))

    def _task(self, job: TileJob, own: Window) -> Any:
        work = delayed(partial(_on_block, job, self.to_image, own=own), traverse=False)
        return work(*_parts(self.array, self.mask, own.grown(job.margin, self.shape)))


def _parts(array: Any, mask: Any, window: Window) -> tuple[Any, Any]:
    return array[tuple(window)], None if mask is None else mask[tuple(window)]


def _on_block(
    job: TileJob, to_image: Callable[..., Image], block: Array, mask: Array | None, own: Window
) -> Any:
    with threads(1):
        return job.on_image(to_image(block, mask=mask), own)


def _block_labels(
    block: Array, mask: Array | None, job: TileJob, to_image: Callable[..., Image], block_info: Any
) -> Labels:
    if block.size == 0:
        return np.zeros(block.shape[:2], np.int32)
    return _on_block(job, to_image, block, mask, window_of_block(block_info))

"""An image that is worked on a tile at a time, wherever its pixels are."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, Self, TypeVar

import numpy as np

from segkit.errors import MissingExtraError
from segkit.image.image import Image
from segkit.image.tiles import Tile, Window, cropped, windows
from segkit.image.value_range import ValueRange, ValueSurvey
from segkit.support.arrays import Labels
from segkit.support.parallel import Workers, threads

Result = TypeVar("Result")
TILE_SIDE = 2048


@dataclass(frozen=True, eq=False)
class TiledImage:
    """An image in a tiled file, in a Dask array or in memory.

    Attributes:
        header: All that is known without reading: size, type, channels, name and calibration.
            Its pixels are placeholders.
        read: Returns the pixels in a window.
        tile_shape: Windows that are cheap to read, with sides that are multiples of 16.
        workers: Who takes the tiles.
    """

    header: Image
    read: Callable[[Window], Image]
    tile_shape: tuple[int, int] = (TILE_SIDE, TILE_SIDE)
    workers: Workers = field(default_factory=Workers)

    @classmethod
    def of(cls, image: Image) -> TiledImage:
        """Treat an image in memory like one that is not, so that both give one result."""
        return cls(header_like(image, image.pixels.shape), partial(cropped, image))

    @property
    def shape(self) -> tuple[int, int]:
        return self.header.height, self.header.width

    @cached_property
    def value_range(self) -> ValueRange:
        """The whole image's black and white. A deep image is read once to find them."""
        header = self.header
        if header.stated_range or header.pixels.dtype in (np.uint8, np.bool_):
            return header.value_range
        return reduce(ValueSurvey.merged, self.map(_survey, margin=1)).value_range()

    def with_range(self, value_range: ValueRange | None = None) -> Self:
        """Return this image with one black and white for all tiles: these, or its own."""
        header = replace(self.header, stated_range=value_range or self.value_range)
        return replace(self, header=header)

    def windows(self, tile_shape: tuple[int, int] | None = None) -> list[Window]:
        return list(windows(self.shape, tile_shape or self.tile_shape))

    def map(
        self,
        work: Callable[[Tile], Result],
        where: Iterable[Window] | None = None,
        margin: int = 0,
    ) -> Generator[Result, None, None]:
        """Yield `work(tile)` for each window in order; by default for all, row by row.

        `work` may run on another machine, so it must be possible to pickle it.
        """
        job = TileJob(work, self.shape, margin, self.header.stated_range)
        return self._run(job, self.windows() if where is None else where)

    def lazy_labels(self, label_tile: Callable[[Tile], Labels], margin: int) -> Any:
        """Return the Dask array of every tile's labels. With a margin, tiles are `windows()`."""
        job = TileJob(label_tile, self.shape, margin, self.header.stated_range)
        return lazy_windows(partial(job.on_window, self.read), self.shape, self.chunks)

    @property
    def chunks(self) -> Any:
        """How a Dask array of this image's labels is split."""
        return self.tile_shape

    def _run(self, job: TileJob, where: Iterable[Window]) -> Generator[Any, None, None]:
        return self.workers.map(partial(job.on_window, self.read), where)


@dataclass(frozen=True)
class TileJob:
    """What a worker needs, to make a tile of the pixels that it has read and work on it."""

    work: Callable[[Tile], Any]
    shape: tuple[int, int]
    margin: int
    value_range: ValueRange | None

    def on_window(self, read: Callable[[Window], Image], own: Window) -> Any:
        return self.on_image(read(own.grown(self.margin, self.shape)), own)

    def on_image(self, image: Image, own: Window) -> Any:
        image = replace(image, stated_range=self.value_range)
        return self.work(Tile(image, own.grown(self.margin, self.shape), own, self.shape))


def header_like(part: Image, shape: tuple[int, ...]) -> Image:
    """Return the header of an image of this shape, given its top left part."""
    blank = np.zeros(part.pixels.shape[2:], part.pixels.dtype)
    pixels = np.broadcast_to(blank, (*shape[:2], *blank.shape))
    return replace(part, pixels=pixels, valid=None, alpha=None)


def lazy_windows(labels_in: Callable[[Window], Labels], shape: tuple[int, int], chunks: Any) -> Any:
    """Return the Dask array whose blocks are `labels_in(their window)`."""
    try:
        import dask.array as da
    except ImportError as error:
        raise MissingExtraError.for_job("a lazy label map", "dask") from error

    def block(block_info: Any) -> Labels:
        with threads(1):
            return labels_in(window_of_block(block_info))

    chunks = da.core.normalize_chunks(chunks, shape)
    return da.map_blocks(block, chunks=chunks, meta=np.empty((0, 0), np.int32))


def window_of_block(block_info: Any) -> Window:
    return Window(*(slice(*ends) for ends in block_info[None]["array-location"]))


def _survey(tile: Tile) -> ValueSurvey:
    return ValueSurvey.of(tile.image.cleaned.pixels, tile.image.valid)

"""Whatever a model is fitted on, as a stream of parts that can each be loaded alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from segkit.arrays import is_dask_array
from segkit.batch.inputs import find_inputs
from segkit.batch.reading import Reading
from segkit.image import Image, as_image
from segkit.io.text import about_file
from segkit.io.video import Video, is_video
from segkit.model.pool import SIDE
from segkit.pipeline import is_surely_picture
from segkit.tiles import Tile, Window, windows

if TYPE_CHECKING:
    from segkit.model.lazy import LazyPicture

Part = Callable[[], Tile]
_FRAMES_PER_VIDEO = 200


def each_source(pictures: Any) -> Iterator[Any]:
    """Yield the files and arrays in one picture, a folder, or an iterable of those."""
    if (
        is_surely_picture(pictures)
        or getattr(pictures, "ndim", 4) < 4
        or not isinstance(pictures, Iterable)
    ):
        pictures = [pictures]
    for source in pictures:
        if isinstance(source, str | os.PathLike):
            yield from (item.path for item in find_inputs([Path(source)]).found)
        else:
            yield source


@dataclass(frozen=True)
class Loader:
    """How sources are read: `reading` for files, and its channels and range for arrays too."""

    reading: Reading = field(default_factory=Reading)
    mask: ArrayLike | None = None

    def parts(self, source: Any, most_frames: int = _FRAMES_PER_VIDEO) -> Iterator[Part]:
        """Yield a tiled picture's windows, some of a video's frames, or else the whole."""
        if is_dask_array(source):
            yield from (tile.compute for tile in self.lazy(source).tiles(SIDE))
        elif not isinstance(source, Path):
            yield partial(self.whole, source)
        elif is_video(source):
            video = Video.open(source)
            for frame in video.frames(max(1, -(-video.n_frames // most_frames))):
                yield partial(self.whole, frame)
        elif self.mask is None and (layout := self.reading.tiled_layout(source)):
            # Whole multiples of the sampling grid, so that storage does not change the sample.
            down, across = (-(-side // SIDE) * SIDE for side in layout.tile_shape)
            for window in windows(layout.shape, (down, across)):
                yield partial(self._window, source, window, max(layout.shape))
        else:
            yield partial(self.whole, source)

    def whole(self, source: Any) -> Tile:
        if isinstance(source, Path):
            with about_file(source):
                return Tile.whole(self.reading.load(source).masked(self.mask))
        if isinstance(source, Image) and source.name:  # A video's frame takes a mask file too.
            return Tile.whole(self.reading.finish(source).masked(self.mask))
        return Tile.whole(
            as_image(source, self.reading.channels, self.mask, self.reading.value_range)
        )

    def lazy(self, array: Any) -> LazyPicture:
        from segkit.model.lazy import LazyPicture

        return LazyPicture(array, self.reading.channels, self.mask, self.reading.value_range)

    def _window(self, path: Path, window: Window, longer_side: int) -> Tile:
        return Tile(self.reading.load(path, window), window.origin, longer_side)

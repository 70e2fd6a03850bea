"""Any mix of files, folders, videos and arrays, as a stream of parts that are read one by one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from segkit.image.tiled import TILE_SIDE, TiledImage
from segkit.image.tiles import Tile, Window
from segkit.read.inputs import find_inputs
from segkit.read.options import ReadOptions, is_surely_image
from segkit.read.video import Video, is_video

Part = Callable[[], Tile]
_FRAMES_PER_VIDEO = 200


def each_source(images: Any) -> Iterator[Any]:
    """Yield the files and arrays in one image, a folder, or an iterable of those."""
    if (
        is_surely_image(images)
        or getattr(images, "ndim", 4) < 4
        or not isinstance(images, Iterable)
    ):
        images = [images]
    for source in images:
        if isinstance(source, str | os.PathLike):
            yield from (item.path for item in find_inputs([Path(source)]).found)
        else:
            yield source


def parts_of(
    source: Any, reading: ReadOptions, most_frames: int = _FRAMES_PER_VIDEO
) -> Iterator[Part]:
    """Yield a tiled image's windows, some of a video's frames, or else the whole."""
    if isinstance(source, Path) and is_video(source):
        video = Video.open(source)
        for frame in video.frames(max(1, -(-video.n_frames // most_frames))):
            yield partial(_whole, reading, frame)
    elif tiled := reading.tiled(source):
        for window in grid_windows(tiled):
            yield partial(_window, tiled.read, window, tiled.shape)
    else:
        yield partial(_whole, reading, source)


def grid_windows(image: TiledImage) -> list[Window]:
    """Return windows on one grid, so that a sample does not depend on how an image is stored."""
    down, across = (max(round(side / TILE_SIDE), 1) * TILE_SIDE for side in image.tile_shape)
    return image.windows((down, across))


def _whole(reading: ReadOptions, source: Any) -> Tile:
    return Tile.whole(reading.image(source))


def _window(read: Callable[[Window], Any], window: Window, shape: tuple[int, int]) -> Tile:
    return Tile(read(window), window, window, shape)

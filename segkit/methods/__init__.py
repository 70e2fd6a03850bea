"""The methods: a module or a folder for each. Names that start with _ serve several.

A method's parameters are those of its constructor. The keywords of its `segment` are the options
of `segkit.segment` that it accepts; any other is refused for it.
"""

from collections.abc import Callable, Iterator
from typing import Protocol, runtime_checkable

from segkit.segmentation import Segmentation
from segkit.tiled.lazy import LazySegmentation


@runtime_checkable
class Method(Protocol):
    @property
    def segment(self) -> Callable[..., Segmentation]:
        """`segment(image: Image, **options)`."""


@runtime_checkable
class TiledMethod(Protocol):
    """A method that also takes images larger than memory."""

    @property
    def segment_tiles(self) -> Callable[..., LazySegmentation]:
        """`segment_tiles(image: TiledImage, **options)`."""


@runtime_checkable
class VideoMethod(Protocol):
    """A method that does better on a video than on each frame alone."""

    @property
    def segment_frames(self) -> Callable[..., Iterator[Segmentation]]:
        """`segment_frames(frames: Iterable[Image], **options)`."""

"""Video files, read by PyAV, which tells a frame's time, colour matrix and mirroring."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segkit.errors import SegkitError, SegkitWarning
from segkit.image import Image
from segkit.support.arrays import Array
from segkit.support.parallel import thread_count
from segkit.support.text import about_file, counted

_SUFFIXES = (
    ".mp4",
    ".mov",
    ".avi",
    ".mkv",
    ".m4v",
    ".webm",
    ".mpg",
    ".mpeg",
    ".wmv",
    ".mts",
    ".m2ts",
    ".ogv",
    ".3gp",
)


def is_video(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES and not Path(path).is_dir()


class Timing(NamedTuple):
    """When a frame is shown, in seconds after the first, and for how long."""

    start: float
    duration: float


@dataclass(frozen=True)
class Video:
    path: Path
    frame_rate: Fraction
    """The usual one. A phone's or a screen recorder's frames come unevenly."""

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Video:
        with _opened(Path(path)) as stream:
            return cls(Path(path), stream.guessed_rate or stream.average_rate or Fraction(25))

    @property
    def n_frames(self) -> int:
        return len(self._stored_times)

    @property
    def peak_rate(self) -> Fraction:
        """A steady rate that has room for every frame near its own time."""
        gaps = np.diff(np.unique(self._stored_times))
        shortest = float(np.quantile(gaps, 0.05)) if len(gaps) else np.inf
        is_steady = 0.75 < shortest * self.frame_rate < 4 or not len(gaps)
        return self.frame_rate if is_steady else Fraction(1 / shortest).limit_denominator(1001)

    def frames(self, step: int = 1) -> Iterator[Image]:
        """Yield every `step`th frame in BGR, turned and mirrored as a player shows it."""
        return (frame for _, frame in self.timed_frames(step))

    def timed_frames(self, step: int = 1) -> Iterator[tuple[Timing, Image]]:
        from av.video.reformatter import VideoReformatter

        reformat = VideoReformatter().reformat
        with _opened(self.path) as stream:
            size, matrix = None, None
            for index, (timing, frame) in enumerate(_timed(stream, float(1 / self.frame_rate))):
                size = size or (frame.width, frame.height)  # It can change midway.
                matrix = _display_matrix(frame) if index == 0 else matrix
                if index % step == 0:
                    pixels = reformat(frame, *size, "bgr24", interpolation="BICUBIC").to_ndarray()
                    yield timing, Image(_upright(pixels, matrix), "bgr", name=os.fspath(self.path))
            if size is None:
                raise SegkitError("no frame can be decoded; convert it to H.264 or get a new copy")

    @cached_property
    def _stored_times(self) -> list[float]:
        """Headers may lack a count, or include frames that were trimmed, so packets are counted."""
        with _opened(self.path) as stream:
            packets = (p for p in stream.container.demux(stream) if p.size and not p.is_discard)
            return [_time_of(packet) for packet in packets]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Yield the main video stream."""
    import av

    with about_file(path):
        path.open("rb").close()  # The system names the cause more clearly than FFmpeg.
        try:
            # A full path, since FFmpeg takes a name with a colon for an address.
            with av.open(os.fspath(path.absolute())) as container:
                stream = container.streams.best("video")
                if stream is None or stream.cctx is None:
                    raise SegkitError("the file has no video that can be decoded; convert it")
                decoder = stream.cctx
                decoder.thread_type, decoder.thread_count = "AUTO", min(thread_count(), 16)
                yield stream
        except av.FFmpegError as error:
            raise SegkitError("not a video, or a damaged one; get a new copy") from error


def _timed(stream: Any, period: float) -> Iterator[tuple[Timing, Any]]:
    """Yield frames at rising times. One whose own time is missing or too early follows the last."""
    # AVI times only the decoding, which is also the order in which frames come out.
    by_decoding = stream.container.format.name == "avi"
    origin, start, duration = None, -period, period
    for frame in _decoded(stream, period):
        stamp = frame.dts if by_decoding else frame.pts
        time = None if stamp is None else float(stamp * stream.time_base)
        if time is not None and (origin is None or time - origin <= start):
            origin = time - (start + duration)
        start = start + duration if time is None or origin is None else time - origin
        duration = float((frame.duration or 0) * stream.time_base) or period
        yield Timing(round(start, 6) + 0.0, duration), frame


def _decoded(stream: Any, period: float) -> Iterator[Any]:
    """Yield the frames that can be decoded, and warn of those that are damaged or missing."""
    import av

    container, n_damaged, reached = stream.container, 0, 0.0
    for packet in container.demux():
        # The stated length can be that of the sound. A time code is one packet as long as that.
        if packet.size and packet.stream.type != "data":
            length = float((packet.duration or 0) * packet.time_base)
            reached = max(reached, _time_of(packet) + length)
        if packet.stream is stream:
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                n_damaged += 1
    stated = _stated_length(stream)
    if 0 < reached < 0.98 * stated - 2 * period:
        message = f"the video ends after {reached:.1f} of {stated:.1f} seconds; it may be cut short"
        warnings.warn(message, SegkitWarning, stacklevel=2)
    elif n_damaged:
        message = f"the video is damaged: {counted(n_damaged, 'frame')} cannot be decoded"
        warnings.warn(message, SegkitWarning, stacklevel=2)


def _stated_length(stream: Any) -> float:
    if stream.container.format.name == "avi":  # FFmpeg shortens its duration to what is left.
        return float(stream.frames * stream.time_base)
    return (
        float((stream.duration or 0) * stream.time_base) or (stream.container.duration or 0) / 1e6
    )


def _time_of(packet: Any) -> float:
    return float(((packet.dts or 0) if packet.pts is None else packet.pts) * packet.time_base)


def _display_matrix(frame: Any) -> Array | None:
    """Return the (2, 2) matrix by which a stored (x, y) is multiplied to show it."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    return None if stored is None else np.frombuffer(bytes(stored), np.int32).reshape(3, 3)[:2, :2]


def _upright(pixels: Array, matrix: Array | None) -> Array:
    if matrix is not None:
        if abs(matrix[0, 1]) > abs(matrix[0, 0]):
            pixels, matrix = pixels.swapaxes(0, 1), matrix[::-1]
        flipped = [axis for axis, scale in enumerate(matrix.diagonal()[::-1]) if scale < 0]
        pixels = np.flip(pixels, tuple(flipped))
    return np.ascontiguousarray(pixels)

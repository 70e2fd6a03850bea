"""Video files, written by PyAV, with each frame at its own time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.export.atomic import atomic_path
from segkit.read.video import Timing, Video
from segkit.support.arrays import Array


class _Format(NamedTuple):
    container: str
    codec: str
    pixel_format: str
    options: dict[str, str]


# Without B-frames, packets come in the frames' order and can keep their durations.
_H264 = "libx264", "yuv420p", {"preset": "superfast", "crf": "18", "bf": "0"}
_VP9 = "libvpx-vp9", "yuv420p", {"deadline": "realtime", "cpu-used": "7", "crf": "20", "b": "0"}
_FORMATS = {
    ".mp4": _Format("mp4", *_H264),
    ".mov": _Format("mov", *_H264),
    ".webm": _Format("webm", *_VP9),
    ".avi": _Format("avi", "mjpeg", "yuvj420p", {"qmin": "2", "qmax": "2"}),
    ".mkv": _Format("matroska", "ffv1", "bgr0", {}),
}
_TICK = Fraction(1, 120_000)  # Every common frame rate has a whole number of these.
_N_THREADS = 4  # Fixed, since the encoders' output depends on it.
_BT709 = _LIMITED_RANGE = 1


@contextmanager
def writing_video(path: Path, source: Video) -> Iterator[Callable[[Array, Timing], None]]:
    """Yield a function that adds an 8-bit BGR frame. The file appears if the block succeeds."""
    import av

    form = _FORMATS[path.suffix.lower()]
    # With its index first, a file starts to play before it has all arrived.
    options = {"movflags": "+faststart"} if form.codec == "libx264" else {}
    with atomic_path(path) as draft:
        try:
            with av.open(str(draft), "w", form.container, container_options=options) as container:
                encoder = _Encoder(container, form, source)
                yield encoder.add
                encoder.encode(None)
        except av.FFmpegError as error:
            if isinstance(error, OSError):
                raise
            raise SegkitError("this format cannot hold these frames; name a folder") from error


class _Encoder:
    def __init__(self, container: Any, form: _Format, source: Video) -> None:
        from av.video.reformatter import VideoReformatter

        is_steady = form.container == "avi"  # It holds a frame for a number of equal steps.
        rate = source.peak_rate if is_steady else source.frame_rate
        self._tick = 1 / rate if is_steady else _TICK
        self._stream = stream = container.add_stream(form.codec, rate, dict(form.options))
        self._codec = codec = stream.cctx
        codec.pix_fmt, codec.thread_type, codec.thread_count = form.pixel_format, "AUTO", _N_THREADS
        stream.time_base = codec.time_base = self._tick
        self._is_for_browsers = form.pixel_format == "yuv420p"
        if self._is_for_browsers:
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = _LIMITED_RANGE
        self._reformat = VideoReformatter().reformat
        self._durations: dict[int, int] = {}
        self._last = -1

    def add(self, pixels: Array, timing: Timing) -> None:
        from av import VideoFrame
        from av.video.reformatter import Interpolation

        # Quick rounding would darken every frame by a level or two.
        rounding = Interpolation.BILINEAR | Interpolation.ACCURATE_RND
        colors: dict[str, Any] = {"interpolation": rounding}
        if self._is_for_browsers:
            colors |= {"dst_colorspace": "ITU709", "dst_color_range": _LIMITED_RANGE}
            if any(extra := [side % 2 for side in pixels.shape[:2]]):  # Colour is at half size.
                pixels = np.pad(pixels, [(0, n) for n in (*extra, 0)], "edge")
        if self._last < 0:
            self._codec.height, self._codec.width = pixels.shape[:2]
        frame = VideoFrame.from_ndarray(pixels, "bgr24")
        frame = self._reformat(frame, format=self._codec.pix_fmt, **colors)
        self._last = max(round(timing.start / self._tick), self._last + 1)
        frame.pts, frame.time_base = self._last, self._tick
        self._durations[self._last] = max(round(timing.duration / self._tick), 1)
        self.encode(frame)

    def encode(self, frame: Any) -> None:
        """Write the packets that are ready; for None, all that are left."""
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, 0)
            self._stream.container.mux(packet)

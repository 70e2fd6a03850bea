"""Video files, written by OpenCV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from segkit.errors import SegkitError
from segkit.export.atomic import atomic_path
from segkit.read.video import for_ffmpeg
from segkit.support.arrays import Array

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".avi": "MJPG", ".mkv": "FFV1"}


@contextmanager
def writing_video(path: Path, frame_rate: float) -> Iterator[Callable[[Array], None]]:
    """Yield a function that adds an 8-bit BGR frame. The file appears if the block succeeds."""
    writer, n_written = None, 0

    def add(frame: Array) -> None:
        nonlocal writer, n_written
        is_odd = frame.shape[0] % 2 or frame.shape[1] % 2
        # FFmpeg would crop an odd size. OpenCV's own AVI writer keeps it; others get a last
        # row or column twice.
        keeps_size = bool(is_odd) and path.suffix.lower() == ".avi"
        if is_odd and not keeps_size:
            frame = np.pad(frame, [(0, side % 2) for side in frame.shape[:2]] + [(0, 0)], "edge")
        writer = writer or _writer(draft, frame, frame_rate, keeps_size)
        writer.write(frame)
        n_written += 1

    with atomic_path(path) as draft:
        try:
            yield add
        finally:
            if writer is not None:
                writer.release()
        if _count_frames(draft) != n_written:  # OpenCV says nothing when a write fails.
            raise SegkitError("frames were lost in writing; free some disk space")


def _writer(path: Path, frame: Array, frame_rate: float, own_avi: bool) -> Any:
    import cv2

    backend = cv2.CAP_OPENCV_MJPEG if own_avi else cv2.CAP_FFMPEG
    codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
    writer = cv2.VideoWriter(for_ffmpeg(path), backend, codec, frame_rate, frame.shape[1::-1])
    if not writer.isOpened():
        raise SegkitError("this format cannot hold these frames; name a folder for them")
    return writer


def _count_frames(path: Path) -> int:
    import cv2

    capture = cv2.VideoCapture(for_ffmpeg(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
    count = sum(1 for _ in iter(capture.grab, False))  # Packets, without decoding them.
    capture.release()
    return count

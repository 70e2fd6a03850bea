"""Video files, read by OpenCV."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from segkit.errors import SegkitError, SegkitWarning
from segkit.image import Image
from segkit.support.text import about_file, storable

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


class Video(NamedTuple):
    path: Path
    width: int
    height: int
    frame_rate: float
    n_frames: int
    """As the header says, which for some formats is an estimate, or 0."""

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Video:
        import cv2

        with about_file(path), _capture(Path(path)) as capture:
            properties = "FRAME_WIDTH", "FRAME_HEIGHT", "FPS", "FRAME_COUNT"
            width, height, rate, count = (
                capture.get(getattr(cv2, f"CAP_PROP_{p}")) for p in properties
            )
            return cls(Path(path), int(width), int(height), rate or 25.0, max(int(count), 0))

    def frames(self, step: int = 1) -> Iterator[Image]:
        """Yield every `step`th frame, upright and in BGR."""
        return (frame for _, frame in self.timed_frames(step))

    def timed_frames(self, step: int = 1) -> Iterator[tuple[float, Image]]:
        """Yield frames with their times in seconds, which in a phone's video are uneven."""
        import cv2

        count = 0
        with about_file(self.path), _capture(self.path) as capture:
            while capture.grab():
                if count % step == 0:
                    frame = Image(capture.retrieve()[1], "bgr", name=os.fspath(self.path))
                    yield round(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 6), frame
                count += 1
            if count == 0:
                raise SegkitError("no frame can be decoded; convert it to H.264 or get a new copy")
        if count < 0.98 * self.n_frames - 1:
            message = f"the video ends after {count} of {self.n_frames} frames; it may be cut short"
            warnings.warn(message, SegkitWarning, stacklevel=2)


@contextmanager
def _capture(path: Path) -> Iterator[Any]:
    import cv2

    path.open("rb").close()  # OpenCV does not say why it cannot open a file.
    capture = cv2.VideoCapture(for_ffmpeg(path), cv2.CAP_FFMPEG)
    try:
        if not capture.isOpened():
            raise SegkitError("not a video, or a damaged one; get a new copy")
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        yield capture
    finally:
        capture.release()


def for_ffmpeg(path: Path) -> str:
    """Return a full path, since FFmpeg takes a name with a colon for an address."""
    name = os.fspath(path.absolute())
    if storable(name) != name:
        raise SegkitError("a video's path must be valid UTF-8; rename it")
    return name

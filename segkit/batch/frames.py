"""The names of a video's frames in a folder. The first frame's file stands for them all."""

import re
from pathlib import Path

FIRST = "000001"


def frame_file(first: Path, number: int) -> Path:
    before, _, after = first.name.rpartition(FIRST)
    return first.with_name(f"{before}{number:06}{after}")


def existing_frames(first: Path) -> list[Path]:
    before, _, after = first.name.rpartition(FIRST)
    pattern = re.compile(rf"{re.escape(before)}\d{{6,}}{re.escape(after)}")
    files = first.parent.iterdir() if first.parent.is_dir() else ()
    return sorted(path for path in files if pattern.fullmatch(path.name))

"""Applying a model to a video file, and writing videos, frames and a table by frame."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from segkit.batch import UsageError
from segkit.batch.outputs import KINDS, Outputs
from segkit.batch.plan import check_targets
from segkit.batch.reading import Reading
from segkit.io import formats
from segkit.io.columns import Columns, columns_of
from segkit.io.table import writing_table
from segkit.io.text import about_file
from segkit.io.video import CODECS, Video, is_video, writing_video
from segkit.model.model import Applier
from segkit.model.steady import SteadyApplier
from segkit.regions.tally import Tally
from segkit.segmentation import Segmentation

_VIDEO = formats.Formats("not a video format that segkit writes", tuple(CODECS))


@dataclass(frozen=True)
class Footage:
    video: Video
    applier: Applier
    reading: Reading
    outputs: Outputs
    noise: float | None

    @property
    def _videos(self) -> dict[str, Path]:
        return {kind: place for kind, place in self.outputs.places.items() if is_video(place)}

    @property
    def _folders(self) -> dict[str, Path]:
        return {kind: place for kind, place in self.outputs.places.items() if not is_video(place)}

    def check(self, protected: Iterable[Path]) -> None:
        """Refuse outputs that do not suit a video, or that would replace files unasked."""
        outputs, targets = self.outputs, [*self._videos.values()]
        if outputs.coco or outputs.skip_existing:
            raise UsageError("--coco and --skip-existing are for pictures, not for a video")
        for kind, place in self._videos.items():
            _VIDEO.of(place)
            if KINDS[kind] is not formats.PICTURE:
                raise UsageError(f"a video cannot hold the {kind}; name a folder for the frames")
        for kind, folder in self._folders.items():
            with about_file(folder):
                if not folder.is_dir() and folder.suffix:
                    raise UsageError(
                        f"name a folder for the frames, or a video: {', '.join(CODECS)}"
                    )
                first = self._frame_path(kind, 1)
                before, _, after = first.name.rpartition("000001")
                pattern = re.compile(rf"{re.escape(before)}\d{{6,}}{re.escape(after)}")
                names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
                targets += {first, *(folder / name for name in names if pattern.fullmatch(name))}
        if outputs.table:
            formats.TABLE.of(outputs.table)
            targets.append(outputs.table)
        check_targets(targets, [self.video.path, *protected], may_exist=outputs.force)

    def run(self, on_frame: Callable[[], None]) -> tuple[Segmentation, int]:
        """Write everything. Return the last frame with the average frame's tally, and the count."""
        outputs, totals = self.outputs, np.zeros(())
        with ExitStack() as stack:
            table = outputs.table and stack.enter_context(writing_table(outputs.table))
            writers = {
                kind: stack.enter_context(writing_video(path, self.video.frame_rate))
                for kind, path in self._videos.items()
            }
            for number, (time, seg) in enumerate(self._results(), 1):
                shown = seg.regions() if outputs.pieces else seg
                for kind, add_frame in writers.items():
                    add_frame(shown.overlay() if kind == "overlay" else shown.render(kind))
                outputs.save(
                    shown, {kind: self._frame_path(kind, number) for kind in self._folders}
                )
                if table:
                    table.add(_with_frame(columns_of(shown), number, time))
                totals = totals + seg.tally.totals
                on_frame()
        return replace(seg, tally=Tally(np.rint(totals / number))), number

    def _results(self) -> Iterator[tuple[float, Segmentation]]:
        label_frame = SteadyApplier(self.applier, self.noise)
        with about_file(self.video.path):
            for time, frame in self.video.timed_frames():
                yield time, label_frame(self.reading.finish(frame))

    def _frame_path(self, kind: str, number: int) -> Path:
        folder = self._folders[kind]
        uses = Counter(map(os.path.realpath, self._folders.values()))
        tag = f"-{kind}" if uses[os.path.realpath(folder)] > 1 else ""
        suffix = self.outputs.suffix(kind, self.video.path)
        return folder / f"{self.video.path.stem}-{number:06}{tag}{suffix}"


def _with_frame(columns: Columns, number: int, time: float) -> Columns:
    n_rows = len(columns["label"])
    return {"file": columns["file"], "frame": [number] * n_rows, "time": [time] * n_rows} | columns

"""The work on a video: writing videos, frames, and rows by frame."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from segkit.batch.frames import frame_file
from segkit.batch.outputs import Outputs, Targets
from segkit.export.table import Spool
from segkit.export.video import writing_video
from segkit.image import Image
from segkit.labels.columns import Columns
from segkit.labels.record import Kind
from segkit.labels.summary import Summary
from segkit.labels.tally import Tally
from segkit.pipeline import Segmenter
from segkit.read.options import ReadOptions
from segkit.read.video import Timing, Video, is_video
from segkit.segmentation import Segmentation


def segment_video(
    path: Path,
    segmenter: Segmenter,
    reading: ReadOptions,
    outputs: Outputs,
    targets: Targets,
    *,
    measures: Mapping[str, Callable[[Segmentation], Columns]],
    on_frame: Callable[[int, int], None] | None,
) -> tuple[Summary, dict[str, Spool]]:
    """Write each target, a video or the first of many frames. Return the average and the rows."""
    video, rows = Video.open(path), {kind: Spool() for kind in measures}
    timings: deque[Timing] = deque()
    first_frames = {kind: target for kind, target in targets.items() if not is_video(target)}
    totals, n_labels = np.zeros(()), 0

    def frames() -> Iterator[Image]:
        for timing, frame in video.timed_frames():
            timings.append(timing)
            yield reading.image(frame)

    with ExitStack() as stack:
        writers = {
            kind: stack.enter_context(writing_video(target, video))
            for kind, target in targets.items()
            if is_video(target)
        }
        for number, seg in enumerate(segmenter.frames(frames()), 1):
            files = {kind: frame_file(first, number) for kind, first in first_frames.items()}
            shown, timing = outputs.save(seg, files), timings.popleft()
            for kind, add_frame in writers.items():
                add_frame(outputs.frame(kind, shown), timing)
            for kind, measure in measures.items():
                rows[kind].add(_with_frame(measure(shown), number, timing.start))
            n_labels += seg.n_labels
            if seg.kind is Kind.CLASS:
                totals = totals + seg.tally.totals
            if on_frame:
                on_frame(number, video.n_frames)
    if seg.kind is Kind.CLASS:
        average = Summary.of(replace(seg, tally=Tally(np.rint(totals / number))))
    else:  # Labels mean something else in each frame, so only their number has an average.
        average = Summary.of(seg)._replace(
            n_labels=round(n_labels / number), settings={}, median_area=None, lines=[]
        )
    return average._replace(n_frames=number), rows


def _with_frame(columns: Columns, number: int, time: float) -> Columns:
    n_rows = len(columns["file"])
    return {"file": columns["file"], "frame": [number] * n_rows, "time": [time] * n_rows} | columns

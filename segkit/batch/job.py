"""The work on one file: whole, in tiles or frame by frame.

Tasks, jobs and outcomes can be pickled, so a job can run anywhere.
"""

from __future__ import annotations

import filecmp
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from segkit.batch import frames
from segkit.batch.notes import collecting_notes
from segkit.batch.outputs import Outputs, Targets
from segkit.batch.stamps import output_stamp
from segkit.errors import SegkitError, cause_of, follows_interruption
from segkit.export import formats
from segkit.export.drafts import draft_for
from segkit.image.tiled import TiledImage
from segkit.labels.summary import Summary
from segkit.pipeline import Segmenter
from segkit.read.options import ReadOptions
from segkit.read.video import is_video
from segkit.segmentation import Result
from segkit.support.parallel import Workers
from segkit.support.text import about_file, printable

_WORTH_TILING = 50_000_000


@dataclass(frozen=True)
class Job:
    """An input, and what is still wanted of it. `targets` are its own output files.

    Attributes:
        replaceable: The kinds of target that may be overwritten.
        to_gather: The kinds of gathered file that need this input.
    """

    source: Path
    targets: Targets
    replaceable: frozenset[str] = frozenset()
    to_gather: frozenset[str] = frozenset()
    is_done: bool = False


@dataclass(frozen=True)
class Outcome:
    """What became of one input. With neither a summary nor an error, it was skipped."""

    source: Path
    summary: Summary | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    written: Targets = field(default_factory=dict)
    stamps: dict[str, str | None] = field(default_factory=dict)
    """Of the files that were written."""
    gathered: dict[str, Iterable[Any]] = field(default_factory=dict)
    """The pieces for each kind of gathered file."""


@dataclass(frozen=True)
class Task:
    """What is done with every input of a run.

    Attributes:
        tile_workers: Who takes the tiles, if a job works in tiles.
        on_frame: Is told the frames done and expected, if a job works on a video.
    """

    segmenter: Segmenter
    reading: ReadOptions
    outputs: Outputs
    tile_workers: Workers = field(default_factory=Workers)
    on_frame: Callable[[int, int], None] | None = None

    def run(self, job: Job) -> Outcome:
        """Return the outcome, which holds the error if the file is bad."""
        if job.is_done:
            return Outcome(job.source)
        with collecting_notes() as notes:
            try:
                with about_file(self.reading.folder / job.source):
                    outcome = self._video(job) if is_video(job.source) else self._image(job)
            except SegkitError as error:
                outcome = Outcome(job.source, error=str(error))
            except Exception as error:  # Whatever one file does, the others go on.
                if follows_interruption(error):
                    raise
                outcome = Outcome(job.source, error=printable(f"{job.source}: {cause_of(error)}"))
        return replace(outcome, notes=tuple(notes))

    def _image(self, job: Job) -> Outcome:
        paths = {kind: self.reading.folder / path for kind, path in job.targets.items()}
        seg: Result
        if tiled := self._tiled(job):
            seg = self.segmenter.tiles(tiled)
        else:
            seg = self.segmenter.image(self.reading.image(job.source))
        in_the_way = {k: p for k, p in paths.items() if k not in job.replaceable and p.exists()}
        if in_the_way:
            self._check_same(seg, in_the_way)
        shown = self.outputs.save(seg, {k: p for k, p in paths.items() if k not in in_the_way})
        return Outcome(
            job.source,
            Summary.of(shown),
            written=job.targets,
            stamps={kind: output_stamp(path) for kind, path in paths.items()},
            gathered={kind: [self.outputs.piece(kind, shown)] for kind in job.to_gather},
        )

    def _check_same(self, seg: Result, existing: Targets) -> None:
        """Refuse files of unknown origin, unless they are just what would be written."""
        drafts = {kind: draft_for(path, path.suffix) for kind, path in existing.items()}
        try:
            self.outputs.save(seg, drafts)
            for kind, path in existing.items():
                if not filecmp.cmp(drafts[kind], path, shallow=False):
                    raise SegkitError(
                        f"{printable(path)} exists, but is not what this run makes; "
                        "remove it, or start again with --force"
                    )
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)

    def _tiled(self, job: Job) -> TiledImage | None:
        """Return the input in tiles, if it is large and the method and the outputs allow that."""
        suffixes = {kind: path.suffix.lower() for kind, path in job.targets.items()}
        needs_whole = suffixes.pop("labels", ".tif") not in formats.TIFF or suffixes.keys() - {
            "geojson"
        }
        if needs_whole or self.outputs.pieces or not self.segmenter.takes_tiles:
            return None
        tiled = self.reading.tiled(job.source, self.tile_workers)
        is_large = tiled is not None and math.prod(tiled.shape) > _WORTH_TILING
        return tiled if is_large or self.tile_workers.executor else None

    def _video(self, job: Job) -> Outcome:
        from segkit.batch.video import segment_video

        stale = [
            frame
            for first in job.targets.values()
            if not is_video(first)
            for frame in frames.existing_frames(first)
            if frame != first
        ]

        def on_frame(number: int, n_frames: int) -> None:
            while stale:  # Once the first frame is written, so that a bad video costs none.
                stale.pop().unlink(missing_ok=True)
            if self.on_frame:
                self.on_frame(number, n_frames)

        summary, gathered = segment_video(
            job.source,
            self.segmenter,
            self.reading,
            self.outputs,
            job.targets,
            measures={kind: partial(self.outputs.piece, kind) for kind in self.outputs.gathered},
            on_frame=on_frame,
        )
        written = {
            kind: path if is_video(path) else path.parent for kind, path in job.targets.items()
        }
        return Outcome(job.source, summary, written=written, gathered={**gathered})

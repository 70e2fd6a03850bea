"""The work on one file: whole, in tiles or frame by frame.

Tasks, jobs and outcomes can be pickled, so a job can run anywhere.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from segkit.batch.notes import collecting_notes
from segkit.batch.outputs import Outputs, Targets
from segkit.errors import SegkitError, cause_of
from segkit.export import formats
from segkit.export.coco import CocoImage
from segkit.image.tiled import TiledImage
from segkit.labels.columns import Columns, columns_of
from segkit.labels.summary import Summary
from segkit.pipeline import Segmenter
from segkit.read.options import ReadOptions
from segkit.read.video import is_video
from segkit.segmentation import Result, Segmentation
from segkit.support.parallel import Workers
from segkit.support.text import about_file, printable

_WORTH_TILING = 50_000_000


@dataclass(frozen=True)
class Job:
    """An input, and what is still wanted of it. `targets` are its own output files."""

    source: Path
    targets: Targets
    wants_rows: bool = False
    wants_coco: bool = False
    is_done: bool = False


@dataclass(frozen=True)
class Outcome:
    """What became of one input. With neither a summary nor an error, it was skipped."""

    source: Path
    summary: Summary | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    written: Targets = field(default_factory=dict)
    rows: Iterable[Columns] = ()
    coco: CocoImage | None = None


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
                outcome = Outcome(job.source, error=printable(f"{job.source}: {cause_of(error)}"))
        return replace(outcome, notes=tuple(notes))

    def _image(self, job: Job) -> Outcome:
        paths = {kind: self.reading.folder / path for kind, path in job.targets.items()}
        seg: Result
        if tiled := self._tiled(job):
            seg = self.segmenter.tiles(tiled)
        else:
            seg = self.segmenter.image(self.reading.image(job.source))
        shown = self.outputs.save(seg, paths)
        wants_coco = job.wants_coco and isinstance(shown, Segmentation)
        return Outcome(
            job.source,
            Summary.of(shown),
            written=job.targets,
            rows=[columns_of(shown)] if job.wants_rows else (),
            coco=CocoImage.of(shown) if wants_coco else None,  # type: ignore[arg-type]
        )

    def _tiled(self, job: Job) -> TiledImage | None:
        """Return the input in tiles, if it is large and the method and the outputs allow that."""
        suffixes = {kind: path.suffix.lower() for kind, path in job.targets.items()}
        needs_whole = suffixes.pop("labels", ".tif") not in formats.TIFF or suffixes.keys() - {
            "geojson"
        }
        if needs_whole or job.wants_coco or self.outputs.pieces or not self.segmenter.takes_tiles:
            return None
        tiled = self.reading.tiled(job.source, self.tile_workers)
        is_large = tiled is not None and math.prod(tiled.shape) > _WORTH_TILING
        return tiled if is_large or self.tile_workers.executor else None

    def _video(self, job: Job) -> Outcome:
        from segkit.batch.video import segment_video

        summary, rows = segment_video(
            job.source,
            self.segmenter,
            self.reading,
            self.outputs,
            job.targets,
            wants_rows=self.outputs.table is not None,
            on_frame=self.on_frame,
        )
        written = {
            kind: path if is_video(path) else path.parent for kind, path in job.targets.items()
        }
        return Outcome(job.source, summary, written=written, rows=rows)

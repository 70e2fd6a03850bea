"""The work on one file. Jobs and results can be pickled, so a job can run anywhere."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segkit.batch.notes import collecting_notes
from segkit.batch.outputs import Outputs
from segkit.batch.reading import Reading
from segkit.errors import SegkitError, cause_of
from segkit.image import Image
from segkit.io.text import about_file, printable
from segkit.parallel import Workers
from segkit.tiles import Window

if TYPE_CHECKING:
    from segkit.io.coco import CocoImage
    from segkit.io.columns import Columns
    from segkit.io.summary import Summary
    from segkit.segmentation import Segmentation

Segmenter = Callable[[Image], "Segmentation"]


@dataclass(frozen=True)
class Recipe:
    """`segment` with a method named by its class, so that nothing is imported until it runs."""

    method: str
    parameters: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, image: Image) -> Segmentation:
        import segkit

        method = getattr(segkit, self.method)(**self.parameters)
        return segkit.segment(image, method, **self.options)


@dataclass(frozen=True)
class Result:
    """What became of one input. With neither a summary nor an error, it was skipped."""

    source: Path
    summary: Summary | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    written: dict[str, Path] = field(default_factory=dict)
    columns: Columns | None = None
    coco: CocoImage | None = None


@dataclass(frozen=True)
class Job:
    """Read a file, segment it, and write its own outputs, `targets`."""

    source: Path
    segmenter: Segmenter
    reading: Reading
    outputs: Outputs
    targets: dict[str, Path]
    wants_columns: bool = False
    wants_coco: bool = False
    is_done: bool = False
    folder: Path = Path()
    """Where relative paths start. A cluster's workers have another working folder."""
    tile_workers: Workers = Workers()  # noqa: RUF009
    """Who takes the tiles, if the job works in tiles."""

    def run(self) -> Result:
        """Return the result, which holds the error if the file is bad."""
        if self.is_done:
            return Result(self.source)
        with collecting_notes() as notes:
            try:
                with about_file(self.folder / self.source):
                    result = self._work()
            except SegkitError as error:
                result = Result(self.source, error=str(error))
            except Exception as error:  # Whatever one file does, the others go on.
                result = Result(self.source, error=printable(f"{self.source}: {cause_of(error)}"))
        return replace(result, notes=tuple(notes))

    def load(self, window: Window | None = None) -> Image:
        image = self.reading.within(self.folder).load(self.folder / self.source, window)
        return replace(image, name=os.fspath(self.source))

    def _work(self) -> Result:
        seg = self.segmenter(self.load())

        from segkit.io.columns import columns_of
        from segkit.io.summary import Summary

        shown = replace(seg.regions(), bandwidth=seg.bandwidth) if self.outputs.pieces else seg
        paths = {kind: self.folder / path for kind, path in self.targets.items()}
        self.outputs.save(shown, {kind: path for kind, path in paths.items() if kind != "plot"})
        self.outputs.save(seg, {kind: path for kind, path in paths.items() if kind == "plot"})
        return Result(
            self.source,
            Summary.of(shown),
            written=self.targets,
            columns=columns_of(shown) if self.wants_columns else None,
            coco=_coco_of(shown) if self.wants_coco else None,
        )


def _coco_of(seg: Segmentation) -> CocoImage:
    from segkit.io.coco import CocoImage

    return CocoImage.of(seg)

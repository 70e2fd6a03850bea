"""What a run is asked to write."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from segkit.batch.counts import counts_of
from segkit.export import formats
from segkit.export.coco import CocoImage
from segkit.labels.choose import Choice, chosen_columns, chosen_rows, parsed_choice
from segkit.read.video import is_video
from segkit.segmentation import Result, Segmentation
from segkit.support.arrays import Array

Targets = dict[str, Path]
"""An input's own output files, by kind."""
AnyResult = TypeVar("AnyResult", bound=Result)

# The kinds of file that each input has for itself. Labels come first: they can be refused after
# the work, for too many ids, and that should leave nothing behind.
KINDS = {
    "labels": formats.LABELS,
    "mask": formats.MASK,
    "cutout": formats.CUTOUT,
    "subject": formats.IMAGE,
    "mean": formats.IMAGE,
    "distinct": formats.IMAGE,
    "overlay": formats.IMAGE,
    "geojson": formats.GEOJSON,
    "plot": formats.PLOT,
}
# Any other input may have a depth, a pixel size or a place on a map that only TIFF keeps.
_EVERYDAY_SUFFIX = re.compile(
    r"(\.(jpe?g|jpe|jfif|mpo|a?png|webp|avif|hei[cf]|hif|gif|bmp|p.m))?", re.I
)
_MATPLOTLIB = threading.Lock()  # It is not thread-safe.


@dataclass(frozen=True)
class Outputs:
    """The files to write, and what to do about those that exist.

    Attributes:
        places: For each kind that is wanted, a file or a folder.
        table, counts, coco: The files that gather all inputs.
        image_format, labels_format: The suffixes within folders, without the dot. By default
            a scientific file's mean colours and labels are TIFF, and all else is PNG.
        labels, points: What masks, cut-outs, tables and outlines hold: these lists of labels
            and classes, and the labels at these (x, y).
        simplify: How far outlines may stray from the pixels' edges.
        pieces: Split clusters into connected pieces first.
        numbers: Write the labels' numbers on overlays.
        crop, background: For the "subject", as in `Segmentation.cutout`.
        force: Replace existing files.
        skip_existing: Keep the files that are up to date, and add to those that gather.
    """

    places: Mapping[str, Path] = field(default_factory=dict)
    table: Path | None = None
    coco: Path | None = None
    counts: Path | None = None
    image_format: str | None = None
    labels_format: str | None = None
    labels: tuple[str, ...] = ()
    points: tuple[tuple[int, int], ...] = ()
    simplify: float = 0.0
    pieces: bool = False
    numbers: bool = False
    crop: bool = False
    background: str | None = None
    force: bool = False
    skip_existing: bool = False

    @property
    def paths(self) -> list[Path]:
        return [*self.places.values(), *self.gathered.values()]

    @property
    def gathered(self) -> dict[str, Path]:
        named = {"table": self.table, "counts": self.counts, "coco": self.coco}
        return {kind: path for kind, path in named.items() if path is not None}

    def stated_suffix(self, kind: str) -> str | None:
        is_image = KINDS[kind] is formats.IMAGE
        name = self.image_format if is_image else self.labels_format if kind == "labels" else ""
        return f".{name}" if name else None

    def suffix(self, kind: str, source: Path) -> str:
        """Return the suffix for an output whose name is left to segkit."""
        is_everyday = _EVERYDAY_SUFFIX.fullmatch(source.suffix) or is_video(source)
        keeps_tiff = kind in ("mean", "subject", "labels") and not is_everyday
        return self.stated_suffix(kind) or (".tif" if keeps_tiff else KINDS[kind].suffixes[0])

    def save(self, seg: AnyResult, targets: Targets) -> AnyResult:
        """Write one result's own files. Return what they show: the result, or its pieces."""
        shown: Any = seg.regions() if self.pieces and isinstance(seg, Segmentation) else seg
        labels, points = self._choice(shown)
        chosen_rows(shown, labels, points)  # Refuses a wrong choice before the first file.
        for kind in (kind for kind in KINDS if kind in targets):
            path = targets[kind]
            match kind:
                case "labels":
                    shown.save_labels(path)
                case "mask":
                    shown.save_mask(path, labels, at=points)
                case "cutout":
                    shown.save_cutout(path, labels, at=points)
                case "subject":
                    shown.save_cutout(path, crop=self.crop, background=self.background)
                case "overlay":
                    shown.save_overlay(path, numbers=self.numbers)
                case "geojson":
                    shown.save_geojson(path, labels, at=points, simplify=self.simplify)
                case "plot":
                    _save_plot(seg, shown, path)
                case _:
                    shown.save(path, kind)
        return shown

    def frame(self, kind: str, shown: Segmentation) -> Array:
        """Return a result as a frame of a video, which has one size and no transparency."""
        if kind == "subject":
            return shown.cutout(background=self.background or "black")
        return shown.overlay(numbers=self.numbers) if kind == "overlay" else shown.render(kind)

    def piece(self, kind: str, shown: Result) -> Any:
        """Return a result's part of the table, the counts or the COCO file."""
        chosen = chosen_rows(shown, *self._choice(shown))
        if kind == "counts":
            areas = shown.tally.areas[1:]
            return counts_of(shown, areas if chosen is None else areas[chosen[1:]])
        if kind == "coco":
            return CocoImage.of(shown, chosen, self.simplify)
        return chosen_columns(shown, chosen)

    def _choice(self, shown: Result) -> tuple[Choice, ArrayLike | None]:
        return parsed_choice(shown, self.labels) or None, self.points or None


def _save_plot(seg: Any, pieces: Any, path: Path) -> None:
    from segkit import plot
    from segkit.export.images import write_figure

    with _MATPLOTLIB:
        write_figure(path, plot.summary(seg, pieces=pieces))

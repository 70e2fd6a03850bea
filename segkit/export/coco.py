"""COCO annotations. Masks are run-length coded, since COCO's polygons cannot have holes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.export import formats
from segkit.export.atomic import atomic_file
from segkit.kernels import rle as kernels
from segkit.labels.record import LabelledImage
from segkit.support.arrays import Labels
from segkit.support.signature import SIGNATURE
from segkit.support.text import about_file, storable

Record = dict[str, Any]
_UNNAMED = "segment"


class CocoImage(NamedTuple):
    """One image's part of a COCO file, without ids."""

    image: Record
    categories: list[Record]
    annotations: list[tuple[str, str]]
    """Each one's category by name, and its other fields as JSON without the braces."""

    @classmethod
    def of(cls, seg: LabelledImage) -> CocoImage:
        height, width = seg.rows.shape
        names = [storable(name) for name in seg.names or [_UNNAMED]]
        ids = seg.row_labels.tolist()
        boxes, codes = seg.extents.boxes, _codes(seg.rows, seg.n_labels)
        annotations = [
            (
                names[label if seg.names else 0],
                f'"label": {ids[label]}, "area": {area}, '
                f'"bbox": {boxes[label].tolist()}, "iscrowd": 0, '
                f'"segmentation": {{"size": {[height, width]}, "counts": {json.dumps(code)}}}',
            )
            for label, (area, code) in enumerate(zip(seg.tally.areas.tolist(), codes, strict=True))
            if label and area
        ]
        categories: list[Record] = [{"name": name} for name in (names[1:] if seg.names else names)]
        if seg.names and seg.palette is not None:
            for category, color in zip(categories, seg.palette[1:].tolist(), strict=True):
                category["color"] = color
        image = {"file_name": storable(seg.image.name), "width": width, "height": height}
        return cls(image, categories, annotations)


class Coco:
    """A COCO file being written. Annotations go to disk as they come."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._images: list[Record] = []
        self._categories: dict[str, Record] = {}
        self._n_annotations = 0
        info = json.dumps({"description": SIGNATURE})
        file.write(f'{{"info": {info}, "licenses": [], "annotations": ['.encode())

    def add(self, part: CocoImage) -> None:
        self._images.append({"id": len(self._images) + 1} | part.image)
        for category in part.categories:
            self._categories.setdefault(
                category["name"], {"id": len(self._categories) + 1} | category
            )
        for name, annotation in part.annotations:
            separator = ",\n" if self._n_annotations else "\n"
            self._n_annotations += 1
            ids = (
                f'"id": {self._n_annotations}, "image_id": {len(self._images)}, '
                f'"category_id": {self._categories[name]["id"]}'
            )
            self._file.write(f"{separator}{{{ids}, {annotation}}}".encode())

    def _finish(self) -> None:
        images, categories = json.dumps(self._images), json.dumps([*self._categories.values()])
        self._file.write(f'\n],\n"images": {images},\n"categories": {categories}}}\n'.encode())


@contextmanager
def writing_coco(path: str | os.PathLike[str]) -> Iterator[Coco]:
    """Yield a COCO file, which appears at `path` if the block succeeds."""
    formats.COCO.of(path)
    with atomic_file(path) as file:
        coco = Coco(file)
        yield coco
        coco._finish()


def read_coco(path: Path) -> list[CocoImage]:
    """Return the parts of an earlier file, so that a run can add to them."""
    with about_file(path):
        try:
            whole = json.loads(path.read_bytes())
            if whole["info"]["description"] != SIGNATURE:
                raise ValueError
            names = {category.pop("id"): category["name"] for category in whole["categories"]}
            parts = {
                image.pop("id"): CocoImage(image, whole["categories"], [])
                for image in whole["images"]
            }
            for annotation in whole["annotations"]:
                del annotation["id"]
                part, name = parts[annotation.pop("image_id")], names[annotation.pop("category_id")]
                part.annotations.append((name, json.dumps(annotation)[1:-1]))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SegkitError(
                "images cannot be added, since this is not a COCO file as segkit wrote it; "
                "choose another name"
            ) from error
    return list(parts.values())


def _codes(labels: Labels, n_labels: int) -> Iterator[str]:
    """Return the run-length code of each label."""
    per_column = 1 + np.add.reduce((labels[1:] != labels[:-1]).view(np.uint8), dtype=np.int32)
    ends = np.cumsum(per_column, dtype=np.int64)
    starts, run_labels = np.full(ends[-1] + 1, labels.size), np.empty(ends[-1], np.int32)
    kernels.column_runs(labels, ends - per_column, starts, run_labels)
    states = np.zeros((n_labels + 1, 5), np.int64)
    kernels.encode(starts, run_labels, states, np.empty(0, np.uint8))
    offsets = np.concatenate([[0], np.cumsum(states[:, 0])])
    states[:], states[:, 0] = 0, offsets[:-1]
    text = np.empty(offsets[-1], np.uint8)
    kernels.encode(starts, run_labels, states, text)
    letters = text.tobytes().decode("ascii")
    return (letters[start:stop] for start, stop in pairwise(offsets.tolist()))

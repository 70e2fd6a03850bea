"""COCO annotations. A label is a polygon for each of its pieces, with slits to reach the holes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from segkit.errors import SegkitError
from segkit.export import formats
from segkit.export.atomic import atomic_file
from segkit.export.rings import spelled
from segkit.labels.outlines import Outlines
from segkit.labels.record import Measurements
from segkit.support.arrays import Mask
from segkit.support.signature import SIGNATURE
from segkit.support.text import about_file, storable

Record = dict[str, Any]
_UNNAMED = "segment"
_OPENINGS = ("", ",[", "[")


class CocoImage(NamedTuple):
    """One image's part of a COCO file, without ids."""

    image: Record
    categories: list[Record]
    annotations: list[tuple[str, str]]
    """Each one's category by name, and its other fields as JSON without the braces."""

    @classmethod
    def of(cls, seg: Measurements, chosen: Mask | None = None, tolerance: float = 0.0) -> CocoImage:
        """Describe the chosen rows, or all. Areas and boxes are those of the pixels."""
        outlines = Outlines.of(seg.runs, chosen, tolerance).without_holes()
        rows = outlines.labels[outlines.opens_label]
        fields = {
            "label": seg.row_labels,
            **({"cluster": seg.parents} if seg.parents is not None and not seg.legend else {}),
            "area": seg.tally.areas,
            "bbox": seg.extents.boxes,
        }
        template = (
            "".join(f'"{key}": %s, ' for key in fields) + '"iscrowd": 0, "segmentation": [%s]'
        )
        columns = [values[rows].tolist() for values in fields.values()]
        texts = map(template.__mod__, zip(*columns, _polygons(outlines, seg), strict=True))

        categories = _categories(seg)
        names = [category["name"] for category in categories]
        classes = (
            (rows if seg.parents is None else seg.parents[rows]) - 1 if seg.legend else 0 * rows
        )
        annotations = [(names[i], text) for i, text in zip(classes.tolist(), texts, strict=True)]
        name = storable(seg.image.name)
        image = {"file_name": name, "width": seg.image.width, "height": seg.image.height}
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
                part.annotations.append((name, _fields_of(annotation)))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SegkitError(
                "images cannot be added, since this is not a COCO file as segkit wrote it; "
                "choose another name"
            ) from error
    return list(parts.values())


def _fields_of(annotation: Record) -> str:
    """Return an annotation as `CocoImage.of` spells it."""
    shape = json.dumps(annotation.pop("segmentation"), separators=(",", ":"))
    return f'{json.dumps(annotation)[1:-1]}, "segmentation": {shape}'


def _categories(seg: Measurements) -> list[Record]:
    """Return all of a model's classes in its order, so that their ids are the same in every run."""
    if seg.legend is None:
        return [{"name": _UNNAMED}]
    classes = zip(seg.legend.names[1:], seg.legend.palette[1:].tolist(), strict=True)
    return [{"name": storable(name), "color": color} for name, color in classes]


def _polygons(outlines: Outlines, seg: Measurements) -> list[str]:
    """Return each label's polygons as JSON, without the outer brackets."""
    words = [f"{n}," for n in range(max(seg.image.width, seg.image.height) + 1)]
    parts: list[list[Any]] = []
    for opens_label, text in spelled(outlines, _OPENINGS, words, words, is_closed=False):
        if opens_label:
            parts.append([])
        parts[-1].append(text)
    return [b"".join(texts).decode() for texts in parts]

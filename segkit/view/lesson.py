"""Teaching: from the strokes on some images to a model, and to its result on any image."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta, Struct

import segkit
from segkit.draw.palette import colors_of
from segkit.errors import SegkitError
from segkit.image import Image
from segkit.model.model import Model
from segkit.model.teaching import teach
from segkit.read.options import ReadOptions
from segkit.read.scribbles import MAX_CLASSES
from segkit.support.arrays import Array
from segkit.view.patch import Index
from segkit.view.recipes import Command, Recipe, Workshop
from segkit.view.result import Result

MODEL_FILE, STROKES_FOLDER = "model.json", "strokes"
Name = Annotated[str, Meta(max_length=200)]
Coordinate = Annotated[int, Meta(ge=-(1 << 20), le=1 << 24)]


class Stroke(Struct, frozen=True):
    picture: Index
    label: Annotated[int, Meta(ge=0, le=MAX_CLASSES)]
    """Its class's place among the names, from 1. The eraser has 0."""
    width: Annotated[int, Meta(ge=1, le=10_000)]
    points: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=1)]


class Lesson(Recipe, frozen=True, tag="teach"):
    names: Annotated[tuple[Name, ...], Meta(max_length=MAX_CLASSES)] = ()
    strokes: tuple[Stroke, ...] = ()
    unknown: bool = True

    @property
    def painted(self) -> list[int]:
        """The images with strokes."""
        return sorted({stroke.picture for stroke in self.strokes if stroke.label})

    def run(self, shop: Workshop) -> Result:
        picture = shop.picture(self.picture)
        model, taught = shop.remembered((self.strokes, self.draft), lambda: self._fit(shop))
        members = self._members(taught)
        model = model.named(members)
        seg = model.apply(picture.draft if self.draft else picture.image, unknown=self.unknown)
        assert seg.palette is not None
        assert seg.names is not None
        tints = seg.palette.copy()
        for name, (first, *_) in members.items():  # As on the page's brushes.
            tints[seg.names.index(name)] = colors_of(np.array([taught[first - 1]]))
        facts = {
            "clusters": members,
            "accuracy": model.validation and float(model.validation.chosen),
            "usesTexture": bool(model.context and model.context.texture),
        }
        return Result(picture, seg, facts, tints, model, self.draft)

    def commands(self, shop: Workshop, result: Result) -> list[Command]:
        members = result.facts["clusters"]
        names = [f"{name}={','.join(map(str, own))}" for name, own in members.items()]
        if any(name.startswith("-") for name in names):
            names.insert(0, "--")
        sources, target = shop.arguments(self.painted), shop.arguments([self.picture])
        return [
            ["segkit", "fit", *sources, "--scribbles", STROKES_FOLDER, "-o", MODEL_FILE],
            ["segkit", "name", MODEL_FILE, *names],
            ["segkit", "apply", MODEL_FILE, *target, *([] if self.unknown else ["--no-unknown"])],
        ]

    def save_strokes(self, shop: Workshop, stems: Sequence[str], path: Path) -> None:
        """Write a folder of scribbles, under the images' stems, as a ZIP file."""
        with zipfile.ZipFile(path, "w") as archive:
            for index in self.painted:
                layer = cv2.imencode(".png", self.layer(shop, index))[1]
                archive.writestr(f"{STROKES_FOLDER}/{stems[index]}.png", layer.tobytes())

    def source(self, shop: Workshop, index: int) -> Image:
        picture = shop.picture(index)
        return picture.draft if self.draft else picture.image

    def layer(self, shop: Workshop, index: int) -> Array:
        image, scale = self.source(shop, index), shop.picture(index).reduction if self.draft else 1
        paths = [
            (stroke.label, -(-stroke.width // scale), np.divide(stroke.points, scale))
            for stroke in self.strokes
            if stroke.picture == index
        ]
        return segkit.paint_strokes((image.height, image.width), paths)

    def _fit(self, shop: Workshop) -> tuple[Model, list[int]]:
        """Return the model, and the class that each of its clusters was painted as."""
        seen: set[int] = set()

        def layer(index: int) -> Array:
            painted, valid = self.layer(shop, index), self.source(shop, index).valid
            marks = painted[painted > 0 if valid is None else (painted > 0) & valid]
            seen.update(np.flatnonzero(np.bincount(marks)).tolist())
            if index == self.painted[-1] and len(seen) < 2:
                raise SegkitError("paint at least two classes")
            return painted

        if not self.painted:
            raise SegkitError("paint at least two classes")
        images = _OneAtATime(self.painted, lambda index: self.source(shop, index))
        features = {"space": None, "spatial_weight": 0.0, "whiten": False, "texture": False}
        method = segkit.BayesClassifier() if self.draft else None
        layers = _OneAtATime(self.painted, layer)
        return teach(images, layers, ReadOptions(), features, method), sorted(seen)

    def _members(self, taught: list[int]) -> dict[str, list[int]]:
        if taught[-1] > len(self.names):
            raise SegkitError("each class with strokes needs a name")
        members: dict[str, list[int]] = {}
        for cluster, label in enumerate(taught, 1):
            members.setdefault(self.names[label - 1], []).append(cluster)
        return members


@dataclass(frozen=True)
class _OneAtATime(Sequence[Any]):
    """Makes each image's array when it is asked for, so that memory does not grow with them."""

    indices: list[int]
    make: Callable[[int], Any]

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, place: Any) -> Any:
        return self.make(self.indices[place])

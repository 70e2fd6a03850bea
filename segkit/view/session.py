"""The inputs of one run of `segkit view`, and what has lately been made of them."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import threading
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from segkit.batch.notes import collecting_notes
from segkit.errors import SegkitError
from segkit.read.inputs import find_inputs
from segkit.read.masks import mask_files
from segkit.read.options import ReadOptions
from segkit.read.video import is_video
from segkit.support.text import about_file
from segkit.view.picture import Picture
from segkit.view.recent import Recent
from segkit.view.recipes import Command, Made, Recipe
from segkit.view.result import Result

_MB = 1 << 20


class Session:
    """`flags` spell `reading` for the command line. Pictures go by their place in `inputs`."""

    def __init__(
        self,
        named: Sequence[Path],
        reading: ReadOptions | None = None,
        flags: Sequence[str] = (),
        *,
        recursive: bool = False,
    ) -> None:
        self._reading, self._flags = reading or ReadOptions(), flags
        masks = mask_files(self._reading.mask)
        self.inputs = find_inputs(named, recursive=recursive, ignored=masks).found
        stamps = []
        for item in self.inputs:
            with about_file(item.path):
                stamps.append((item.full_path, item.path.stat().st_mtime_ns))
                if is_video(item.path):
                    raise SegkitError("the page shows still images; for a video, see segkit apply")
        self.identity = hashlib.sha256(ascii((stamps, flags)).encode()).hexdigest()
        """Tells the page whether the work that it has kept belongs to these inputs."""
        self._pictures = Recent[Picture](500 * _MB, lambda p: 2 * p.image.pixels.nbytes + _MB)
        # A corrected result needs the one that it came from, and a draft comes before both.
        self._results = Recent[tuple[Recipe, Result]](500 * _MB, lambda r: r[1].n_bytes + _MB, 3)
        self._tools = Recent[Any](0, lambda _: 1, least=2)
        self._thumbnails = Recent[tuple[bytes, str]](50 * _MB, lambda file: len(file[0]))
        self._reader = threading.Lock()

    def picture(self, index: int) -> Picture:
        if found := self._pictures.find(index):
            return found
        with self._reader:
            return self._pictures.get(index, lambda: self._read(index))

    def thumbnail(self, index: int) -> tuple[bytes, str]:
        def make() -> tuple[bytes, str]:
            # Scrolling through the strip must not push out the image that is being worked on.
            return (self._pictures.find(index) or self._read(index)).thumbnail()

        return self._thumbnails.get(index, make)

    def result(self, recipe: Recipe) -> Result:
        def make() -> tuple[Recipe, Result]:
            with collecting_notes() as notes:
                result = recipe.run(self)
            return recipe, dataclasses.replace(result, notes=tuple(notes))

        return self._results.get(key_of(recipe), make)[1]

    def find(self, key: str) -> tuple[Recipe, Result] | None:
        return self._results.find(key)

    def remembered(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Return what a method needs again for the next click, such as its model."""
        return self._tools.get(key, make)

    def arguments(self, indices: Sequence[int]) -> Command:
        """Return what names these images on a command line, and says how to read them."""
        names = (os.fspath(self.inputs[index].path) for index in indices)
        return [*(f"./{name}" if name.startswith("-") else name for name in names), *self._flags]

    def _read(self, index: int) -> Picture:
        if index >= len(self.inputs):
            raise SegkitError(f"there is no image {index}")
        return Picture(self._reading.image(self.inputs[index].path))


def key_of(recipe: Recipe) -> str:
    return hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:24]

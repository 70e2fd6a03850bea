"""Applying a model to a file that is too large to hold, a tile at a time."""

from __future__ import annotations

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from segkit.batch.job import Job, Result
from segkit.io import formats
from segkit.io.atomic import atomic_file
from segkit.io.columns import columns_of
from segkit.io.encode import TileFormat
from segkit.io.read import Layout
from segkit.io.summary import Summary
from segkit.model.measurements import Measurements, TileSums
from segkit.model.model import Applier
from segkit.parallel import Workers
from segkit.tiles import Window, windows

_WORTH_TILING = 50_000_000
_SIDE = 2048
_FIRST_PIXEL = Window(slice(0, 1), slice(0, 1))


class ModelJob(Job):
    """A job that works in tiles if its file is large and tiled, and its outputs allow that."""

    segmenter: Applier

    def _work(self) -> Result:
        layout = self._layout()
        return super()._work() if layout is None else self._work_in_tiles(layout)

    def _layout(self) -> Layout | None:
        suffixes = {kind: path.suffix.lower() for kind, path in self.targets.items()}
        needs_whole = suffixes.pop("labels", ".tif") not in formats.TIFF or suffixes
        if needs_whole or self.wants_coco or self.outputs.pieces:
            return None
        layout = self.reading.within(self.folder).tiled_layout(self.folder / self.source)
        is_large = layout is not None and math.prod(layout.shape) > _WORTH_TILING
        return layout if is_large or self.tile_workers.executor else None

    def _work_in_tiles(self, layout: Layout) -> Result:
        applier, corner = self.segmenter, self.load(_FIRST_PIXEL)
        applier.scaled(corner)  # Refuses another kind of picture before any file is begun.
        form = TileFormat(_tile_shape(layout), np.min_scalar_type(len(applier.model.names) - 1))
        work = partial(replace(self, tile_workers=Workers())._label_tile, max(layout.shape), form)
        sums: TileSums | None = None

        def label_tiles() -> Generator[bytes, None, None]:
            nonlocal sums
            for encoded, more in self.tile_workers.map(work, windows(layout.shape, form.shape)):
                sums = more if sums is None else sums.merged(more)
                yield encoded

        with closing(label_tiles()) as tiles:
            if path := self.targets.get("labels"):
                with atomic_file(self.folder / path) as file:
                    form.write(file, tiles, layout.shape, corner.georeference)
            for _ in tiles:
                pass
        assert sums is not None
        measured = Measurements.of(sums, corner, layout.shape, applier)
        columns = columns_of(measured) if self.wants_columns else None
        return Result(self.source, Summary.of(measured), written=self.targets, columns=columns)

    def _label_tile(
        self, longer_side: int, form: TileFormat, window: Window
    ) -> tuple[bytes, TileSums]:
        seg = self.segmenter(self.load(window), window.origin, longer_side)
        return form.encode(seg.labels) if self.targets else b"", TileSums.of(seg, window.origin)


def _tile_shape(layout: Layout) -> tuple[int, int]:
    """Return tiles of about 4 MP, made of whole stored ones. TIFF needs multiples of 16."""
    stored_height, stored_width = layout.tile_shape
    width = min(stored_width * max(1, _SIDE // stored_width), layout.shape[1])
    height = min(stored_height * max(1, _SIDE**2 // width // stored_height), layout.shape[0])
    return -(-height // 16) * 16, -(-width // 16) * 16

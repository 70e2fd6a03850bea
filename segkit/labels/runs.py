"""A label map as runs of equal pixels, which is small even when the map is not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segkit.image.tiles import Window
from segkit.kernels import rows as kernels
from segkit.support.arrays import Array, Labels
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 18


class Runs(NamedTuple):
    """Runs in reading order. They cover every pixel, and none goes past the end of its row."""

    starts: Labels
    """The x at which each begins."""
    labels: Array
    firsts: Array
    """(H + 1,): row y has the runs from `firsts[y]` to `firsts[y + 1]`."""
    width: int

    @classmethod
    def of(cls, labels: Array) -> Runs:
        height, width = labels.shape

        def find(top: int, end: int) -> Runs:
            strip = labels[top:end]
            is_start = np.ones(strip.shape, np.bool_)
            np.not_equal(strip[:, 1:], strip[:, :-1], out=is_start[:, 1:])
            flat = np.flatnonzero(is_start)
            firsts = flat.searchsorted(np.arange(len(strip) + 1) * width)
            return cls((flat % width).astype(np.int32), strip.take(flat), firsts, width)

        return cls.stacked(map_chunks(find, height, max(1, _CHUNK // width)))

    @classmethod
    def stacked(cls, strips: Sequence[Runs]) -> Runs:
        """Join maps of one width, from top to bottom."""
        offsets = np.cumsum([0, *(len(strip.starts) for strip in strips)])
        firsts = [strip.firsts[:-1] + first for strip, first in zip(strips, offsets, strict=False)]
        return cls(
            np.concatenate([strip.starts for strip in strips]),
            np.concatenate([strip.labels for strip in strips]),
            np.concatenate([*firsts, offsets[-1:]]),
            strips[0].width,
        )

    @classmethod
    def tiled(cls, tiles: Sequence[Runs], width: int) -> Runs:
        """Join the tiles of a map of this width, which come row by row."""
        ends = np.cumsum([tile.width for tile in tiles])
        n_across = int(ends.searchsorted(width)) + 1
        lefts = [0, *ends[: n_across - 1].tolist()]
        strips = []
        for first in range(0, len(tiles), n_across):
            row = tiles[first : first + n_across]
            order = np.concatenate([tile.rows for tile in row]).argsort(kind="stable")
            starts = np.concatenate([t.starts + left for t, left in zip(row, lefts, strict=True)])
            labels = np.concatenate([tile.labels for tile in row])
            firsts = np.sum([tile.firsts for tile in row], axis=0)
            strips.append(cls(starts[order], labels[order], firsts, width).fused())
        return cls.stacked(strips)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.firsts) - 1, self.width

    @property
    def rows(self) -> Labels:
        """The y of each run."""
        return np.repeat(np.arange(self.shape[0], dtype=np.int32), np.diff(self.firsts))

    @property
    def ends(self) -> Labels:
        """The x just after each run."""
        ends = np.roll(self.starts, -1)
        ends[self.firsts[1:] - 1] = self.width
        return ends

    def renumbered(self, new_labels: Labels) -> Runs:
        return self._replace(labels=new_labels.take(self.labels)).fused()

    def ranked(self, ids: Array) -> Runs:
        """Replace each label by its place among the sorted `ids`."""
        return self._replace(labels=ids.searchsorted(self.labels).astype(np.int32))

    def fused(self) -> Runs:
        """Return these runs, with neighbours of one label as one."""
        is_start = self.starts == 0
        is_start[1:] |= self.labels[1:] != self.labels[:-1]
        kept = np.flatnonzero(is_start)
        return Runs(
            self.starts[kept], self.labels[kept], kept.searchsorted(self.firsts), self.width
        )

    def paint(self, window: Window | None = None) -> Labels:
        """Return the labels of the pixels in a window, or of all."""
        window = window or Window.whole(self.shape)
        out = np.empty(window.shape, np.int32)
        kernels.paint_rows(self.starts, self.labels, self.firsts, *window.origin, out)
        return out

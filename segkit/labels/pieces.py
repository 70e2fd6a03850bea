"""The 4-connected pieces of a label map, kept as runs, which are quick to paint again."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segkit.image import Image
from segkit.kernels import runs as kernels
from segkit.labels.tally import sums_by_label
from segkit.support.arrays import Floats, Labels, Mask
from segkit.support.parallel import map_chunks, map_items

_BAND_PIXELS = 1 << 17
_LEAST_BAND_ROWS = 16


class _Band(NamedTuple):
    """Some rows, worked on alone. A part is what lies in them of a piece."""

    top: int
    bottom: int
    starts: Labels
    parts: Labels
    """The part of each run."""

    def paint(self, labels: Labels, out: Labels) -> None:
        kernels.paint(self.starts, self.parts, labels.view(np.float32), out.view(np.float32))

    def parts_in_row(self, row: int, width: int) -> Labels:
        first, stop = np.searchsorted(self.starts, np.array([row, row + 1], np.int32) * width)
        return np.repeat(self.parts[first:stop], np.diff(self.starts[first : stop + 1]))


@dataclass(frozen=True, eq=False)
class Pieces:
    """Piece 0 is all pixels without data; the others are numbered in reading order.

    Attributes:
        values: The label that each piece had.
        totals: Its sums, as in a Tally.
    """

    values: Labels
    totals: Floats
    _width: int
    _bands: list[_Band]
    _owners: list[Labels]
    """For each band, the piece of each of its parts."""

    @classmethod
    def of(cls, image: Image, labels: Labels) -> Pieces:
        rows = max(_BAND_PIXELS // image.width, _LEAST_BAND_ROWS)
        scans = map_chunks(lambda *rows: _scan(image, labels, *rows), image.height, rows)
        bands, values, totals = (list(column) for column in zip(*scans, strict=True))
        firsts = np.cumsum([0, *map(len, values)], dtype=np.int32)
        ids = np.split(np.arange(firsts[-1], dtype=np.int32), firsts[1:-1])
        parts = cls(np.concatenate(values), np.concatenate(totals), image.width, bands, ids)
        seams = parts._seams()
        joined = seams[parts.values[seams[:, 0]] == parts.values[seams[:, 1]]]
        without_data = np.column_stack([0 * firsts[:-1], firsts[:-1]])
        return parts.grouped(*unite(np.concatenate([joined, without_data]), len(parts)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def areas(self) -> Floats:
        return self.totals[:, -1]

    def grouped(self, groups: Labels, n_groups: int) -> Pieces:
        """Return each group as one piece, with the value of one of its members."""
        values = np.empty(n_groups, np.int32)
        values[groups] = self.values
        owners = [groups.take(owners) for owners in self._owners]
        totals = add_rows(self.totals, groups, n_groups)
        return replace(self, values=values, totals=totals, _owners=owners)

    def contacts(self, wanted: Mask) -> Labels:
        """Return (N, 2) pieces that touch, of which one is wanted; pairs can recur."""

        def within(index: int) -> Labels:
            band = self._bands[index]
            pairs = np.empty((3 * len(band.parts), 2), np.int32)
            count = kernels.find_contacts(band.starts, band.parts, self._width, pairs)
            return rename_pairs(pairs[:count], self._owners[index], wanted).copy()

        across = rename_pairs(self._seams(), np.arange(len(self), dtype=np.int32), wanted)
        return np.concatenate([*map_items(within, range(len(self._bands))), across])

    def paint(self, labels: Labels) -> Labels:
        """Return the (H, W) map that has `labels[piece]` on each piece."""
        out = np.empty((self._bands[-1].bottom, self._width), np.int32)

        def paint_band(index: int) -> None:
            band = self._bands[index]
            band.paint(labels.take(self._owners[index]), out[band.top : band.bottom].reshape(-1))

        map_items(paint_band, range(len(self._bands)))
        return out

    def _seams(self) -> Labels:
        """Return the pieces above and below each pixel edge between two bands."""
        pairs = np.empty((len(self._bands) - 1, self._width, 2), np.int32)
        for index, (upper, lower) in enumerate(zip(self._bands, self._bands[1:], strict=False)):
            above = upper.parts_in_row(upper.bottom - upper.top - 1, self._width)
            pairs[index, :, 0] = self._owners[index].take(above)
            pairs[index, :, 1] = self._owners[index + 1].take(lower.parts_in_row(0, self._width))
        return pairs.reshape(-1, 2)


def unite(pairs: Labels, n_nodes: int) -> tuple[Labels, int]:
    """Return the group of each node once the pairs are joined, and the number of groups."""
    groups = np.empty(n_nodes, np.int32)
    return groups, kernels.unite(pairs, groups)


def add_rows(rows: Floats, groups: Labels, n_groups: int) -> Floats:
    totals = np.zeros((n_groups, rows.shape[1]))
    kernels.add_rows(rows, groups, totals)
    return totals


def rename_pairs(pairs: Labels, names: Labels, wanted: Mask) -> Labels:
    """Rename both ends in place, and return the pairs that still part a wanted node from one."""
    return pairs[: kernels.rename_pairs(pairs, names, wanted)]


def _scan(image: Image, labels: Labels, top: int, bottom: int) -> tuple[_Band, Labels, Floats]:
    """Return a band, and the label and the sums of each of its parts."""
    rows = np.require(labels[top:bottom], np.int32, ["C", "W"])
    starts, values = np.empty((2, rows.size + 2), np.int32)
    links = np.empty(2 * rows.size + 2, np.int32)
    n_runs, n_links = kernels.find_runs(rows, starts, values, links)
    parts, n_parts = unite(links[: 2 * n_links].reshape(-1, 2), n_runs)
    band = _Band(top, bottom, starts[: n_runs + 1].copy(), parts)
    by_part = np.empty(n_parts, np.int32)
    by_part[parts] = values[:n_runs]
    part_map = links[: rows.size]
    band.paint(np.arange(n_parts, dtype=np.int32), part_map)
    samples = image.samples(slice(top * image.width, bottom * image.width))
    return band, by_part, sums_by_label(part_map, samples, n_parts - 1)

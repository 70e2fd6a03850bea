"""Sums by label that tiles can add up, so that a large image is measured a tile at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segkit.labels.extents import Extents
from segkit.labels.pieces import add_rows
from segkit.labels.record import LabelledImage
from segkit.labels.spread import Spread
from segkit.labels.tally import Tally
from segkit.support.arrays import Array, Floats, Labels

_FAR = np.iinfo(np.int64).max


class Sums(NamedTuple):
    """A row for each label. Positions are those in the whole image."""

    totals: Floats
    position_sums: Floats
    corners: Array
    ends: Array
    n_valid: int
    spread: Spread | None
    """Only labels with a shape have it in their table."""

    @classmethod
    def of(cls, tile: LabelledImage, origin: tuple[int, int]) -> Sums:
        areas, extents = tile.tally.areas[:, None], tile.extents
        corners = extents.boxes[:, :2] + origin
        return cls(
            tile.tally.totals,
            np.rint(np.nan_to_num(extents.centroids) * areas) + areas * origin,
            np.where(areas > 0, corners, _FAR),
            np.where(areas > 0, corners + extents.boxes[:, 2:], 0),
            tile.n_valid,
            tile.spread if tile.kind.has_shape else None,
        )

    @classmethod
    def grouped(cls, parts: Sequence[Sums], groups: Labels, n_groups: int) -> Sums:
        """Add up the rows of all parts; `groups` has the new row of each, part after part."""
        totals, positions, corners, ends = (
            np.concatenate([part[index] for part in parts]) for index in range(4)
        )
        added = add_rows(totals, groups, n_groups)
        spreads = [part.spread for part in parts if part.spread]
        return cls(
            added,
            add_rows(positions, groups, n_groups),
            _reduced(np.minimum, _FAR, corners, groups, n_groups),
            _reduced(np.maximum, 0, ends, groups, n_groups),
            sum(part.n_valid for part in parts),
            _pooled(spreads, Tally(totals), Tally(added), groups) if spreads else None,
        )

    def merged(self, other: Sums) -> Sums:
        """Add the sums of another tile with the same labels."""
        rows = np.arange(len(self.totals), dtype=np.int32)
        return Sums.grouped([self, other], np.tile(rows, 2), len(rows))

    @property
    def tally(self) -> Tally:
        return Tally(self.totals)

    @property
    def extents(self) -> Extents:
        areas = self.tally.areas[:, None]
        boxes = np.hstack([self.corners, self.ends - self.corners]) * (areas > 0)
        return Extents(self.position_sums / np.where(areas > 0, areas, np.nan), boxes)


def _pooled(spreads: list[Spread], parts: Tally, wholes: Tally, groups: Labels) -> Spread:
    squares, least, greatest = map(np.concatenate, zip(*spreads, strict=True))
    # Unlike sums of squared values, this keeps small differences between large numbers.
    squares = squares + parts.totals[:, -1:] * (parts.means - wholes.means[groups]) ** 2
    n_groups = len(wholes.totals)
    return Spread(
        add_rows(squares, groups, n_groups),
        _reduced(np.minimum, np.inf, least, groups, n_groups),
        _reduced(np.maximum, -np.inf, greatest, groups, n_groups),
    )


def _reduced(keep: np.ufunc, start: float, rows: Array, groups: Labels, n_groups: int) -> Array:
    columns = np.full((rows.shape[1], n_groups), start, rows.dtype)
    for column, values in zip(columns, rows.T, strict=True):
        keep.at(column, groups, values)
    return columns.T

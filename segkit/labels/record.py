"""The plain records that tables, exporters and drawers take."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.image.tiles import Window
from segkit.labels.extents import Extents
from segkit.labels.runs import Runs
from segkit.labels.shapes import Shapes
from segkit.labels.spread import Spread
from segkit.labels.tally import Tally
from segkit.labels.tree import MergeTree
from segkit.support.arrays import Array, Floats, Labels


class Kind(StrEnum):
    """What a label is."""

    REGION = "region"
    """Connected. Together the regions cover the image."""
    OBJECT = "object"
    """One thing on a background, which has label 0."""
    CLUSTER = "cluster"
    """Pixels that look alike, wherever they are."""
    CLASS = "class"
    """A model's class, which is the same in every image."""

    @property
    def has_shape(self) -> bool:
        return self in (Kind.REGION, Kind.OBJECT)


class Legend(NamedTuple):
    """A model's classes, indexed by label: 0 is no data, and the last is "unknown"."""

    names: tuple[str, ...]
    palette: Array


class Matte(NamedTuple):
    """A subject with a soft edge. Outside the window, nothing of it is left."""

    window: Window
    alpha: Floats
    """Its opacity in the window, from 0 to 1."""
    pixels: Array
    """Its own values there, without the background that showed through."""


class Measurements:
    """What every result can tell, whether or not its labels are in memory.

    `tally`, `extents` and `spread` have a row for each label, after row 0 for the other pixels.
    A label's row is its number, unless `ids` says otherwise.
    """

    image: Image
    kind: Kind
    tally: Tally
    extents: Extents
    runs: Runs
    """The row of each pixel."""
    spread: Spread
    n_valid: int
    settings: Mapping[str, float]
    legend: Legend | None = None
    parents: Labels | None = None
    """For connected pieces, the class or cluster that each row came from."""
    ids: Array | None = None
    """The label of each row, rising, where labels from elsewhere have gaps."""

    @property
    def n_labels(self) -> int:
        """How many labels there are, without 0."""
        return len(self.tally.totals) - 1

    @property
    def row_labels(self) -> Array:
        return np.arange(self.n_labels + 1) if self.ids is None else self.ids

    @property
    def areas(self) -> Array:
        """Pixel counts, indexed by label; `areas[0]` counts the pixels without one."""
        return self._by_label(self.tally.areas)

    @property
    def colors(self) -> Floats:
        """Mean pixel values in the input's order and units, as float64, indexed by label."""
        return self._by_label(self.tally.means.reshape(-1, *self.image.pixels.shape[2:]))

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes.of(self.runs, self.tally.areas, self.image.pixel_size)

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        """A model's class names, indexed by label; else None."""
        if self.legend is None or self.parents is None:
            return self.legend and self.legend.names
        return tuple(map(self.legend.names.__getitem__, self.parents.tolist()))

    @cached_property
    def palette(self) -> Array | None:
        """A model's (n_labels + 1, 3) 8-bit RGB class colours, indexed by label; else None."""
        if self.legend is None:
            return None
        return self.legend.palette if self.parents is None else self.legend.palette[self.parents]

    @property
    def bandwidth(self) -> float | None:
        """The bandwidth that mean shift used, whether given or estimated."""
        return self.settings.get("bandwidth")

    @property
    def pixel_size(self) -> float | None:
        """The side of a square of one pixel's area, if known. `image.pixel_size` has the rest."""
        size = self.image.pixel_size
        return None if size is None else size.x if size.x == size.y else size.area**0.5

    def _by_label(self, rows: Array) -> Array:
        if self.ids is None:
            return rows
        indexed = np.zeros((int(self.ids[-1]) + 1, *rows.shape[1:]), rows.dtype)
        indexed[self.ids] = rows
        return indexed


@dataclass(frozen=True, eq=False, repr=False)
class LabelledImage(Measurements):
    """An image and its labels, both in memory. `Segmentation` describes the fields."""

    image: Image
    labels: Labels
    tally: Tally
    kind: Kind
    _: KW_ONLY
    settings: Mapping[str, float] = field(default_factory=dict)
    feature_space: FeatureSpace | None = None
    centers: Floats | None = None
    tree: MergeTree | None = None
    matte: Callable[[], Matte] | None = None
    legend: Legend | None = None
    parents: Labels | None = None
    ids: Array | None = None

    @cached_property
    def rows(self) -> Labels:
        """(H, W) the row of each pixel, which is its label unless there are `ids`."""
        return self.labels if self.ids is None else Runs.of(self.labels).ranked(self.ids).paint()

    @cached_property
    def extents(self) -> Extents:  # type: ignore[override]
        return Extents.of(self.rows, self.tally.areas)

    @cached_property
    def runs(self) -> Runs:  # type: ignore[override]
        return Runs.of(self.rows)

    @cached_property
    def spread(self) -> Spread:  # type: ignore[override]
        return Spread.of(self.image, self.runs, self.tally)

    @cached_property
    def n_valid(self) -> int:  # type: ignore[override]
        return self.image.n_valid

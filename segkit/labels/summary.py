"""The few facts about a result that fit on a screen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from segkit.image.calibration import PixelSize
from segkit.image.color import display_rgb
from segkit.labels.columns import shares
from segkit.labels.record import Kind, Measurements

_MOST_LINES = 16


class Line(NamedTuple):
    label: int
    name: str
    rgb: tuple[int, int, int]
    """A class's own colour, or else the mean one."""
    share: float
    area: int


class Summary(NamedTuple):
    width: int
    height: int
    n_labels: int
    kind: Kind
    n_missing: int
    settings: Mapping[str, float]
    pixel_size: PixelSize | None
    median_area: float | None
    """Of objects, if there are any."""
    lines: list[Line]
    """All classes, or else the first labels. Objects are too many to list."""
    n_frames: int | None = None
    """For a video, whose figures are averages."""

    @classmethod
    def of(cls, seg: Measurements) -> Summary:
        image, areas = seg.image, seg.tally.areas
        count = {Kind.CLASS: seg.n_labels, Kind.OBJECT: 0}.get(seg.kind, _MOST_LINES)
        shown = slice(1, 1 + count)
        means = seg.tally.means[shown]
        colors = display_rgb(means, image) if seg.palette is None else seg.palette[shown]
        columns = seg.row_labels[shown], colors, shares(seg)[shown], areas[shown]
        lines = [
            Line(label, seg.names[label] if seg.names else "", tuple(rgb), share, area)
            for label, rgb, share, area in zip(*(c.tolist() for c in columns), strict=True)
        ]
        has_objects = seg.kind is Kind.OBJECT and seg.n_labels > 0
        return cls(
            image.width,
            image.height,
            seg.n_labels,
            seg.kind,
            image.n_pixels - seg.n_valid,
            seg.settings,
            image.pixel_size,
            float(np.median(areas[1:])) if has_objects else None,
            lines,
        )

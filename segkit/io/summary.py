"""The few facts about a result that fit on a screen."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from segkit.color import display_rgb
from segkit.io.columns import shares

if TYPE_CHECKING:
    from segkit.model.measurements import Measured

_MOST_LINES = 16


class Line(NamedTuple):
    label: int
    name: str
    rgb: tuple[int, int, int]
    """A class's own colour, or else the mean one."""
    share: float
    area: int
    physical_area: float | None


class Summary(NamedTuple):
    width: int
    height: int
    n_labels: int
    noun: str
    n_missing: int
    bandwidth: float | None
    lines: list[Line]
    """All classes, or else the first labels."""

    @classmethod
    def of(cls, seg: Measured) -> Summary:
        is_class = seg.names is not None and len(set(seg.names[1:])) == seg.n_labels
        shown = slice(1, None if is_class else 1 + _MOST_LINES)
        colors = (
            seg.palette[shown]
            if seg.palette is not None
            else display_rgb(seg.colors[shown], seg.image)
        )
        rows = zip(
            colors.tolist(), shares(seg)[shown].tolist(), seg.areas[shown].tolist(), strict=True
        )
        lines = [
            Line(
                label,
                seg.names[label] if seg.names else "",
                tuple(rgb),
                share,
                area,
                None if seg.pixel_size is None else area * seg.pixel_size**2,
            )
            for label, (rgb, share, area) in enumerate(rows, 1)
        ]
        noun = "class" if is_class else "region" if seg.centers is None else "cluster"
        image, n_missing = seg.image, int(seg.areas[0])
        return cls(image.width, image.height, seg.n_labels, noun, n_missing, seg.bandwidth, lines)

"""Plots of how large the objects or regions are."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import MaxNLocator, NullFormatter, ScalarFormatter

from segkit.draw.images import YELLOW, borders
from segkit.draw.style import INK, literal, new_figure, styled
from segkit.image import Image
from segkit.image.color import display_rgb
from segkit.labels.record import LabelledImage
from segkit.support.arrays import Array
from segkit.support.text import printable, rounded

WIDTH, HEIGHT = 11, 4.2
_BAR_COLOR = "#3b7dd8"
_PER_ROW, _ROWS = 5, 2
_CELL, _GAP = 128, 6


def sizes(seg: LabelledImage) -> Figure:
    """Plot the distribution of sizes, beside a contact sheet of the smallest and the largest.

    Mistakes show at the two ends: specks among the smallest, and clumps among the largest.

    Example:
        >>> figure = segkit.plot.sizes(segkit.segment("images/coffee.jpg"))
    """
    figure = new_figure(WIDTH, HEIGHT)
    draw_sizes(figure, seg)
    return figure


def draw_sizes(figure: FigureBase, seg: LabelledImage) -> None:
    grid = figure.add_gridspec(2, 2, width_ratios=[6, 5])
    areas = seg.tally.areas
    ranked = 1 + np.argsort(areas[1:], kind="stable")[np.count_nonzero(areas[1:] == 0) :]
    _histogram(styled(figure.add_subplot(grid[:, 0])), seg, areas[ranked])
    half = min(_PER_ROW * _ROWS, len(ranked) // 2)
    ends = {"Smallest": ranked[:half], "Largest": ranked[half:][::-1][: _PER_ROW * _ROWS]}
    for row, (title, shown) in enumerate(ends.items()):
        if len(shown):
            _contact_sheet(figure.add_subplot(grid[row, 1]), seg, shown, title)


def _histogram(ax: Axes, seg: LabelledImage, areas: Array) -> None:
    size = seg.image.pixel_size
    unit = "px" if size is None else printable(size.unit) or "units of the pixel size"
    literal(ax.set_xlabel(f"Diameter of a disc of the same area ({unit})"))
    ax.set_ylabel(f"Number of {seg.kind}s" if seg.kind.has_shape else "Number")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    if len(areas) == 0:
        ax.text(0.5, 0.5, "None was found", ha="center", color=INK, transform=ax.transAxes)
        return
    diameters = np.sqrt(4 / np.pi * areas * (size.area if size else 1))
    low, high, median = diameters[0] * 0.95, diameters[-1] * 1.05, np.median(diameters)
    is_wide = high > 30 * low
    n_edges = int(np.clip(2 * len(areas) ** 0.5, 10, 50))
    edges = (np.geomspace if is_wide else np.linspace)(low, high, n_edges)
    ax.hist(diameters, edges.tolist(), color=_BAR_COLOR, edgecolor="white", linewidth=0.5)
    if is_wide:
        ax.set_xscale("log")
        ax.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    ax.axvline(median, color=INK, linewidth=1, linestyle="--")
    literal(ax.set_title(f"Median {rounded(median)} {unit}", fontsize=10))


def _contact_sheet(ax: Axes, seg: LabelledImage, rows: Array, title: str) -> None:
    """Show each label outlined in its surroundings, all at one scale."""
    boxes, step = seg.extents.boxes[rows], _CELL + _GAP
    side = max(1.3 * boxes[:, 2:].max(), 16)
    sheet = np.full((_ROWS * step, _PER_ROW * step, 3), 255, np.uint8)
    for index, (row, box) in enumerate(zip(rows, boxes, strict=True)):
        top, left = (place * step for place in divmod(index, _PER_ROW))
        sheet[top : top + _CELL, left : left + _CELL] = _cell(seg, row, box[:2] + box[2:] / 2, side)
        tag = {"facecolor": "black", "alpha": 0.6, "pad": 1, "linewidth": 0}
        ax.text(left + 3, top + 3, seg.row_labels[row], va="top", size=7, color="white", bbox=tag)
    ax.imshow(sheet)
    ax.set_axis_off()
    ax.set_title(f"{title}, each in {side:.0f} by {side:.0f} px", fontsize=10)


def _cell(seg: LabelledImage, row: int, center: Array, side: float) -> Array:
    image, count = seg.image, 2 * _CELL
    x, y = np.floor(center[:, None] + side * ((np.arange(count) + 0.5) / count - 0.5)).astype(int)
    is_inside = ((y >= 0) & (y < image.height))[:, None] & (x >= 0) & (x < image.width)
    where = np.ix_(y.clip(0, image.height - 1), x.clip(0, image.width - 1))
    part: Image = replace(image, pixels=image.pixels[where], stated_range=image.filled_range)
    rgb = display_rgb(part.pixels, part).reshape(count, count, 3)
    rgb[~is_inside] = 235
    rgb[borders((seg.rows[where] == row) & is_inside, slice(0, count), 4)] = YELLOW
    return cv2.resize(rgb, (_CELL, _CELL), interpolation=cv2.INTER_AREA)

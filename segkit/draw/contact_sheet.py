"""A contact sheet that shows what each cluster of a model covers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from segkit.draw.style import FAINT, literal, new_figure
from segkit.draw.thumbnail import thumbnails
from segkit.labels.record import LabelledImage
from segkit.support.arrays import Array
from segkit.support.text import printable

_MOST_IMAGES, _MOST_CLUSTERS, _PANELS_PER_ROW = 3, 23, 6
_PANEL_INCHES = 2.4


class Swatch(NamedTuple):
    """How a cluster is shown. Colours are "#rrggbb"."""

    name: str
    color: str
    mean_color: str


def contact_sheet(clusters: Sequence[Swatch], results: Iterable[LabelledImage]) -> Figure:
    """Plot the images that show the clusters best. In `results`, cluster n has label n."""
    shown = clusters[:_MOST_CLUSTERS]
    examples = _best_examples([_Example(seg, len(shown)) for seg in results])
    n_columns = min(1 + len(shown), _PANELS_PER_ROW)
    n_rows = -(-(1 + len(shown)) // n_columns)
    examples = examples[: max(1, 4 // n_rows)]
    shape = max(min(len(e.original) / e.original.shape[1], 1.5) for e in examples)
    figure = new_figure(
        _PANEL_INCHES * n_columns, (_PANEL_INCHES * shape + 0.4) * n_rows * len(examples)
    )
    axes = figure.subplots(n_rows * len(examples), n_columns, squeeze=False)
    for example, panels in zip(examples, axes.reshape(len(examples), -1), strict=True):
        _show(panels[0], example.original, example.name, FAINT)
        for number, (cluster, ax) in enumerate(zip(shown, panels[1:], strict=False), 1):
            name = "" if cluster.name == f"cluster {number}" else f" {printable(cluster.name)[:18]}"
            title = f"{number}{name}: {example.shares[number - 1]:.1%}"
            _show(ax, example.only(number, cluster), title, cluster.color)
        for ax in panels[1 + len(shown) :]:
            ax.set_visible(False)
    return figure


class _Example:
    def __init__(self, seg: LabelledImage, n_clusters: int) -> None:
        self.name = printable(seg.image.name)[-26:] or "Original"
        self.original = thumbnails(seg).original
        self.shares = seg.tally.areas[1 : 1 + n_clusters] / seg.rows.size
        rows, columns = (
            (2 * np.arange(small) + 1) * full // (2 * small)
            for small, full in zip(self.original.shape[:2], seg.rows.shape, strict=True)
        )
        self._labels = seg.rows[rows[:, None], columns]

    def only(self, label: int, cluster: Swatch) -> Array:
        """Return a label's pixels on the background, dark or light, that they stand out from."""
        is_light = sum(bytes.fromhex(cluster.mean_color[1:])) > 3 * 140
        background = np.uint8(25 if is_light else 245)
        return np.where(self._labels[..., None] == label, self.original, background)


def _best_examples(examples: list[_Example]) -> list[_Example]:
    """Take images one by one, each time the one that adds most to the clusters seen least."""
    chosen: list[_Example] = []
    covered = np.zeros_like(examples[0].shares)
    while examples and len(chosen) < _MOST_IMAGES:
        gains = [np.log(1e-4 + covered + example.shares).sum() for example in examples]
        chosen.append(examples.pop(int(np.argmax(gains))))
        covered += chosen[-1].shares
    return chosen


def _show(ax: Axes, image: Array, title: str, frame_color: str) -> None:
    ax.imshow(image)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(color=frame_color, linewidth=0.5 if frame_color == FAINT else 3)
    literal(ax.set_title(title, fontsize=10))

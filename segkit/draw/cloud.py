"""Points and their centres in two dimensions or one, whatever number they come in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from segkit.draw.style import INK, ink_on, literal
from segkit.support.arrays import Array, Floats

_MOST_POINTS = 5000
_POINTS_PER_RARE_CLUSTER = 10
_MOST_NUMBERED_CENTERS = 16
_MOST_CENTERS = 300
_BINS = 128
# Axes share a scale, so that distances look true, unless that would leave a sliver.
_FLATTEST_TRUE_SCALE = 6


def dot_size(n_points: int) -> float:
    return float(np.clip(500 / n_points**0.6, 5, 36))


def representatives(labels: Array) -> Array:
    """Return the indices of a few thousand points, shuffled, and of some from every cluster."""
    order = np.random.default_rng(0).permutation(len(labels))
    chosen, rest = order[:_MOST_POINTS], order[_MOST_POINTS:]
    seen = np.bincount(labels[chosen], minlength=labels.max() + 1)
    rare = rest[seen[labels[rest]] < _POINTS_PER_RARE_CLUSTER]
    rare = rare[labels[rare].argsort(kind="stable")]
    rank = np.arange(len(rare)) - np.searchsorted(labels[rare], labels[rare])
    return np.concatenate([chosen, rare[rank < _POINTS_PER_RARE_CLUSTER][:_MOST_POINTS]])


@dataclass(frozen=True)
class Cloud:
    """Labelled points, ready to draw.

    Attributes:
        points: (N, D).
        labels: (N,) rows of `colors`.
        colors: RGB in 0..1.
        centers: (K, D), and `center_labels` their rows of `colors`.
        axis_names: One per dimension.
        first_number: The number written on the centre of label 0.
    """

    points: Floats
    labels: Array
    colors: Floats
    centers: Floats
    center_labels: Array
    axis_names: Sequence[str]
    first_number: int = 0

    def on_axes(self, dims: Array) -> Cloud:
        names = [self.axis_names[dim] for dim in dims]
        points, centers = self.points[:, dims], self.centers[:, dims]
        return replace(self, points=points, centers=centers, axis_names=names)

    def on_principal_axes(self, count: int) -> Cloud:
        """Return the cloud along the directions in which it is widest."""
        mean = self.points.mean(axis=0, dtype=np.float64)
        offsets = self.points - mean
        axes = np.linalg.eigh(offsets.T @ offsets).eigenvectors[:, ::-1][:, :count]
        return replace(
            self,
            points=offsets @ axes,
            centers=(self.centers - mean) @ axes,
            axis_names=[f"principal axis {number + 1}" for number in range(count)],
        )

    def scatter(self, ax: Axes, x: int = 0, y: int = 1) -> None:
        shown = representatives(self.labels)
        points, colors = self.points[shown][:, [x, y]], self.colors[self.labels[shown]]
        size = dot_size(len(points))
        if colors.mean(axis=1).max() > 0.75:  # A rim keeps pale points visible on white.
            ax.plot(*points.T, "o", color="#b0b0b0", ms=size**0.5 + 1, mew=0, zorder=1)
        ax.scatter(points[:, 0], points[:, 1], s=size, c=colors, linewidths=0, zorder=2)
        self._mark_centers(ax, self.centers[:, [x, y]])
        literal(ax.set_xlabel(self.axis_names[x]))
        literal(ax.set_ylabel(self.axis_names[y]))
        extents = np.ptp(points, axis=0)
        if extents.max() < _FLATTEST_TRUE_SCALE * extents.min():
            ax.set_aspect("equal", adjustable="datalim")

    def histogram(self, ax: Axes) -> None:
        """Draw the first dimension. A bar takes the colour of the cluster that has most of it."""
        values = self.points[:, 0].astype(np.float64)
        edges = _bin_edges(values)
        bins = np.searchsorted(edges, values, "right") - 1
        shares = np.bincount(bins, minlength=len(edges) - 1) * (100 / len(values))
        pairs, counts = np.unique(bins * len(self.colors) + self.labels, return_counts=True)
        rising_bins, rising_labels = np.divmod(pairs[counts.argsort()], len(self.colors))
        owners = np.zeros(len(shares), np.intp)
        owners[rising_bins] = rising_labels
        ax.bar(edges[:-1], shares, np.diff(edges), align="edge", color=self.colors[owners])
        ax.stairs(shares, edges, color=INK, linewidth=0.7)
        above = np.full(len(self.centers), 1.1 * shares.max())
        if len(above) <= _MOST_NUMBERED_CENTERS:
            ax.vlines(self.centers[:, 0], 0, above, INK, linestyles=":", linewidths=0.8)
        self._mark_centers(ax, np.column_stack([self.centers[:, 0], above]))
        ax.set(ylim=(0, 1.2 * shares.max()), ylabel="share (%)")
        literal(ax.set_xlabel(self.axis_names[0]))

    def _mark_centers(self, ax: Axes, places: Floats) -> None:
        places, labels = places[:_MOST_CENTERS], self.center_labels[:_MOST_CENTERS]
        xs, ys = places.T
        if len(places) > _MOST_NUMBERED_CENTERS:
            size = 50 if len(places) <= 100 else 20
            ax.scatter(xs, ys, s=size * 1.7, c=INK, linewidths=0, zorder=4)
            ax.scatter(xs, ys, s=size, c=self.colors[labels], edgecolors="white", zorder=4)
            return
        ax.scatter(xs, ys, s=290, c="white", linewidths=0, zorder=4)
        for (x, y), label in zip(places[::-1], labels[::-1], strict=True):
            number, color = str(label + self.first_number), self.colors[label]
            disc = {"boxstyle": f"circle,pad={0.3 / len(number)}", "fc": color, "ec": INK}
            text = ax.text(x, y, number, bbox=disc, ha="center", va="center", in_layout=False)
            text.set(color=ink_on(color), size=8, zorder=5)


def _bin_edges(values: Floats) -> Floats:
    """Return equal bins or, for the levels of an 8-bit image, bins of whole levels.

    Equal bins would hold one level here and two there, which looks like a comb.
    """
    levels = np.unique(values)
    if not 32 < len(levels) <= 256 or len(values) < 8 * len(levels):
        margin = 0.01 * (np.ptp(levels) or abs(levels[0]) or 1)
        n_bins = int(np.clip(2 * len(values) ** 0.5, 10, _BINS))
        return np.linspace(levels[0] - margin, levels[-1] + margin, n_bins + 1)
    step = np.median(np.diff(levels))
    # An edge just past each level keeps a bar out of the gap that may follow it.
    reach = np.minimum(np.diff(levels) / 2, step)
    inner = np.concatenate([levels[:-1] + reach, (levels[1:] - reach)[reach == step]])
    return np.unique([levels[0] - step / 2, *inner, levels[-1] + step / 2])

"""Lloyd's method, step by step."""

import numpy as np
from matplotlib.axes import Axes

from segkit import KMeans, distances, plot
from segkit.draw.style import INK, cluster_colors
from segkit.figures import data
from segkit.figures.sketch import arrow, frame, panels
from segkit.support.arrays import Array, Floats

WATERMELON_START = (6, 12, 27)
POOR_START = np.array([[-1.8, 1.2], [0.8, -1.9], [-0.6, 5.6]])


def lloyd_steps(points: Floats, start: Floats) -> list[Floats]:
    """Return the centres at the start and after each step that moves them."""
    steps = [start]
    while True:
        moved = KMeans(len(start), init=steps[-1], max_iter=1).fit(points).cluster_centers_
        if np.allclose(moved, steps[-1]):
            return steps
        steps.append(moved)


def kmeans_iterations() -> bytes:
    points, _ = data.three_groups()
    steps = lloyd_steps(points, POOR_START)
    figure, axes = panels(2, 3, 10.2, 7)
    plot.clusters(points, None, steps[0], ax=axes[0])
    for step in (0, 1):
        assign, move = axes[1 + 2 * step : 3 + 2 * step]
        labels = _assigned(points, steps[step])
        plot.clusters(points, labels, steps[step], ax=assign)
        _draw_borders(assign, steps[step])
        plot.clusters(points, labels, steps[step + 1], ax=move)
        _draw_moves(move, steps[step], steps[step + 1], disc=0.3)
    plot.clusters(points, _assigned(points, steps[-1]), steps[-1], ax=axes[5])
    _draw_borders(axes[5], steps[-1])
    titles = ["Start", "Assign", "Move", "Assign again", "Move again"]
    for ax, title in zip(axes, [*titles, f"Settled after {len(steps) - 1} moves"], strict=True):
        ax.set_title(title)
        frame(ax, (-2.6, 7), (-2.6, 6.6), ticks=False)
    return figure.png()


def watermelon_iterations() -> bytes:
    melons = data.watermelons()
    steps = lloyd_steps(melons, melons[np.subtract(WATERMELON_START, 1)])
    figure, axes = panels(2, 2, 10.2, 8.2)
    names = ("density", "sugar content")
    plot.clusters(melons, axis_names=names, ax=axes[0])
    xs, ys = steps[0].T
    axes[0].scatter(xs, ys, s=70, c=cluster_colors(np.arange(3)), edgecolors=INK, zorder=3)
    for number, melon in enumerate(melons, 1):
        axes[0].annotate(str(number), tuple(melon), (5, 2), textcoords="offset points", size=8)
    axes[0].set_title("The 30 melons; 6, 12 and 27 are the start")
    before, after = (_assigned(melons, centers) for centers in steps[:2])
    stages = (before, steps[0]), (before, steps[1]), (after, steps[1])
    for ax, (labels, centers) in zip(axes[1:], stages, strict=True):
        plot.clusters(melons, labels, centers, axis_names=names, ax=ax)
    _draw_borders(axes[1], steps[0])
    _draw_moves(axes[2], steps[0], steps[1], disc=0.014)
    _draw_borders(axes[3], steps[1])
    axes[1].set_title("Assign: {}, {} and {} melons".format(*np.bincount(before)))
    axes[2].set_title("Move")
    axes[3].set_title(f"Assign again: {np.count_nonzero(before != after)} melons change sides")
    for ax in axes:
        frame(ax, (0.16, 0.86), (0, 0.54))
    return figure.png()


def _assigned(points: Floats, centers: Floats) -> Array:
    return distances.squared_euclidean(points[:, None], centers).argmin(axis=1)


def _draw_borders(ax: Axes, centers: Floats) -> None:
    """Draw the borders of three cells, which meet at the point as far from one as from all."""
    sides = centers[1:] - centers[0]
    corner = centers[0] + np.linalg.solve(2 * sides, np.square(sides).sum(axis=1))
    for turn in range(3):
        first, second, other = np.roll(centers, turn, axis=0)
        along = (second - first)[::-1] * (1, -1)
        away = along * np.sign(along @ (first - other))
        ax.plot(*np.transpose([corner, corner + 100 * away]), "--", color=INK, lw=1)


def _draw_moves(ax: Axes, before: Floats, after: Floats, disc: float) -> None:
    """Draw arrows that stop at the rim of each centre, whose radius is `disc`."""
    ax.plot(*before.T, "o", color=INK, ms=6, mfc="white", zorder=4.6)
    for start, end in zip(before, after, strict=True):
        length = np.hypot(*(end - start))
        if length > 2 * disc:
            arrow(ax, start, end - disc * (end - start) / length)

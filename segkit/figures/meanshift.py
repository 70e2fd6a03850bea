"""The two figures of the mean-shift article."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from segkit import MeanShift, distances, plot
from segkit.draw.style import FAINT, INK
from segkit.figures import data
from segkit.figures.sketch import BLUE, RED, arrow, frame, panels
from segkit.support.arrays import Floats

RADIUS = 1.9
BANDWIDTH = 2.0


def one_climb() -> tuple[Floats, Floats]:
    """Return points, and the path of one of them under a flat window."""
    points = data.one_hill()
    start = points[distances.euclidean(points, (-3.2, -2.0)).argmin()]
    return points, MeanShift(RADIUS, kernel="flat").fit(points).paths([start])[0]


def meanshift_steps() -> bytes:
    points, path = one_climb()
    figure, axes = panels(2, 2, 8.4, 7.6)
    last = len(path) - 1
    for ax, step in zip(axes, (0, 1, 2, last), strict=True):
        here = path[step]
        inside = points[distances.euclidean(points, here) <= RADIUS]
        ax.add_patch(Circle(tuple(here), RADIUS, facecolor=(*BLUE, 0.08), edgecolor=BLUE))
        spokes = [np.array([here, neighbor]) for neighbor in inside]
        ax.add_collection(LineCollection(spokes, colors=BLUE, linewidths=0.6, alpha=0.55))
        ax.plot(*points.T, "o", color=FAINT, ms=3.5, mew=0)
        ax.plot(*inside.T, "o", color=BLUE, ms=4.5, mew=0)
        ax.plot(*path[: step + 1].T, "o-", color=INK, ms=3.5, lw=1.2)
        ax.plot(*here, "o", color=INK, ms=9, mec="white", zorder=4)
        if step < last:
            arrow(ax, here, path[step + 1], RED)
        name = f"Step {step + 1}" if step < last else "At the mode"
        shift = distances.euclidean(inside.mean(axis=0), here)
        ax.set_title(f"{name}: {len(inside)} points, shift {shift:.2f}")
        frame(ax, (-5.4, 3.0), (-4.2, 2.8), ticks=False)
    return figure.png()


def meanshift_clusters() -> bytes:
    points, _ = data.two_groups()
    model = MeanShift(BANDWIDTH).fit(points)
    figure, (before, after) = panels(1, 2, 10.4, 4)
    plot.clusters(points, ax=before)
    plot.paths(model.paths(points), model.labels_, ax=after)
    before.set_title(f"{len(points)} points")
    after.set_title(f"Their paths end at {len(model.cluster_centers_)} modes")
    for ax in (before, after):
        frame(ax, (-9, 11), (-3.5, 10.5), ticks=False)
    return figure.png()

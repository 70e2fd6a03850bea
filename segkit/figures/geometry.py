"""Euclidean and Mahalanobis distance, and the power of a matrix."""

import numpy as np

from segkit import Whitener, distances, matrix_power, plot
from segkit.draw.style import FAINT, INK
from segkit.figures import data
from segkit.figures.sketch import BLUE, ORANGE, RED, arrow, frame, panels
from segkit.support.arrays import Floats

MATRIX = np.array([[0, 1, 1, -1], [1, 0, -1, 1], [1, -1, 0, 1], [-1, 1, 1, 0]])
_ON_WHITE = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "none", "alpha": 0.9}


def euclidean_distance() -> bytes:
    p, q = np.array([1, 1]), np.array([5, 4])
    across, up = q - p
    figure, (ax,) = panels(1, 1, 6.2, 4.8)
    ax.plot([p[0], q[0], q[0]], [p[1], p[1], q[1]], "--", color=FAINT)
    ax.plot(q[0] - np.array([0.25, 0.25, 0]), p[1] + np.array([0, 0.25, 0.25]), color=FAINT, lw=1)
    ax.plot(*np.transpose([p, q]), "o-", color=BLUE, lw=2.2, ms=8, mfc=INK, mec=INK)
    ax.text(p[0], p[1] - 0.2, f"$p = ({p[0]}, {p[1]})$", size=12, ha="center", va="top")
    ax.text(q[0], q[1] + 0.2, f"$q = ({q[0]}, {q[1]})$", size=12, ha="center")
    ax.text(3.3, p[1] - 0.2, f"$q_x - p_x = {across}$", size=12, ha="center", va="top")
    ax.text(q[0] + 0.15, 2.5, f"$q_y - p_y = {up}$", size=12, va="center")
    formula = rf"$d = \sqrt{{{across}^2 + {up}^2}} = {distances.euclidean(p, q):g}$"
    slope = np.degrees(np.arctan2(up, across))
    ax.text(2.8, 2.8, formula, color=BLUE, size=14, rotation=slope, ha="center", va="center")
    ax.set(xlabel="x", ylabel="y")
    frame(ax, (0, 6.9), (0, 5))
    return figure.png()


def principal_axes() -> bytes:
    points = data.correlated_cloud()
    whitener = Whitener().fit(points)
    mean, covariance = whitener.mean_, whitener.covariance_
    variances, directions = np.linalg.eigh(covariance)
    figure, (ax,) = panels(1, 1, 7.6, 5.6)
    ax.plot(*points.T, "o", color=FAINT, ms=3, mew=0)
    plot.ellipses(mean, covariance, (1, 2, 3), ax=ax)
    # Either sign is an eigenvector; take the one that points up.
    short, long = (directions * np.sign(directions[1]) * np.sqrt(variances)).T
    for distance in (1, 2, 3):
        x, y = mean - distance * long
        ax.text(x, y, str(distance), color=BLUE, ha="center", va="center", bbox=_ON_WHITE, size=12)
    for axis, side in ((long, "left"), (short, "right")):
        arrow(ax, mean, mean + axis, RED)
        probe = mean + 3.5 * axis / distances.euclidean(axis, (0, 0))
        ax.plot(*np.transpose([mean, probe]), ":", color=INK, lw=1)
        ax.plot(*probe, "o", color=ORANGE, ms=10, mec=INK, zorder=5)
        caption = (
            f"Euclidean {distances.euclidean(probe, mean):.1f}\n"
            f"Mahalanobis {distances.mahalanobis(probe, mean, covariance):.1f}"
        )
        offset = (10 if side == "left" else -10, 0)
        note = ax.annotate(caption, tuple(probe), offset, textcoords="offset points")
        note.set(ha=side, va="center", bbox=_ON_WHITE, zorder=5)
    ax.set(xlabel="x", ylabel="y", title="Principal axes, and Mahalanobis distances of 1, 2 and 3")
    frame(ax, (-7, 7), (-4.8, 4.8))
    return figure.png()


def squared_through_eigenvectors() -> tuple[Floats, Floats]:
    """Return the article's matrix squared by `matrix_power`, and the error of that."""
    square = matrix_power(MATRIX, 2)
    return square, square - MATRIX @ MATRIX


def matrix_power_error() -> bytes:
    square, error = squared_through_eigenvectors()
    figure, axes = panels(1, 3, 10.2, 3.7)
    titles = "$A$", r"$V \Lambda^2 V^T$", r"$V \Lambda^2 V^T - AA$, in units of $10^{-15}$"
    tables = zip(axes, (MATRIX, square, error * 1e15), (".0f", ".0f", ".2f"), titles, strict=True)
    for ax, matrix, digits, title in tables:
        limit = 2 * np.abs(matrix).max() or 1
        ax.pcolormesh(matrix, cmap="RdBu_r", vmin=-limit, vmax=limit, edgecolors="white", lw=2)
        for (row, column), value in np.ndenumerate(matrix):
            number = format(value, "z" + digits).replace("-", "\N{MINUS SIGN}")
            ax.text(column + 0.5, row + 0.5, number, size=12, ha="center", va="center")
        ax.set_title(title, size=13)
        frame(ax, (0, 4), (4, 0))
        ax.set_axis_off()
    return figure.png()

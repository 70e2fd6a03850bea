"""Plots of (N, D) points: clusters, mean-shift paths, covariance ellipses and the elbow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from segkit.cluster.distances import matrix_power
from segkit.draw.cloud import Cloud, dot_size, representatives
from segkit.draw.style import INK, cluster_colors, figure_of, new_figure, styled
from segkit.errors import SegkitError
from segkit.support import checks
from segkit.support.arrays import Array

if TYPE_CHECKING:
    from segkit.cluster.elbow import Elbow

_MOST_PATHS = 1000


def clusters(
    points: ArrayLike,
    labels: ArrayLike | None = None,
    centers: ArrayLike | None = None,
    *,
    axis_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot (N, D) points in the colours of their clusters, with numbered centres.

    One dimension gives a histogram, and more than two are seen along their two principal axes. Of
    many points a few thousand are drawn, with some from every cluster.

    Example:
        >>> points = np.random.default_rng(0).random((200, 2))
        >>> kmeans = segkit.KMeans(3).fit(points)
        >>> figure = segkit.plot.clusters(points, kmeans.labels_, kmeans.cluster_centers_)
    """
    rows = checks.points(points)
    n_dims = rows.shape[1]
    marks = rows[:0] if centers is None else checks.points(centers, n_dims, "centers")
    if axis_names is not None and len(axis_names) != n_dims:
        raise SegkitError(f"axis_names must have {n_dims} names, not {len(axis_names)}")
    # Row 0 of the colours is the grey of points that are in no cluster.
    numbers = _cluster_numbers(labels, len(rows)) + 1
    colors = cluster_colors(np.arange(-1, max(numbers.max(), len(marks))))
    names = ("x", "y") if axis_names is None else axis_names
    cloud = Cloud(rows, numbers, colors, marks, np.arange(len(marks)) + 1, names, first_number=-1)
    ax = styled(ax)
    if n_dims == 1:
        cloud.histogram(ax)
    else:
        (cloud if n_dims == 2 else cloud.on_principal_axes(2)).scatter(ax)
    return figure_of(ax)


def paths(
    paths: Sequence[ArrayLike], labels: ArrayLike | None = None, *, ax: Axes | None = None
) -> Figure:
    """Plot the climbs that `MeanShift.paths` gives, in their first two dimensions.

    In one dimension, steps go up the page. Of many paths a thousand are drawn.

    Example:
        >>> points = np.random.default_rng(0).random((200, 2))
        >>> figure = segkit.plot.paths(segkit.MeanShift(0.1).fit(points).paths(points))
    """
    if len(paths) == 0:
        raise SegkitError("there are no paths to plot")
    numbers = _cluster_numbers(labels, len(paths))
    shown = representatives(numbers + 1)[-_MOST_PATHS:]
    lines = [checks.points(paths[index], name="each path")[:, :2] for index in shown]
    ax = styled(ax)
    if lines[0].shape[1] == 1:
        lines = [np.column_stack([line, np.arange(len(line))]) for line in lines]
        ax.set(xlabel="x", ylabel="step")
    else:
        ax.set(xlabel=ax.get_xlabel() or "x", ylabel=ax.get_ylabel() or "y")
        ax.set_aspect("equal", adjustable="datalim")
    colors = cluster_colors(numbers[shown])
    width, alpha = (1.8, 1.0) if len(lines) <= 20 else (0.8, 0.5)
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=width, alpha=alpha, zorder=2))
    xs, ys = np.transpose([line[0] for line in lines])
    ax.scatter(xs, ys, s=dot_size(len(lines)), c=colors, linewidths=0, zorder=2)
    ends = np.transpose([line[-1] for line in lines])
    ax.plot(*ends, "o", color=INK, ms=9, mec="white", mew=1, zorder=3)
    return figure_of(ax)


def ellipses(
    means: ArrayLike,
    covariances: ArrayLike,
    distances: Sequence[float] = (1, 2),
    *,
    ax: Axes | None = None,
) -> Figure:
    """Plot, for each cluster, the lines at these Mahalanobis distances from its mean.

    Takes (K, D) means with (K, D, D) covariances, or one of each, and shows two dimensions.

    Example:
        >>> figure = segkit.plot.ellipses([0, 0], [[4, 1], [1, 1]])
    """
    centers = checks.points(np.atleast_2d(means), name="means")
    n_clusters, n_dims = centers.shape
    matrices = checks.numbers("covariances", covariances)
    matrices = matrices[None] if matrices.ndim == 2 else matrices
    if n_dims < 2 or matrices.shape != (n_clusters, n_dims, n_dims):
        raise SegkitError(
            "ellipses need (K, D) means and (K, D, D) covariances with D of at least 2, "
            f"not {centers.shape} and {matrices.shape}"
        )
    angles = np.linspace(0, 2 * np.pi, 129)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    ax = styled(ax)
    colors = 0.7 * cluster_colors(np.arange(n_clusters))
    for center, matrix, color in zip(centers, matrices, colors, strict=True):
        outline = circle @ matrix_power(matrix[:2, :2], 0.5)
        for distance in distances:
            radius = checks.positive("each distance", distance)
            ax.plot(*(center[:2] + radius * outline).T, color=color, linewidth=1.1, zorder=3)
    return figure_of(ax)


def elbow(result: Elbow, *, ax: Axes | None = None) -> Figure:
    """Plot inertia and distortion against k, with the elbow ringed. Given `ax`, inertia alone.

    Example:
        >>> points = np.random.default_rng(0).random((200, 2))
        >>> figure = segkit.plot.elbow(segkit.elbow(points))
    """
    if ax is None:
        figure = new_figure(9.5, 4)
        figure.suptitle(result.verdict)
        ax, beside = figure.subplots(1, 2)
        _curve(beside, result, result.distortion, "distortion: sum of the clusters' variances")
    else:
        ax.set_title(result.verdict)
    _curve(ax, result, result.inertia, "inertia: sum of squared distances")
    return figure_of(ax)


def _curve(ax: Axes, result: Elbow, costs: Array, name: str) -> None:
    line, ring = cluster_colors(np.array([0, 3]))
    styled(ax).plot(result.ks, costs, "o-", color=line, ms=5, clip_on=False)
    if result.k is not None:
        cost = costs[result.ks.index(result.k)]
        ax.plot(result.k, cost, "o", color=ring, ms=15, mfc="none", mew=2, clip_on=False)
    ax.set(xlabel="number of clusters, k", ylabel=name, ylim=(0, 1.05 * costs.max() or 1))
    ax.xaxis.set_major_locator(MaxNLocator(13, integer=True, min_n_ticks=1))
    ax.grid(axis="y", color="#e8e8e8")


def _cluster_numbers(labels: ArrayLike | None, count: int) -> Array:
    """Return labels that count from 0, with -1 for none. Names and large ids are numbered."""
    if labels is None:
        return np.full(count, -1)
    given = np.asarray(labels)
    if given.shape != (count,):
        raise SegkitError(f"labels must have shape ({count},), not {given.shape}")
    if given.dtype.kind in "ui" and given.max() < 1 << 16:
        return np.maximum(given.astype(np.intp), -1)
    return np.unique(given, return_inverse=True)[1]

"""Plots of a Segmentation. None reads more than a sample of the pixels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch

from segkit.cluster.importance import spread_positions
from segkit.draw import sizes
from segkit.draw.cloud import Cloud
from segkit.draw.style import FAINT, figure_of, ink_on, literal, new_figure, styled
from segkit.draw.thumbnail import Thumbnails, label_colors, thumbnails
from segkit.features.pixels import PixelFeatures
from segkit.features.space import FeatureSpace
from segkit.labels.record import Kind, LabelledImage
from segkit.support.arrays import Array, Floats
from segkit.support.text import counted

_WIDTH = sizes.WIDTH
_SAMPLE_VALUES = 300_000
_VIEWS_OF_THREE = ((1, 2), (1, 0), (2, 0))  # Lightness goes up the page.
_BAR_STEPS = 2200
_MOST_NAMES = 24
_LONGEST_NAME = 22


def summary(
    seg: LabelledImage, colors: str | None = None, *, pieces: LabelledImage | None = None
) -> Figure:
    """Plot the original, the result, and what explains it.

    Objects get their `sizes`. Clusters and classes get their `palette` and their `pixels` in
    feature space, and the sizes of their `pieces` if those are given. Regions get all three.

    Example:
        >>> figure = segkit.plot.summary(segkit.segment("images/cat.jpg", segkit.KMeans(4)))
    """
    small, measured = thumbnails(seg, colors), pieces or seg
    rows: list[tuple[float, Callable[[SubFigure], None]]] = [
        (_image_height(small), lambda row: _side_by_side(row.subplots(1, 2), seg, small))
    ]
    if seg.kind is not Kind.OBJECT:
        cloud = _cloud(seg, small.colors / 255)
        rows += [
            (0.85 + _legend_height(seg), lambda row: _bar(row.subplots(), seg, small.colors / 255)),
            (3.4, lambda row: _views(row.subplots(1, _n_views(cloud), squeeze=False)[0], cloud)),
        ]
    if measured.kind.has_shape:
        rows.append((sizes.HEIGHT, lambda row: sizes.draw_sizes(row, measured)))
    heights = [height for height, _ in rows]
    figure = new_figure(_WIDTH, sum(heights))
    grid = figure.add_gridspec(len(rows), 1, height_ratios=heights)
    for index, (_, draw) in enumerate(rows):
        draw(figure.add_subfigure(grid[index]))
    return figure


def comparison(seg: LabelledImage, colors: str | None = None) -> Figure:
    """Plot the original beside the result.

    Example:
        >>> figure = segkit.plot.comparison(segkit.segment("images/cat.jpg", segkit.KMeans(4)))
    """
    small = thumbnails(seg, colors)
    figure = new_figure(_WIDTH, _image_height(small))
    _side_by_side(figure.subplots(1, 2), seg, small)
    return figure


def palette(seg: LabelledImage, colors: str | None = None, *, ax: Axes | None = None) -> Figure:
    """Plot a bar in which each label's colour is as wide as its share of the valid pixels.

    Example:
        >>> figure = segkit.plot.palette(segkit.segment("images/cat.jpg", segkit.KMeans(4)))
    """
    ax = styled(ax, (_WIDTH, 0.9 + _legend_height(seg)))
    _bar(ax, seg, label_colors(seg, colors) / 255)
    return figure_of(ax)


def pixels(seg: LabelledImage, colors: str | None = None, *, ax: Axes | None = None) -> Figure:
    """Plot pixels in feature space, in the colours of their labels, with the centres.

    Three dimensions are seen from three sides or, given `ax`, along their two principal axes.

    Example:
        >>> figure = segkit.plot.pixels(segkit.segment("images/cat.jpg", segkit.KMeans(4)))
    """
    cloud = _cloud(seg, label_colors(seg, colors) / 255)
    if ax is not None:
        _views([ax], cloud.on_principal_axes(2) if _n_views(cloud) > 1 else cloud)
        return figure_of(ax)
    figure = new_figure(_WIDTH if _n_views(cloud) > 1 else 6, 3.8)
    _views(figure.subplots(1, _n_views(cloud), squeeze=False)[0], cloud)
    return figure


def _image_height(small: Thumbnails) -> float:
    height, width = small.result.shape[:2]
    return min(_WIDTH / 2 * height / width, 5) + 0.45


def _side_by_side(axes: Array, seg: LabelledImage, small: Thumbnails) -> None:
    titles = f"Original, {seg.image.width} x {seg.image.height}", counted(seg.n_labels, seg.kind)
    for ax, shown, title in zip(axes, (small.original, small.result), titles, strict=True):
        ax.imshow(shown)
        ax.set(title=title, xticks=[], yticks=[])
        ax.spines[:].set(color=FAINT, linewidth=0.5)


def _legend_height(seg: LabelledImage) -> float:
    return 0 if seg.names is None else 0.15 + 0.22 * -(-min(seg.n_labels, _MOST_NAMES) // 4)


def _bar(ax: Axes, seg: LabelledImage, colors: Floats) -> None:
    shares = seg.tally.areas[1:] / max(seg.tally.areas[1:].sum(), 1)
    ends = np.cumsum(shares)
    # As an image, the bar costs the same for any number of labels.
    owners = np.searchsorted(ends[:-1], (np.arange(_BAR_STEPS) + 0.5) / _BAR_STEPS) + 1
    ax.imshow(colors[owners][None], extent=(0, 1, 0, 1), aspect="auto", interpolation="nearest")
    ax.vlines(ends[shares > 0.004], 0, 1, "white", linewidths=1)
    for index in np.flatnonzero(shares > 0.035):
        middle, ink = ends[index] - shares[index] / 2, ink_on(colors[index + 1])
        caption = f"{index + 1}\n{shares[index]:.0%}"
        ax.text(middle, 0.5, caption, color=ink, size=9, ha="center", va="center")
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=FAINT, linewidth=0.5)
    if seg.names is not None:
        _legend(ax, seg.names[1:], shares, colors[1:])


def _legend(ax: Axes, names: tuple[str, ...], shares: Floats, colors: Floats) -> None:
    swatches = []
    for index in np.sort(np.argsort(-shares, kind="stable")[:_MOST_NAMES]):
        name = "".join(letter if letter.isprintable() else " " for letter in names[index])
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        caption = f"{index + 1}  {name}: {shares[index]:.1%}"
        swatches.append(Patch(facecolor=colors[index], edgecolor=FAINT, label=caption))
    legend = ax.legend(
        handles=swatches,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=4,
        frameon=False,
        fontsize=9,
    )
    for text in legend.get_texts():
        literal(text)


def _cloud(seg: LabelledImage, colors: Floats) -> Cloud:
    """Return a sample of the pixels. Regions are shown in the image's default colour space."""
    image, space = seg.image.require_pixels(), seg.feature_space or FeatureSpace.of(seg.image)
    count = min(image.n_valid, max(_SAMPLE_VALUES // space.n_dims, 5000))
    where = spread_positions(image.n_valid, count, np.random.default_rng(0))
    if image.valid is not None:
        where = np.flatnonzero(image.valid)[where]
    points = PixelFeatures.of(image.cleaned, space).at(where).T
    labels = np.asarray(seg.rows).reshape(-1)[where]

    centers, center_labels = seg.centers, np.arange(seg.n_labels) + 1
    if centers is None or len(centers) != seg.n_labels:
        center_labels, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        centers = np.transpose([np.bincount(places, plane) / sizes for plane in points.T])
    names = list(space.axes)
    if space.whitening is not None:
        is_square = space.n_dims == len(names)
        names = [f"whitened {names[i] if is_square else i + 1}" for i in range(space.n_dims)]
    cloud = Cloud(points, labels, colors, centers, center_labels, names)
    return _in_three_dimensions_at_most(cloud, space)


def _in_three_dimensions_at_most(cloud: Cloud, space: FeatureSpace) -> Cloud:
    varies = np.ptp(cloud.points, axis=0) > 0
    cloud = cloud.on_axes(np.flatnonzero(varies) if varies.any() else np.arange(1))
    if len(cloud.axis_names) <= 3:
        return cloud
    if space.whitening is not None:  # Every direction is as wide as the next.
        return cloud.on_axes(np.sort(np.argsort(cloud.centers.var(axis=0))[-3:]))
    return (
        cloud.on_axes(np.arange(3))
        if space.n_channels == 3 and not space.texture
        else cloud.on_principal_axes(3)
    )


def _n_views(cloud: Cloud) -> int:
    return 1 if len(cloud.axis_names) <= 2 else len(_VIEWS_OF_THREE)


def _views(axes: Array | list[Axes], cloud: Cloud) -> None:
    if len(cloud.axis_names) == 1:
        cloud.histogram(styled(axes[0]))
        return
    for ax, view in zip(axes, _VIEWS_OF_THREE if len(axes) > 1 else [(0, 1)], strict=True):
        cloud.scatter(styled(ax), *view)

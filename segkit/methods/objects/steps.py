"""The steps from an image to its merge tree."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from segkit.filters.search import SearchWindow
from segkit.image import Image
from segkit.labels.pieces import Pieces
from segkit.labels.tally import Tally
from segkit.labels.tree import MergeTree
from segkit.methods.objects import pyramid
from segkit.methods.objects.graphic import Graphic
from segkit.methods.objects.guide import Guide
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.network import Network
from segkit.methods.objects.scene import Scene, least_share
from segkit.methods.objects.shapes import mark_shapes
from segkit.methods.objects.weights import Weights
from segkit.support.arrays import Floats, Labels, Mask

DEFAULT_WINDOW = SearchWindow(radius=3, color_radius=7.0, max_iter=2)
_LARGEST_RADIUS = 40
_HEIGHT_PER_DETAIL = 0.7


class Settings(NamedTuple):
    """The parameters of `SpatialMeanShift`."""

    spatial_radius: float | None
    color_radius: float | None
    detail: float
    merge: bool


def build_tree(image: Image, method: Settings, min_size: int, weights: Weights) -> MergeTree:
    """Merge at the working size, then carry the regions and their order to the full size."""
    guide = Guide.of(image)
    levels = pyramid.reduce(guide.pixels, image.valid)
    working = levels[-1]
    reduction = math.sqrt(image.n_pixels / working.pixels[..., 0].size)
    window = _window(method, reduction, guide.gain)
    scene = Scene.of(working, guide.channels, window, Network(weights.layers))
    drawing = Graphic.of(scene)
    merges = Merges.by_consensus(scene, drawing, weights.models)

    labels = _full_size(drawing.without_seams(scene), levels)
    shape_heights = mark_shapes(labels, merges.groups_below(0), guide.pixels)
    pieces = Pieces.of(image, labels)
    del labels, levels, guide
    contacts = _distinct(pieces.contacts(np.ones(len(pieces), bool)), len(pieces))
    heights = _heights(pieces.values[contacts], merges, shape_heights)
    is_stray = _strays(pieces, least_share(window) * image.n_pixels)
    level = -_HEIGHT_PER_DETAIL * method.detail if method.merge else -np.inf
    return MergeTree.spanning(pieces, contacts, heights, is_stray, min_size, level, image.channels)


def _window(method: Settings, reduction: float, gain: float) -> SearchWindow:
    """Return the window for the working image, which is smaller and may be less faint."""
    radius, color_radius = DEFAULT_WINDOW.radius, DEFAULT_WINDOW.color_radius
    if method.spatial_radius is not None:
        radius = min(max(round(method.spatial_radius / reduction), 1), _LARGEST_RADIUS)
    if method.color_radius is not None:
        color_radius = min(max(method.color_radius * gain, 0.01), 1000.0)
    # A wider window has farther to go.
    return SearchWindow(
        radius, float(color_radius), min(max(radius - 1, DEFAULT_WINDOW.max_iter), 5)
    )


def _full_size(labels: Labels, levels: list[pyramid.Level]) -> Labels:
    working = levels[-1]
    if len(levels) == 1:
        return labels
    means = Tally.of(Image(working.pixels, "bands"), labels, int(labels.max())).means
    colors = np.ascontiguousarray(np.broadcast_to(means, (len(means), 3)), np.float32)
    if working.valid is not None:
        labels = labels.take(pyramid.nearest_valid(working.valid))
    return pyramid.restore(labels, colors, levels)


def _distinct(pairs: Labels, n_nodes: int) -> Labels:
    keys = np.sort(pairs[:, 0].astype(np.int64) * n_nodes + pairs[:, 1])
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n_nodes)).astype(np.int32)


def _heights(pairs: Labels, merges: Merges, shape_heights: Floats) -> Floats:
    """Return the height at which each pair of labels joins; a shape has a height of its own."""
    is_shape = pairs >= merges.n_regions
    own = np.concatenate([np.full(merges.n_regions, -np.inf), shape_heights])[pairs]
    met = merges.meeting_heights(np.where(is_shape, 0, pairs))
    return np.where(is_shape.any(axis=1), own.max(axis=1, initial=-np.inf), met)


def _strays(pieces: Pieces, least_area: float) -> Mask:
    """Return the small pieces that enlarging, or a mask, has cut off from a larger one."""
    largest: Floats = np.zeros(pieces.values.max() + 1)
    np.maximum.at(largest, pieces.values, pieces.areas)
    return (pieces.areas < largest[pieces.values]) & (pieces.areas < least_area)

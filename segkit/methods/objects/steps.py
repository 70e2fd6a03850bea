"""The steps from an image in memory to its merge tree."""

from __future__ import annotations

from functools import partial

import numpy as np

from segkit.image import Image
from segkit.labels.pieces import Pieces
from segkit.labels.tree import MergeTree
from segkit.methods._composites import Composites
from segkit.methods.objects import pyramid
from segkit.methods.objects.finder import Finder, Settings
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scale import Scale
from segkit.methods.objects.seams import merged_in_tiles
from segkit.methods.objects.survey import Survey, choose_scale, read_from
from segkit.support.arrays import Floats, Labels, Mask

_SPARE_LEAVES = 2  # A finer scale aims at this many leaves for each region that is wanted.
_FINEST_GRAIN = 1e-3


def build_tree(
    image: Image, settings: Settings, min_size: int, n_regions: int
) -> tuple[MergeTree, Scale]:
    """Choose a scale, merge there, then carry the regions and their order to the full size.

    The scale is made finer until the tree has `n_regions` leaves, if the image can give so many.
    """
    composites = Composites.fit(image, Composites.sample(image.cleaned))
    whole = Level(composites.render(image.cleaned), image.valid)
    finder, leaves, merges = _at_own_scale(whole, composites, settings)
    while True:
        tree = _tree(image, leaves, merges, finder, min_size)
        n_leaves, scale = len(tree.leaves) - 1, finder.scale
        if n_leaves >= min(n_regions, image.n_valid // min_size) or scale.grain < _FINEST_GRAIN:
            return tree, scale
        finder = finder._replace(scale=scale.finer(_SPARE_LEAVES * n_regions / n_leaves))
        leaves, merges = full_size_leaves(whole, finder, finder.scale.reduction)


def full_size_leaves(image: Level, finder: Finder, reduction: float) -> tuple[Labels, Merges]:
    """Return the leaves that an image has when it is reduced, at its own size, and their merges."""
    levels = pyramid.reduce(image, reduction)
    leaves, merges = merged_in_tiles(levels[-1], finder)
    return pyramid.restore(leaves, levels), merges


def _at_own_scale(
    whole: Level, composites: Composites, settings: Settings
) -> tuple[Finder, Labels, Merges]:
    shape = whole.pixels.shape
    if settings.diameter is not None:
        scale = Scale.of_crowd(settings.diameter, shape)
    else:
        finder = Finder(composites, Scale.overview(shape), settings)
        levels = pyramid.reduce(whole, finder.scale.reduction)
        cues = finder.cues(levels[-1])
        survey = Survey.of(cues, levels[-1])
        scale = choose_scale(survey, shape, composites, partial(read_from, whole))
        if not scale.is_crowd:
            leaves, merges = finder.merged(levels[-1], cues)
            return finder, pyramid.restore(leaves, levels), merges
    finder = Finder(composites, scale, settings)
    return finder, *full_size_leaves(whole, finder, scale.reduction)


def _tree(image: Image, leaves: Labels, merges: Merges, finder: Finder, min_size: int) -> MergeTree:
    pieces = Pieces.of(image, leaves)
    contacts = _distinct(pieces.contacts(np.ones(len(pieces), bool)), len(pieces))
    heights = merges.meeting_heights(pieces.values[contacts])
    # A strip can be narrower than a working pixel.
    least_area = finder.least_area * min(min(leaves.shape) / finder.scale.reduction, 1)
    is_stray, level = _strays(pieces, least_area), finder.settings.level
    return MergeTree.spanning(pieces, contacts, heights, is_stray, min_size, level, image.channels)


def _distinct(pairs: Labels, n_nodes: int) -> Labels:
    keys = np.sort(pairs[:, 0].astype(np.int64) * n_nodes + pairs[:, 1])
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n_nodes)).astype(np.int32)


def _strays(pieces: Pieces, least_area: float) -> Mask:
    """Return the small pieces that enlarging, a seam or a mask has cut off or worn down."""
    largest: Floats = np.zeros(pieces.values.max() + 1)
    np.maximum.at(largest, pieces.values, pieces.areas)
    is_cut_off = (pieces.areas < largest[pieces.values]) & (pieces.areas < least_area)
    return is_cut_off | (pieces.areas < least_area / 3)

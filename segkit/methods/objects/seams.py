"""Overlapping tiles, and which of their regions are one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from segkit.image.tiles import Window, windows
from segkit.labels.runs import Runs
from segkit.methods.objects.finder import Finder
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.pyramid import Level
from segkit.support.arrays import Array, Labels, Mask
from segkit.support.parallel import map_items

SIDE, MARGIN = 640, 48
"""How much of a tile is its own, and how far it sees beyond, in the network's pixels."""

Rim = dict[tuple[int, int, int], tuple[Runs, Window]]
"""A tile's labels in a strip along each seam, and the pixels beside the seam within that strip.
The key is the axis that the seam cuts, where it cuts it, and where the seam starts."""


class Strip(NamedTuple):
    """The labels that two tiles give to the pixels around their seam."""

    first: Labels
    second: Labels
    seam: Window

    def same_regions(self) -> Labels:
        """Return the (N, 2) labels that are one region.

        A region that reaches the seam is one with the other tile's region that holds most of it.
        Touching would not do: two tiles seldom put a border on the very same pixels.
        """
        pairs, shared = _overlaps(self.first, self.second)
        on_seam, _ = _overlaps(self.first[self.seam], self.second[self.seam])
        return pairs[_is_most(pairs, shared).any(axis=0) & _are_among(pairs, on_seam)]


def rim_of(labels: Labels, window: Window, own: Window, margin: int) -> Rim:
    """Return the rim of the labels of `window`, which is `own` and a margin."""
    rim, core, reach = {}, own.within(window), max(margin // 2, 1)
    for axis, side in enumerate(core):
        for at in {side.start, side.stop} - {0, labels.shape[axis]}:
            strip, seam = list(Window.whole(labels.shape)), list(core)
            strip[axis] = slice(max(at - reach, 0), min(at + reach, labels.shape[axis]))
            seam[axis] = slice(at - 1, at + 1)
            key = (axis, window[axis].start + at, own[1 - axis].start)
            runs = Runs.of(np.ascontiguousarray(labels[*strip]))
            rim[key] = runs, Window(*seam).within(Window(*strip))
    return rim


def strips(rims: Sequence[Rim], offsets: Array) -> Iterator[Strip]:
    """Yield a strip for each seam, with each tile's labels raised by its offset."""
    waiting: dict[tuple[int, int, int], Labels] = {}
    for rim, offset in zip(rims, offsets, strict=False):
        for key, (runs, seam) in rim.items():
            labels = _raised(runs.paint(), offset)
            if key in waiting:
                yield Strip(waiting.pop(key), labels, seam)
            else:
                waiting[key] = labels


def merged_in_tiles(image: Level, finder: Finder) -> tuple[Labels, Merges]:
    """Return an image's leaves and their merges. No seam shows at the level that is asked for."""
    shape, zoom, level = image.pixels.shape[:2], finder.scale.zoom, finder.settings.level
    down, across = (math.ceil(side / max(round(side * zoom / SIDE), 1)) for side in shape)
    if (down, across) == shape:
        return finder.merged(image)
    margin, labels = math.ceil(MARGIN / zoom), np.zeros(shape, np.int32)

    def segmented(own: Window) -> tuple[Merges, Rim]:
        window = own.grown(margin, shape)
        leaves, merges = finder.merged(image.cropped(window))
        labels[own] = leaves[own.within(window)]
        return merges, rim_of(leaves, window, own, margin)

    shown = [own for own in windows(shape, (down, across)) if not image.cropped(own).is_hidden]
    trees, rims = zip(*map_items(segmented, shown), strict=True)
    offsets = np.cumsum([0, *(tree.n_regions for tree in trees)], dtype=np.int32)
    for own, offset in zip(shown, offsets, strict=False):
        labels[own] = _raised(labels[own], offset)
    links = [tree.pairs + offset for tree, offset in zip(trees, offsets, strict=False)]
    heights = [tree.heights for tree in trees]
    apart = Merges.by_links(np.concatenate(links), np.concatenate(heights), int(offsets[-1]))
    groups = apart.groups_below(level)
    for strip in strips(rims, offsets):
        # Only leaves of one region are linked, so that no link can join two at this level.
        regions = Strip(groups[strip.first], groups[strip.second], strip.seam).same_regions()
        pairs, shared = _overlaps(strip.first, strip.second)
        is_linked = _are_among(groups[pairs], regions)
        is_one_leaf = np.logical_and(*_is_most(pairs, shared))
        links.append(pairs[is_linked])
        heights.append(np.where(is_one_leaf[is_linked], -np.inf, np.nextafter(level, -np.inf)))
    return labels, Merges.by_links(np.concatenate(links), np.concatenate(heights), apart.n_regions)


def _raised(labels: Labels, offset: int) -> Labels:
    return np.where(labels > 0, labels + offset, 0)


def _overlaps(first: Labels, second: Labels) -> tuple[Labels, Array]:
    """Return the pairs of labels above 0 that share pixels, and how many."""
    is_shown = (first > 0) & (second > 0)
    pairs = np.column_stack([first[is_shown], second[is_shown]])
    keys, counts = np.unique(_keys(pairs), return_counts=True)
    return keys.view(np.int32).reshape(-1, 2), counts


def _is_most(pairs: Labels, shared: Array) -> Mask:
    """Return for each side whether the pair has more than half of that label's pixels."""
    sides = (np.unique(side, return_inverse=True)[1] for side in pairs.T)
    return np.array([2 * shared > np.bincount(side, shared)[side] for side in sides])


def _are_among(pairs: Labels, others: Labels) -> Mask:
    return np.isin(_keys(pairs), _keys(others))


def _keys(pairs: Labels) -> Array:
    return np.ascontiguousarray(pairs, np.int32).view(np.int64)[:, 0]

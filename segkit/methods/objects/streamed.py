"""The regions of an image that is too large for memory, found a tile at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from segkit.image.tiled import TILE_SIDE, TiledImage
from segkit.image.tiles import Tile, Window, cropped
from segkit.labels.pieces import Pieces, add_rows, unite
from segkit.labels.runs import Runs
from segkit.labels.tree import smaller_sides
from segkit.methods._composites import Composites
from segkit.methods.objects import pyramid
from segkit.methods.objects.finder import Finder, Settings
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scale import Scale
from segkit.methods.objects.seams import MARGIN, SIDE, Rim, rim_of, strips
from segkit.methods.objects.steps import full_size_leaves
from segkit.methods.objects.survey import Survey, choose_scale, read_from
from segkit.support.arrays import Array, Labels
from segkit.tiled.stitched import LabelledTiles, StitchedLabels

MOST_PIXELS = 1 << 24
"""An image of up to this size is held in memory. A larger one gets a thumbnail within it."""
_SAMPLED_TILES = 16
_TILE_SIDES = (512, 3072)


class _Note(NamedTuple):
    rim: Rim
    regions: Labels
    """The tile's region that each of its connected parts belongs to."""
    n_regions: int
    contacts: Labels
    """Those of its small parts."""


def stitched_regions(
    source: TiledImage, settings: Settings, min_size: int
) -> tuple[StitchedLabels, Scale]:
    """Settle the composites and the scale, label each tile, and join the labels at the seams."""
    source = source if source.header.channels == "bands" else source.with_range()
    composites = _fit_composites(source)
    step = 2 ** math.ceil(math.log2(source.header.n_pixels / MOST_PIXELS) / 2)
    thumbnail = _thumbnail(source, composites, step)
    finder = Finder(composites, _scale(source, thumbnail, step, composites, settings), settings)
    reduction = finder.scale.reduction
    if reduction >= step:  # The thumbnail shows enough, and the tiles only sharpen its borders.
        runs = Runs.of(thumbnail.filled(_regions(finder, reduction / step, thumbnail)))
        label, margin, side = partial(_sharpened, composites, runs, step), 2 * step, TILE_SIDE
    else:
        label, margin = partial(_found, finder), math.ceil(MARGIN * reduction)
        side = int(np.clip(SIDE * reduction, *_TILE_SIDES))
    least = max(finder.least_area / 2, min_size)
    tiles = LabelledTiles.of(source, partial(_parts, label, margin, least), margin, (side, side))
    return tiles.parts.joined(_groups(tiles, least)), finder.scale


def _fit_composites(source: TiledImage) -> Composites:
    """Sample some tiles from all over the image, passing over those without data."""
    windows = source.windows()
    order = np.argsort(np.arange(len(windows)) * 0.618034 % 1)
    samples = source.map(_sample, [windows[index] for index in order])
    chosen = list(islice((one for one in samples if one.size), _SAMPLED_TILES))
    samples.close()
    if not chosen:
        source.read(windows[0]).require_pixels()
    return Composites.fit(source.header, np.concatenate(chosen, axis=1))


def _sample(tile: Tile) -> Array:
    return Composites.sample(tile.image.cleaned, share=4 / _SAMPLED_TILES)


def _thumbnail(source: TiledImage, composites: Composites, step: int) -> Level:
    """Return the rendered image with sides that are `step` times shorter."""
    shape = _shrunk(Window.whole(source.shape), step).shape
    pixels, valid = np.empty((*shape, len(composites.shift)), np.uint8), np.ones(shape, bool)
    windows = source.windows((TILE_SIDE, TILE_SIDE))
    parts = source.map(partial(_reduced, composites, step), windows)
    for window, part in zip(windows, parts, strict=True):
        slot = _shrunk(window, step)
        pixels[slot] = _fitted(part.pixels, slot.shape)
        valid[slot] = True if part.valid is None else _fitted(part.valid, slot.shape)
    return Level(pixels, None if valid.all() else valid)


def _scale(
    source: TiledImage, thumbnail: Level, step: int, composites: Composites, settings: Settings
) -> Scale:
    if settings.diameter is not None:
        return Scale.of_crowd(settings.diameter, source.shape)

    def read(windows: list[Window], reduction: float) -> Iterable[Level]:
        if reduction < step:
            return source.map(partial(_reduced, composites, reduction), windows)
        return read_from(thumbnail, [_shrunk(one, step) for one in windows], reduction / step)

    finder = Finder(composites, Scale.overview(source.shape))
    overview = pyramid.reduce(thumbnail, finder.scale.reduction / step)[-1]
    return choose_scale(Survey.of(finder.cues(overview), overview), source.shape, composites, read)


def _rendered(composites: Composites, tile: Tile) -> Level:
    return Level(composites.render(tile.image.cleaned), tile.image.valid)


def _reduced(composites: Composites, reduction: float, tile: Tile) -> Level:
    return pyramid.reduce(_rendered(composites, tile), reduction)[-1]


def _regions(finder: Finder, reduction: float, image: Level) -> Labels:
    leaves, merges = full_size_leaves(image, finder, reduction)
    return merges.groups_below(finder.settings.level).take(leaves)


def _found(finder: Finder, tile: Tile) -> Labels:
    return _regions(finder, finder.scale.reduction, _rendered(finder.composites, tile))


def _sharpened(composites: Composites, regions: Runs, step: int, tile: Tile) -> Labels:
    levels = pyramid.reduce(_rendered(composites, tile), step)
    coarse = regions.paint(_shrunk(tile.window, step))
    return pyramid.restore(_fitted(coarse, levels[-1].pixels.shape), levels)


def _parts(
    label: Callable[[Tile], Labels], margin: int, least: float, tile: Tile
) -> tuple[Labels, int, _Note]:
    core = cropped(tile.image, tile.core)
    labels = label(tile) if core.n_valid else np.zeros(tile.window.shape, np.int32)
    pieces = Pieces.of(core, labels[tile.core])
    rim = rim_of(labels, tile.window, tile.own, margin)
    note = _Note(rim, pieces.values[1:], int(labels.max()), pieces.contacts(pieces.areas < least))
    return pieces.paint(np.arange(len(pieces), dtype=np.int32)), len(pieces) - 1, note


def _groups(tiles: LabelledTiles[_Note], least: float) -> Labels:
    """Join the parts that touch and are of one region; then those under `least` to a neighbour."""
    notes = tiles.notes
    offsets = np.cumsum([0, *(note.n_regions for note in notes)], dtype=np.int32)
    links = [strip.same_regions() for strip in strips([note.rim for note in notes], offsets)]
    names, _ = unite(np.concatenate([np.empty((0, 2), np.int32), *links]), int(offsets[-1]) + 1)
    regions = names[np.concatenate([[0], *map(np.add, (note.regions for note in notes), offsets)])]
    seams = tiles.seams()
    seams = seams[seams.all(axis=1)]
    groups, n_groups = unite(seams[np.equal(*regions[seams].T)], len(regions))

    totals = add_rows(tiles.parts.sums.totals, groups, n_groups)
    within = map(np.add, (note.contacts for note in notes), tiles.offsets)
    pairs = groups[np.concatenate([seams, *within])]
    pairs = pairs[(totals[pairs, -1].min(axis=1) < least) & np.not_equal(*pairs.T)]
    means = totals[:, :-1] / np.maximum(totals[:, -1:], 1)
    gaps = np.square(means[pairs[:, 0]] - means[pairs[:, 1]]).sum(axis=1)
    pairs = pairs[np.argsort(gaps, kind="stable")]
    is_used, is_small = smaller_sides(pairs, totals[:, -1], least)
    return unite(pairs[is_used & is_small], n_groups)[0].take(groups)


def _shrunk(window: Window, step: int) -> Window:
    return Window(*(slice(side.start // step, math.ceil(side.stop / step)) for side in window))


def _fitted(values: Array, shape: tuple[int, ...]) -> Array:
    """Stretch or squeeze by the row or column that rounding can cost at the image's far sides."""
    rows, columns = (np.arange(shape[i]) * values.shape[i] // shape[i] for i in range(2))
    return values[rows][:, columns]

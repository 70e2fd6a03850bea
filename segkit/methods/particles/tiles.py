"""Finding the objects of each tile, and making one of those that cross a seam."""

from __future__ import annotations

from functools import partial

import numpy as np

from segkit.image.tiled import TiledImage
from segkit.image.tiles import Tile, Window, cropped
from segkit.kernels.particles import paint_objects
from segkit.labels.components import connected_regions
from segkit.labels.pieces import unite
from segkit.methods.particles.contrast import BLOCK
from segkit.methods.particles.detect import CELL, find
from segkit.methods.particles.plan import Plan
from segkit.methods.particles.scales import Scale
from segkit.methods.particles.tone import Tone, working_picture
from segkit.support.arrays import Floats, Labels
from segkit.tiled.stitched import LabelledTiles, StitchedLabels

_TILE, _MARGIN = 64, 3  # in blocks
_LONGEST_TILE = 3072
_SAME_PLACE = 0.3  # of the diameter


def label_objects(image: TiledImage, plan: Plan) -> tuple[StitchedLabels, Labels]:
    """Return the parts that the tiles found, and the object of each part, or 0 for none."""
    # Tiles follow from the image's size alone, so any storage and any workers give one result.
    longest = min(_TILE * plan.scales[0].period, _LONGEST_TILE)
    down, across = (-(-side // -(-side // longest)) for side in image.shape)
    margin = (_MARGIN + 1) * plan.scales[-1].period
    tiles = LabelledTiles.of(image, partial(_label_tile, plan), margin, (down, across))
    x, y, diameters, is_body = np.vstack([np.zeros(4), *tiles.notes]).T

    # Two tiles see an object whole, so they agree on its centre even where its outline differs.
    seams = tiles.seams()
    a, b = seams.T
    reach = _SAME_PLACE * np.minimum(diameters[a], diameters[b])
    groups, count = unite(seams[np.hypot(x[a] - x[b], y[a] - y[b]) < reach], len(x))
    is_kept = np.bincount(groups, is_body, count) > 0
    return tiles.parts, groups * is_kept[groups]


def _label_tile(plan: Plan, tile: Tile) -> tuple[Labels, int, Floats]:
    """Return the core's connected pieces, their number, and a row for each.

    A row has the x, y and diameter of the whole object, and whether the piece is its body: the
    largest piece, in a tile that holds the centre or nearly so.
    """
    tile = tile._replace(image=tile.image.cleaned)
    labels, places = _label_at(plan.scales[0], plan.tone, tile)
    for scale in plan.scales[1:]:
        larger, more = _label_at(scale, plan.tone, tile)
        larger[larger > 0] += len(places)
        labels, places = _overlaid(larger, labels, len(places)), np.vstack([places, more])
    core = cropped(tile.image, tile.core)
    if core.valid is not None:
        labels *= core.valid
    pieces, _, owners = connected_regions(core, labels)
    places = places[owners[1:] - 1]
    start, slack = np.array(tile.own.origin), _SAME_PLACE * places[:, 2:]
    is_near = (places[:, :2] > start - slack) & (
        places[:, :2] < start + tile.own.shape[::-1] + slack
    )
    is_largest = np.zeros(len(places), bool)
    is_largest[np.unique(owners[1:], return_index=True)[1]] = True
    return pieces, len(places), np.column_stack([places, is_largest & is_near.all(axis=1)])


def _label_at(scale: Scale, tone: Tone, tile: Tile) -> tuple[Labels, Floats]:
    """Return the core's labels at one scale, and each object's x, y and diameter in the whole."""
    period = scale.period
    wide = tile.own.grown(_MARGIN * period, tile.whole_shape)
    seen = Window(*(slice(side.start - side.start % period, side.stop) for side in wide))
    picture = working_picture(tile.image, seen.within(tile.window), tone, period)
    found, zoom = find(picture, tone), period / BLOCK
    is_object = scale.accepts(found)
    cells = (np.cumsum(is_object, dtype=np.int32) * is_object).take(found.cells)
    ys, xs = (
        ((np.arange(side.start, side.stop) + 0.5) / (zoom * CELL) - 0.5).clip(0, length - 1)
        for side, length in zip(tile.own.within(seen), cells.shape, strict=True)
    )
    labels = np.zeros(tile.own.shape, np.int32)
    paint_objects(found.logit, cells, xs, ys, labels)
    places = np.column_stack([found.centers * zoom + seen.origin, found.diameters * zoom])
    return labels, places[is_object]


def _overlaid(large: Labels, small: Labels, count: int) -> Labels:
    """Combine two scales. A small object that lies mostly on large ones is a part of them."""
    covered = np.bincount(small[large > 0], minlength=count + 1)
    is_own = 2 * covered < np.bincount(small.ravel(), minlength=count + 1)
    return np.where(large > 0, large, small * is_own[small])

"""Labelling with a model that looks at a pixel's neighbours.

The work is done in blocks on one grid, each with a margin. A tile that is made of whole blocks
then goes through the very same arithmetic as the whole image, and gets the same labels.
"""

import math

import numpy as np

from segkit.features.pixels import PixelFeatures
from segkit.features.space import FeatureSpace
from segkit.image.tiles import Tile, Window, windows
from segkit.kernels.tally import renumber
from segkit.labels.labelling import label_pixels
from segkit.model.parameters import Parameters
from segkit.support.arrays import Labels
from segkit.support.parallel import map_items

_SIDE = 768


def whole_blocks(tile_shape: tuple[int, int]) -> tuple[int, int]:
    down, across = (max(round(side / _SIDE), 1) * _SIDE for side in tile_shape)
    return down, across


def label_blocks(tile: Tile, model: Parameters, space: FeatureSpace, unknown: bool) -> Labels:
    """Return the labels of a tile's core."""
    labels = np.empty(tile.own.shape, np.int32)

    def label_block(window: Window) -> None:
        own = window.moved(*tile.core.origin)
        around = own.grown(model.reach, tile.image.pixels.shape)
        labels[window] = _labels(tile.part(around), model, space, unknown)[own.within(around)]

    map_items(label_block, list(windows(labels.shape, (_SIDE, _SIDE))))
    return labels


def _labels(block: Tile, model: Parameters, space: FeatureSpace, unknown: bool) -> Labels:
    image, last = block.image, len(model.classes.legend.names) - 1
    if image.n_valid == 0:
        return np.zeros(block.window.shape, np.int32)
    features = PixelFeatures.of(block, space)
    if model.context is None:
        return label_pixels(features, model.classifiers[unknown], last)[0]
    votes = model.context.votes(
        features, model.shapes, model.unknown_distance if unknown else math.inf
    )
    labels = votes.winners(model.context.smoothing)
    renumber(labels.reshape(-1), np.append(model.classes.of_cluster, np.int32(last)))
    return labels if image.valid is None else labels * image.valid

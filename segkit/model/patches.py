"""The marked pixels of all images, with enough around them to measure their texture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from segkit.features import bank
from segkit.image.tiles import Tile, Window
from segkit.support.arrays import Array

_SIDE, _MARGIN, _ALIGNMENT = 768, 64, 16
_MOST_PATCHES = 48


class Patch(NamedTuple):
    """A part of an image around some strokes."""

    tile: Tile
    positions: Array
    """Flat, in the patch."""
    codes: Array
    strokes: Array
    """Which stroke each pixel belongs to, among those of all images."""


def patches_of(tile: Tile, marked: Array, codes: Array, first_stroke: int) -> Iterator[Patch]:
    """Yield a patch for each large square of the image that has `marked` flat positions."""
    shape = tile.image.height, tile.image.width
    y, x = np.divmod(marked, shape[1])
    strokes = first_stroke + _connected(y, x)
    squares = y // _SIDE * shape[1] + x // _SIDE
    for square in np.unique(squares):
        own = squares == square
        spans = (
            slice(int(along[own].min()) // _ALIGNMENT * _ALIGNMENT, int(along[own].max()) + 1)
            for along in (y, x)
        )
        window = Window(*spans).grown(_MARGIN, shape)
        left, top = window.origin
        positions = (y[own] - top) * window.shape[1] + x[own] - left
        yield Patch(tile.part(window), positions, codes[own], strokes[own])


def fewer(patches: list[Patch]) -> list[Patch]:
    """Keep a bounded number, spread over the images, and at least one with each class."""
    if len(patches) <= 2 * _MOST_PATCHES:
        return patches
    codes = np.concatenate([np.unique(patch.codes) for patch in patches])
    owners = np.repeat(range(len(patches)), [len(np.unique(patch.codes)) for patch in patches])
    firsts = owners[np.unique(codes, return_index=True)[1]]
    spread = np.linspace(0, len(patches) - 1, _MOST_PATCHES).astype(int)
    return [patches[index] for index in np.union1d(firsts, spread)]


def _connected(y: Array, x: Array) -> Array:
    """Number the groups of marked pixels that lie within a few pixels of one another."""
    import cv2  # Fitting without strokes never loads it.

    cells = np.zeros((y.max() // bank.GRID + 1, x.max() // bank.GRID + 1), np.uint8)
    cells[y // bank.GRID, x // bank.GRID] = 1
    return cv2.connectedComponents(cells)[1][y // bank.GRID, x // bank.GRID]

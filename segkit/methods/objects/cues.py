"""What the network says of each place in an image. `scripts/training/objects` makes its file."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from segkit.kernels.graph import CELL, CROWD, LOG_WIDTH
from segkit.kernels.simd import WIDTH
from segkit.methods._network import Network
from segkit.support.arrays import Array, Floats

NETWORK_FILE = Path(__file__).with_name("network.onnx")
_NETWORK = Network(NETWORK_FILE)
_STRIDE = 32  # The network takes sides that are multiples of this.
_MOST_CUT = 2  # So few rows or columns are cut off rather than padded to a stride.
_MEAN, _SPREAD = 115, 58


class Cues(NamedTuple):
    """The network's answer to one composite, enlarged by `zoom`."""

    chances: Floats
    """(H, W, 2): each pixel's chance of a border, and of a border between large regions."""
    cells: Floats
    """For each 4x4 cell of the enlarged image: the chance of a crowd, log2 of the width of its
    regions over 32 pixels, and coordinates that lie close together within one region."""
    zoom: float

    @classmethod
    def of(cls, pixels: Array, channels: str, zoom: float, is_crowd: bool) -> Cues:
        """Run the network on (H, W, 1 or 3) uint8 pixels, and tell it if they are a crowd."""
        height, width = pixels.shape[:2]
        if zoom != 1:
            pixels = np.atleast_3d(cv2.resize(pixels, None, fx=zoom, fy=zoom))
        answer = _NETWORK(_planes(pixels, channels, is_crowd))
        # One more cell on the far sides stands for what was cut off.
        answer = np.pad(answer, ((0, 0), (0, 1), (0, 1)), "edge")
        rows, columns = (math.ceil(side * zoom / CELL) for side in (height, width))
        cells = np.zeros((rows, columns, WIDTH), np.float32)
        cells[..., : len(answer) - 8] = answer[8:, :rows, :columns].transpose(1, 2, 0)
        cells[..., CROWD] = _chance(cells[..., CROWD])
        # Each border cue comes as four planes, one for each quarter of a cell.
        quarters = _chance(answer[:8]).reshape(2, 2, 2, *answer.shape[1:]).transpose(3, 1, 4, 2, 0)
        halves = quarters.reshape(2 * answer.shape[1], -1, 2)
        chances = cv2.resize(halves, None, fx=2 / zoom, fy=2 / zoom)[:height, :width]
        return cls(np.ascontiguousarray(chances), cells, zoom)

    @property
    def crowd(self) -> Floats:
        """The chance that a cell lies among many things, each of which counts however small."""
        return self.cells[..., CROWD]

    @property
    def widths(self) -> Floats:
        """The width of a crowd's regions near each cell, in pixels of the enlarged image."""
        return 32 * np.exp2(self.cells[..., LOG_WIDTH])


def _planes(pixels: Array, channels: str, is_crowd: bool) -> Floats:
    rows, columns = (
        max(-((_MOST_CUT - side) // _STRIDE), 1) * _STRIDE for side in pixels.shape[:2]
    )
    pixels = pixels[:rows, :columns]
    padding = (0, rows - len(pixels), 0, columns - pixels.shape[1])
    levels = cv2.split(cv2.copyMakeBorder(pixels, *padding, cv2.BORDER_REFLECT))
    planes = np.empty((4, rows, columns), np.float32)
    planes[:3], planes[3] = levels[::-1] if channels == "bgr" else levels, is_crowd
    planes[:3] -= _MEAN
    planes[:3] /= _SPREAD
    return planes


def _chance(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)

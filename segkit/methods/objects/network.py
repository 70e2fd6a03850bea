"""A small U-shaped network that says where people would draw borders.

For each 2x2 block of an image it gives 16 cues: the logit of a border, the logit of a border
between large regions, and 14 coordinates that lie close together within one region.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segkit.kernels import network as kernels
from segkit.kernels.simd import aligned
from segkit.support.arrays import Floats

N_INPUTS, N_CUES, N_BORDER_CUES = 8, 16, 2
WIDTHS = (16, 32, 32, 32, 32)
"""Channels at each level, from half the image's size down."""
_SMALLEST_SIDE = 3 << (len(WIDTHS) - 1)


class Layer(NamedTuple):
    weights: Floats
    bias: Floats


class Network:
    """Two layers at each level on the way down, and one on the way up."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers

    def cues(self, lab: Floats) -> Floats:
        """Return the cues for (3, H, W) Lab; pixel (x, y) has those at [y // 2 + 1, x // 2 + 1]."""
        height, width = (max((side + 1) // 2, _SMALLEST_SIDE) for side in lab.shape[1:])
        flow = _framed(height + 2, width + 2, N_INPUTS)
        kernels.describe_blocks(lab, flow)
        layers = iter(self.layers)
        levels: list[Floats] = []
        for _ in WIDTHS:
            flow = self.halve(flow) if levels else flow
            flow = self.convolve(self.convolve(flow, next(layers)), next(layers))
            levels.append(flow)
        for finer in levels[-2::-1]:
            flow = self.join(self.convolve(flow, next(layers)), finer)
        return self.convolve(flow, next(layers), floor=-np.inf)

    def convolve(self, source: Floats, layer: Layer, floor: float = 0.0) -> Floats:
        out = aligned(*source.shape[:2], len(layer.bias))
        kernels.convolve(source, layer.weights, layer.bias, floor, out)
        return _clear_frame(out)

    def halve(self, fine: Floats) -> Floats:
        coarse = _framed((fine.shape[0] + 3) // 2, (fine.shape[1] + 3) // 2, fine.shape[2])
        coarse.fill(0)
        kernels.add_halved(fine, 0.25, coarse)
        return coarse

    def join(self, coarse: Floats, fine: Floats) -> Floats:
        out = _framed(*fine.shape)
        kernels.add_doubled(coarse, 1.0, fine, out)
        return out


def _clear_frame(values: Floats) -> Floats:
    values[0] = values[-1] = values[:, 0] = values[:, -1] = 0
    return values


def _framed(*shape: int) -> Floats:
    return _clear_frame(aligned(*shape))

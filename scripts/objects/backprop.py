"""Gradients for segkit's network, which is run forward by the code that segments."""

from collections.abc import Callable, Sequence

import numpy as np

from segkit.kernels import network as kernels
from segkit.kernels.jit import kernel
from segkit.kernels.simd import WIDTH, if_at_most, load, spread, spread_from, store
from segkit.methods.objects.network import Layer, Network
from segkit.support.arrays import Floats


class RecordingNetwork(Network):
    """Remembers each step of `cues`, so that `gradients` can take them back."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__(layers)
        self._steps: list[tuple[Floats, Callable[[Floats], None]]] = []
        self._slopes: dict[int, Floats] = {}
        self._gradients: list[Floats] = []

    def gradients(self, cues: Floats, slope: Floats) -> list[Floats]:
        """Return the gradients of all weights and biases in order, given that of the cues."""
        self._slopes[id(cues)] = slope
        for out, take_back in reversed(self._steps):
            take_back(self._slopes.pop(id(out)))
        self._steps.clear()
        return self._gradients

    def convolve(self, source: Floats, layer: Layer, floor: float = 0.0) -> Floats:
        out = super().convolve(source, layer, floor)

        def take_back(slope: Floats) -> None:
            by_weights, by_bias = np.zeros_like(layer.weights), np.zeros_like(layer.bias)
            _pass_floor(out, floor, slope, by_bias)
            _correlate(source, slope, by_weights)
            self._gradients[:0] = [by_weights, by_bias]
            if layer is not self.layers[0]:
                turned = np.ascontiguousarray(layer.weights[::-1, ::-1].swapaxes(2, 3))
                back = Layer(turned, np.zeros(source.shape[2], np.float32))
                self._slopes[id(source)] = Network.convolve(self, slope, back, -np.inf)

        self._steps.append((out, take_back))
        return out

    def halve(self, fine: Floats) -> Floats:
        def take_back(slope: Floats) -> None:
            from_join = self._slopes[id(fine)]
            kernels.add_doubled(slope, 0.25, from_join, from_join)

        self._steps.append((out := super().halve(fine), take_back))
        return out

    def join(self, coarse: Floats, fine: Floats) -> Floats:
        def take_back(slope: Floats) -> None:
            self._slopes[id(fine)], self._slopes[id(coarse)] = slope, np.zeros_like(coarse)
            kernels.add_halved(slope, 1.0, self._slopes[id(coarse)])

        self._steps.append((out := super().join(coarse, fine), take_back))
        return out


@kernel
def _pass_floor(out: Floats, floor: float, slope: Floats, by_bias: Floats) -> None:
    """Clear the slope where the output lay on the floor, and add up the rest by channel."""
    for pixel in range(0, out.size, len(by_bias)):
        for group in range(0, len(by_bias), WIDTH):
            at = pixel + group
            passed = if_at_most(load(out, at), spread(floor), spread(0), load(slope, at))
            store(slope, at, passed)
            store(by_bias, group, load(by_bias, group) + passed)


@kernel
def _correlate(source: Floats, slope: Floats, by_weights: Floats) -> None:
    height, width, depth = source.shape
    n_out = slope.shape[2]
    for y in range(1, height - 1):
        for row in range(3):
            for tap in range(0, 3 * depth, 8):
                for group in range(0, n_out, WIDTH):
                    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0)
                    for x in range(1, width - 1):
                        error = load(slope, (y * width + x) * n_out + group)
                        at = ((y + row - 1) * width + x - 1) * depth + tap
                        s0 += error * spread_from(source, at)
                        s1 += error * spread_from(source, at + 1)
                        s2 += error * spread_from(source, at + 2)
                        s3 += error * spread_from(source, at + 3)
                        s4 += error * spread_from(source, at + 4)
                        s5 += error * spread_from(source, at + 5)
                        s6 += error * spread_from(source, at + 6)
                        s7 += error * spread_from(source, at + 7)
                    at = (row * 3 * depth + tap) * n_out + group
                    for sums in (s0, s1, s2, s3, s4, s5, s6, s7):
                        store(by_weights, at, load(by_weights, at) + sums)
                        at += n_out

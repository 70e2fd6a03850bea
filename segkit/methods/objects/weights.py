"""The fitted numbers behind SpatialMeanShift. `scripts/fit_objects.py` makes their file."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segkit.methods.objects.network import Layer
from segkit.support.arrays import Floats

SHIPPED = Path(__file__).with_name("weights.npz")


class Weights(NamedTuple):
    layers: list[Layer]
    models: Floats
    """The costs of a merge, as `kernels.merge` applies them. The default level is at zero."""

    @classmethod
    def load(cls, path: Path) -> Weights:
        with np.load(path) as file:
            values, shapes = file["layers"].astype(np.float32), file["shapes"].tolist()
            models = file["models"]
        layers = []
        for n_in, n_out in shapes:
            weights, bias, values = np.split(values, [9 * n_in * n_out, (9 * n_in + 1) * n_out])
            layers.append(Layer(weights.reshape(3, 3, n_in, n_out), bias))
        return cls(layers, models)

    def save(self, path: Path) -> None:
        values = np.concatenate([part.ravel() for layer in self.layers for part in layer])
        shapes = [layer.weights.shape[2:] for layer in self.layers]
        np.savez(path, layers=values.astype(np.float16), shapes=shapes, models=self.models)


@cache
def shipped_weights() -> Weights:
    return Weights.load(SHIPPED)

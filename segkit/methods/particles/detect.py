"""Finding the objects in one working image."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from segkit.kernels import particles as kernels
from segkit.methods._network import Network
from segkit.methods.particles.contrast import DIAMETER, network_input
from segkit.methods.particles.tone import Tone
from segkit.support.arrays import Array, Floats, Labels

CELL = 2
"""The network answers once for every 2x2 working pixels."""
_NETWORK = Network(Path(__file__).with_name("particles.onnx"))


class Found(NamedTuple):
    """Possible objects. Lengths are in working pixels, and row 0 stands for the background."""

    logit: Array
    """For each cell; an outline runs where it is 0."""
    cells: Labels
    centers: Floats
    diameters: Floats
    expected: Floats
    """The diameter by the network's word, which holds for an object that is partly in view."""
    quality: Floats
    """From 0 to about 0.9: how sure the network is that this is one whole object."""
    contrast: Floats
    """The step across its outline, in the image's own units."""


def find(picture: Array, tone: Tone) -> Found:
    """Let the cells climb. Those that reach one mode, or modes that touch, are one object."""
    missing = np.isnan(picture[..., 0])
    picture = _filled(picture, missing) if missing.any() else np.ascontiguousarray(picture)
    field = _field(picture, missing, tone.floor)
    ends = kernels.climb(field)
    is_mode = np.zeros(ends.size + 1, np.uint8)  # The background's -1 lands in the spare place.
    is_mode[ends] = 1
    count, modes = cv2.connectedComponents(is_mode[:-1].reshape(ends.shape))
    cells = np.append(modes, 0).astype(np.int32).take(ends)
    area, x, y, chance, log_size, pull, is_cut = kernels.weigh_objects(field, cells, count)
    diameters, expected = 2 * CELL * np.sqrt(area / np.pi), DIAMETER * np.exp(log_size)
    # A scrap between objects is much smaller than the network expects; so is one at the edge.
    wholeness = np.minimum(diameters / expected / np.where(is_cut, 0.4, 0.8), 1)
    centers = (np.stack([x, y], axis=1) + 0.5) * CELL
    quality = chance * pull * wholeness
    contrast = kernels.outline_contrasts(field, cells, picture, count) * tone.unit
    return Found(field[0], cells, centers, diameters, expected, quality, contrast)


def _field(picture: Array, missing: Array, floor: float) -> Array:
    height, width = missing.shape
    planes = network_input(np.moveaxis(picture, 2, 0), floor)
    if missing.any():  # The network takes zeros for what lies beyond the image.
        planes[:, :height, :width] *= ~missing
    field = _NETWORK(planes)[:, : -(-height // CELL), : -(-width // CELL)].copy()
    field[0, missing[::CELL, ::CELL]] = -1
    return field


def _filled(picture: Array, missing: Array) -> Array:
    """Give each missing pixel the nearest value, so that a mask's edge is no outline."""
    if missing.all():
        return np.zeros_like(picture)
    _, nearest = cv2.distanceTransformWithLabels(
        missing.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return picture[~missing][nearest.astype(np.intp) - 1]

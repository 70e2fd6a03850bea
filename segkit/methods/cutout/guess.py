"""The network's guess at the subject within a window."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from segkit.image.tiles import Window
from segkit.methods._network import Network
from segkit.methods.cutout import planes
from segkit.methods.cutout.hints import Marks
from segkit.methods.cutout.picture import Picture
from segkit.support.arrays import Floats

NETWORK_FILE = Path(__file__).with_name("network.onnx")
_NETWORK = Network(NETWORK_FILE)


def guess(picture: Picture, window: Window, box: Window | None, marks: Marks) -> Floats:
    """Return (CELLS, CELLS) logits."""
    signs = marks.drawn(window, (planes.CELLS, planes.CELLS))
    within = planes.box_planes(box and box.within(window), window.shape)
    hints = np.concatenate([within, planes.mark_planes(signs > 0, signs < 0)])
    colors = planes.color_planes(picture.rgb(window, (planes.SIDE, planes.SIDE)))
    step = planes.SIDE // planes.CELLS
    shown = np.concatenate([colors, hints.repeat(step, axis=2).repeat(step, axis=1)])
    return _NETWORK(shown)[0]

"""How the values within each label vary."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.image import Image
from segkit.kernels.rows import add_spread
from segkit.labels.runs import Runs
from segkit.labels.tally import Tally
from segkit.support.arrays import Floats
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 20


class Spread(NamedTuple):
    """Each is (n + 1, C), by label. Label 0 is not measured."""

    squares: Floats
    """The sum of squared differences from the mean."""
    least: Floats
    greatest: Floats

    @classmethod
    def of(cls, image: Image, runs: Runs, tally: Tally) -> Spread:
        means, width = np.ascontiguousarray(tally.means), image.width

        def measure(top: int, end: int) -> Floats:
            out = np.empty((len(means), 3, image.n_channels))
            out[:, 0], out[:, 1], out[:, 2] = 0, np.inf, -np.inf
            rows = image.samples(slice(top * width, end * width)).reshape(end - top, width, -1)
            add_spread(runs.starts, runs.labels, runs.firsts[top:], rows, means, out)
            return out

        # Every strip has a table of its own, so many labels call for tall strips.
        parts = np.stack(
            map_chunks(measure, image.height, 1 + max(_CHUNK, 256 * len(means)) // width)
        )
        return cls(parts[:, :, 0].sum(0), parts[:, :, 1].min(0), parts[:, :, 2].max(0))

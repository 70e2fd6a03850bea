"""Inputs that nothing was tuned to, and rows that follow one piece of work across four sizes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from bench.harness import Data, Timing, duration
from segkit.support.arrays import Array

SIZES = tuple(map(float, os.environ.get("SEGKIT_BENCH_MP", "0.15 2 13 130").split()))
# Among the sizes that fit no cache, a pixel may take this much longer in a larger one.
_OUT_OF_CACHE, _MOST_GROWTH = 10, 1.5


class Inputs:
    """Images of one size, each made when first asked for."""

    def __init__(self, data: Data, megapixels: float) -> None:
        self.megapixels = megapixels
        self.photo = data.photo(megapixels, like=4 if megapixels < 4 else 16)

    @cached_property
    def noise(self) -> Array:
        return np.random.default_rng(0).integers(0, 256, self.photo.shape, np.uint8)

    @cached_property
    def drawing(self) -> Array:
        """Three hundred flat discs and boxes, with smooth edges."""
        rng, canvas = np.random.default_rng(0), np.full_like(self.photo, 255)
        size = np.array(canvas.shape[1::-1])
        for index in range(300):
            corner, color = (rng.random(2) * size).astype(int), rng.integers(0, 256, 3).tolist()
            radius = int(rng.uniform(0.01, 0.06) * size[0])
            if index % 2:
                cv2.circle(canvas, corner, radius, color, -1, cv2.LINE_AA)
            else:
                cv2.rectangle(canvas, corner, corner + radius, color, -1)
        return canvas

    @cached_property
    def gray16(self) -> Array:
        gray = cv2.cvtColor(self.photo, cv2.COLOR_BGR2GRAY).astype(np.uint16)
        return gray * 256 + self.noise[..., 0]

    @cached_property
    def bands(self) -> Array:
        """Eight 16-bit bands: two views of the photograph and two of its channels, with noise."""
        bands = np.dstack([self.photo, self.photo[::-1], self.photo[:, ::-1, :2]]).astype(np.uint16)
        bands <<= 4
        bands += np.random.default_rng(0).integers(0, 64, bands.shape, np.uint8)
        return bands


@dataclass
class Series:
    """One piece of work at each size. A `rival` is a peer that segkit must not fall behind."""

    work: str
    peer_name: str
    is_rival: bool
    cells: dict[float, tuple[Timing, Timing | None]] = field(default_factory=dict)

    HEADER = f"| Work | Beside | {' | '.join(f'{size:g} MP' for size in SIZES)} |\n|---|---|"
    HEADER += "--:|" * len(SIZES)

    def _faults(self, size: float) -> list[str]:
        ours, peer = self.cells[size]
        is_behind = self.is_rival and peer is not None and peer.seconds < ours.seconds
        smaller = [t.seconds / s for s, (t, _) in self.cells.items() if _OUT_OF_CACHE < s < size]
        grows = bool(smaller) and ours.seconds / size > _MOST_GROWTH * max(smaller)
        return ["**behind**"] * is_behind + ["**grows**"] * grows

    @property
    def is_met(self) -> bool:
        return not any(map(self._faults, self.cells))

    def __str__(self) -> str:
        def cell(size: float) -> str:
            if size not in self.cells:
                return ""
            ours, peer = self.cells[size]
            times = peer.seconds / ours.seconds if peer else 0
            ratio = [f"({times:.0f}x)" if times >= 10 else f"({times:.2g}x)"] * bool(peer)
            return " ".join([duration(ours.seconds), *ratio, *self._faults(size)])

        return f"| {self.work} | {self.peer_name} | {' | '.join(map(cell, SIZES))} |"


Measurement = tuple[str, str, bool, Timing, Timing | None]


def across_sizes(data: Data, measure: Callable[[Inputs], list[Measurement]]) -> list[Series]:
    """Gather the work, peer name, rivalry and two timings that `measure` gives at each size."""
    rows: dict[str, Series] = {}
    for size in SIZES:
        for work, peer_name, is_rival, *timings in measure(Inputs(data, size)):
            ours, peer = (timing and timing._replace(result=None) for timing in timings)
            rows.setdefault(work, Series(work, peer_name, is_rival)).cells[size] = ours, peer
    return list(rows.values())

"""A kernel density of weighted points, and the climb to its peaks."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from segkit.cluster.boxtree import BoxTree, z_order
from segkit.cluster.grid import binned
from segkit.cluster.nearest import nearest
from segkit.kernels import climb as kernels
from segkit.support.arrays import Floats, Labels, Mask, Planes
from segkit.support.parallel import MOST_WORK_PER_CALL, map_chunks, stop_if_abandoned

# A Gaussian is cut where a point pulls with less than this share of the lightest point's weight.
_EXACT_CUT, _QUICK_CUT = 1e-7, 2e-3
_PAIRS_PER_CHUNK = 1 << 22
_MAX_STEPS_PER_ROUND = 32


class Climb(NamedTuple):
    """How to climb. Distances are in the points' units."""

    bandwidth: float
    kernel: str
    max_iter: int
    tol: float


class Peaks(NamedTuple):
    places: Planes
    heights: Floats
    of_start: Labels
    """The peak that each start arrived at."""


class Density:
    def __init__(self, planes: Planes, weights: Floats, climb: Climb, exact: bool) -> None:
        self.climb = climb
        # Scaling by a power of two is exact, and keeps float32 arithmetic in range.
        self._unit = 2.0 ** math.frexp(climb.bandwidth)[1]
        self._radius = climb.bandwidth / self._unit
        order = z_order(planes)
        self._weights = weights[order] / weights.max()
        reaches = np.full(len(order), self._radius**2)
        if climb.kernel == "gaussian":
            cut = self._weights.min() * (_EXACT_CUT if exact else _QUICK_CUT)
            reaches *= 2 * np.log(self._weights / cut)
        self._tree = BoxTree.of(self._scaled(planes.take(order, axis=1)), reaches)

    def peaks(self, starts: Planes, weights: Floats, join_within: float | None = None) -> Peaks:
        """Climb from each start.

        Climbers that meet in a cell of side `join_within` go on as one. Paths soon run together,
        so that saves most of the steps.
        """
        order = z_order(starts)
        climbers, weights = self._scaled(starts.T[order]), weights[order]
        places, heights = np.empty_like(climbers), np.empty(len(order))
        ids, leaders = np.arange(len(order)), np.arange(len(order))
        n_taken = 0
        while len(ids):
            n_steps = min(1 + n_taken // 2, _MAX_STEPS_PER_ROUND, self.climb.max_iter - n_taken)
            moving, heights[ids] = self._shift(climbers, n_steps)
            places[ids] = climbers
            n_taken += n_steps
            moving &= n_taken < self.climb.max_iter
            climbers, weights, ids = climbers[moving], weights[moving], ids[moving]
            if join_within and len(ids) > 1:
                cells = binned(climbers.T.copy(), weights, join_within / self._unit)
                kept = np.empty(len(cells.weights), np.int64)
                kept[cells.of_point] = ids
                leaders[ids] = kept[cells.of_point]
                climbers, weights, ids = cells.means.T.copy(), cells.weights, kept

        while not np.array_equal(followed := leaders[leaders], leaders):
            leaders = followed
        is_peak = leaders == np.arange(len(order))
        of_start = np.empty(len(order), np.int32)
        of_start[order] = (np.cumsum(is_peak) - 1)[leaders]
        return Peaks(places[is_peak].T.copy() * self._unit, heights[is_peak], of_start)

    def paths(self, starts: Planes) -> list[Floats]:
        """Return the (steps + 1, D) places that each start passes through."""
        climbers = self._scaled(starts.T)
        ids = np.arange(len(climbers))
        visitors, places = [ids], [climbers.copy()]
        while len(ids) and len(places) <= self.climb.max_iter:
            moving, _ = self._shift(climbers, 1)
            visitors.append(ids)
            places.append(climbers)
            ids, climbers = ids[moving], climbers[moving]
        visitor = np.concatenate(visitors)
        by_visitor = np.concatenate(places)[visitor.argsort(kind="stable")] * self._unit
        return np.split(by_visitor, np.bincount(visitor).cumsum()[:-1])

    def _scaled(self, values: Floats) -> Floats:
        return np.divide(values, self._unit, dtype=np.float64, order="C")

    def _shift(self, climbers: Floats, n_steps: int) -> tuple[Mask, Floats]:
        """Move the climbers in place; return which are still moving, and their densities."""
        steps_left, densities = np.full(len(climbers), n_steps, np.int32), np.zeros(len(climbers))
        is_flat, tol = self.climb.kernel == "flat", self.climb.tol / self._unit
        settings = self._radius, is_flat, tol, MOST_WORK_PER_CALL // (climbers.shape[1] + 4)

        def shift(start: int, stop: int) -> None:
            part = climbers[start:stop], steps_left[start:stop], densities[start:stop]
            while not kernels.shift(*self._tree, self._weights, *settings, *part):
                stop_if_abandoned()

        map_chunks(
            shift,
            len(climbers),
            max(32, _PAIRS_PER_CHUNK // (n_steps * min(len(self._weights), 1 << 14))),
        )
        moving = steps_left == 0
        if (is_lost := densities == 0).any():
            # Out of every point's reach, the nearest point is the way back.
            closest, _ = nearest(climbers[is_lost].T.copy(), self._tree.planes.T)
            climbers[is_lost], moving[is_lost] = self._tree.planes.T[closest], True
        return moving, densities


def merge_peaks(peaks: Peaks, distance: float) -> tuple[Floats, Labels]:
    """Let each peak, highest first, take the lower ones within `distance`.

    Returns the (k, D) peaks that remain, and which of them each peak went to.
    """
    order = z_order(peaks.places)
    places = peaks.places.take(order, axis=1)
    tree = BoxTree.of(places, np.full(len(order), distance**2))
    owners = np.full(len(order), -1, np.int32)
    turns = np.argsort(-peaks.heights[order], kind="stable")
    at_once = 1 + MOST_WORK_PER_CALL // places.size
    for first in range(0, len(turns), at_once):
        stop_if_abandoned()
        kernels.claim_neighbors(*tree, turns[first : first + at_once], owners)
    remains = owners == np.arange(len(order))
    mode_of_peak = np.empty(len(order), np.int32)
    mode_of_peak[order] = (np.cumsum(remains) - 1)[owners]
    return places.T[remains], mode_of_peak

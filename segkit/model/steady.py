"""Labelling a video without flicker.

Each value is held until it changes by more than noise could explain, and labels come from the
held values. Nothing is averaged over time, so a moving edge arrives and leaves at once.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from segkit import checks
from segkit.image import Image
from segkit.kernels.steady import hold
from segkit.parallel import map_chunks
from segkit.regions.tally import Tally

if TYPE_CHECKING:
    from segkit.model.model import Applier
    from segkit.segmentation import Segmentation

# Three deviations of the difference between two frames.
_GATE = 3 * 2**0.5
# On a scale of 0 to 255. The floor covers a codec's sudden changes, which no estimate sees.
_LEAST_NOISE, _MOST_NOISE = 3.0, 12.0
_MEDIAN_DEVIATION = 0.6745
_CHUNK = 1 << 20


class SteadyApplier:
    """Call it with each frame in turn. `noise` is a deviation in 0..255; None estimates it."""

    def __init__(self, applier: Applier, noise: float | None) -> None:
        self._applier = applier
        self._noise = None if noise is None else checks.not_negative("noise", noise)
        self._held: Image | None = None

    def __call__(self, frame: Image) -> Segmentation:
        frame, held, noise = self._applier.scaled(frame), self._held, self._noise
        if noise == 0:
            return self._applier(frame)
        if held is None or not _are_alike(frame, held):
            # A copy, since a camera may fill the same array again.
            self._held = replace(frame, pixels=frame.pixels.copy())
        else:
            step = frame.value_range.span / 255
            deviation = _estimate_noise(frame, held, step) if noise is None else noise * step
            self._held = _updated(held, frame, _GATE * deviation)
        seg = self._applier(self._held)
        return replace(seg, image=frame, tally=Tally.of(frame, seg.labels, seg.n_labels))


def _are_alike(frame: Image, held: Image) -> bool:
    return frame.pixels.shape == held.pixels.shape and frame.channels == held.channels


def _updated(held: Image, frame: Image, gate: float) -> Image:
    new, old = (image.samples().reshape(frame.height, -1) for image in (frame, held))
    out = np.empty_like(new)

    def update(top: int, end: int) -> None:
        hold(new, old, frame.n_channels, gate, top, end, out)

    map_chunks(update, frame.height, max(1, _CHUNK // new.shape[1]))
    return replace(
        frame, pixels=out.reshape(frame.pixels.shape).astype(frame.pixels.dtype, copy=False)
    )


def _estimate_noise(frame: Image, held: Image, step: float) -> float:
    """Take the lesser of two estimates: motion inflates one, and texture the other."""
    where = np.linspace(0, frame.n_pixels - 1, 4001).astype(np.int64)
    if frame.valid is not None:
        where = where[frame.valid.reshape(-1)[where]]
    left, middle, right = (
        frame.samples((where + shift).clip(0, frame.n_pixels - 1)).astype(float)
        for shift in (-1, 0, 1)
    )
    estimates = []
    for changes, variance in ((middle - held.samples(where), 2), (left - 2 * middle + right, 6)):
        sizes = np.abs(changes[np.isfinite(changes)])
        estimates.append(np.median(sizes) / _MEDIAN_DEVIATION / variance**0.5 if len(sizes) else 0)
    return float(np.clip(min(estimates), _LEAST_NOISE * step, _MOST_NOISE * step))

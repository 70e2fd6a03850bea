"""Labelling a video without flicker.

Each value is held until it changes by more than noise could explain, and labels come from the
held values. Nothing is averaged over time, so a moving edge arrives and leaves at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from segkit.image import Image
from segkit.kernels.flicker import hold
from segkit.support.parallel import map_chunks

# Three deviations of the difference between two frames.
_GATE = 3 * 2**0.5
# On a scale of 0 to 255. The floor covers a codec's sudden changes, which no estimate sees.
_LEAST_NOISE, _MOST_NOISE = 3.0, 12.0
_MEDIAN_DEVIATION = 0.6745
_CHUNK = 1 << 20


def without_flicker(frames: Iterable[Image], noise: float | None) -> Iterator[tuple[Image, Image]]:
    """Yield each frame and its held values. `noise` is a deviation in 0..255; None estimates it."""
    held: Image | None = None
    for frame in frames:
        if noise == 0:
            held = frame
        elif held is None or not _are_alike(frame, held):
            # A copy, since a camera may fill the same array again.
            held = replace(frame, pixels=frame.pixels.copy())
        else:
            step = frame.value_range.span / 255
            deviation = _estimate_noise(frame, held, step) if noise is None else noise * step
            held = _updated(held, frame, _GATE * deviation)
        yield frame, held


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

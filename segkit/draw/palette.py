"""Colours that tell labels apart."""

import numpy as np

from segkit.support.arrays import Array

_FIRST = ("3b7dd8", "f28c1e", "2fa65a", "d83b4a", "8e5fc9", "f2d43d")
_NEXT = ("2cc4cf", "ec7fc0", "8a5a35", "a8d45a", "23407a", "b5b5b5")
_GOLDEN_TURN = (5**0.5 - 1) / 2
_N_PURE = 6 * 255  # More than a model can have classes.
_CLEARLY_APART = 100


def distinct_colors(n_labels: int) -> Array:
    """Return (n_labels + 1, 3) 8-bit RGB, indexed by label; label 0 is black.

    A label's colour does not depend on how many there are.
    """
    return colors_of(np.arange(n_labels + 1))


def colors_of(labels: Array) -> Array:
    """Return the (N, 3) `distinct_colors` of these labels."""
    column = labels[:, None]
    # Irrational steps keep labels that are near in number far apart in colour.
    hue = column * _GOLDEN_TURN % 1
    saturation = 0.45 + 0.5 * (column * 2**0.5 % 1)
    value = 0.6 + 0.4 * (column * 3**0.5 % 1)
    colors = np.rint(255 * value * (1 - saturation * (1 - _pure(hue)))).astype(np.uint8)
    chosen = [list(bytes.fromhex(code)) for code in ("000000", *_FIRST, *_NEXT)]
    is_early = labels < len(chosen)
    colors[is_early] = np.take(chosen, labels[is_early], axis=0)
    return colors


def color_apart(taken: Array) -> Array:
    """Return magenta, or if a colour in `taken` is like it, the pure hue farthest from all."""
    hues = (np.arange(_N_PURE)[:, None] / _N_PURE + 5 / 6) % 1
    pure = np.rint(255 * _pure(hues))
    gaps = np.linalg.norm(pure[:1] - taken, axis=1)
    if gaps.min() >= _CLEARLY_APART:
        return pure[0].astype(np.uint8)
    squares = np.square(pure).sum(axis=1)[:, None] - 2 * pure @ taken.T
    squares += np.square(taken, dtype=float).sum(axis=1)
    return pure[squares.min(axis=1).argmax()].astype(np.uint8)


def _pure(hues: Array) -> Array:
    return (np.abs((6 * hues + [0, 4, 2]) % 6 - 3) - 1).clip(0, 1)

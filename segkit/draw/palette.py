"""Colours that tell labels apart."""

import numpy as np

from segkit.support.arrays import Array

_FIRST = ("3b7dd8", "f28c1e", "2fa65a", "d83b4a", "8e5fc9", "f2d43d")
_NEXT = ("2cc4cf", "ec7fc0", "8a5a35", "a8d45a", "23407a", "b5b5b5")
_GOLDEN_TURN = (5**0.5 - 1) / 2


def distinct_colors(n_labels: int) -> Array:
    """Return (n_labels + 1, 3) 8-bit RGB, indexed by label; label 0 is black.

    A label's colour does not depend on how many there are.
    """
    labels = np.arange(n_labels + 1)[:, None]
    # Irrational steps keep labels that are near in number far apart in colour.
    hue = labels * _GOLDEN_TURN % 1
    saturation = 0.45 + 0.5 * (labels * 2**0.5 % 1)
    value = 0.6 + 0.4 * (labels * 3**0.5 % 1)
    pure = (np.abs((6 * hue + [0, 4, 2]) % 6 - 3) - 1).clip(0, 1)
    colors = np.rint(255 * value * (1 - saturation * (1 - pure))).astype(np.uint8)
    chosen = [list(bytes.fromhex(code)) for code in ("000000", *_FIRST, *_NEXT)][: n_labels + 1]
    colors[: len(chosen)] = chosen
    return colors

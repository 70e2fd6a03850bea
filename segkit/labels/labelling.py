"""One pass over an image that labels every pixel and sums the labels' values."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from segkit.features.pixels import PixelFeatures
from segkit.kernels.lloyd import dims_at_once, nearest
from segkit.kernels.lookup import look_up
from segkit.labels.tally import Tally, sums_by_label
from segkit.support.arrays import Array, Floats, Labels

Classify = Callable[[PixelFeatures, slice | Array, Labels], None]
"""Writes the labels of the pixels at these flat positions, counting from 1."""

_BITS_BY_PIXEL_TYPE = {(np.uint8, 1): 8, (np.uint16, 1): 16, (np.uint8, 3): 24}
# Until a table has been asked this share of its size, its memory costs more than it saves.
_WORTH_A_TABLE = 1 / 32


def label_pixels(
    features: PixelFeatures, classify: Classify, n_labels: int
) -> tuple[Labels, Tally]:
    image = features.image
    labels = (np.empty if image.valid is None else np.zeros)(image.n_pixels, np.int32)

    def label_chunk(where: slice | Array) -> Floats:
        chunk_labels = labels[where]
        classify(features, where, chunk_labels)
        if not isinstance(where, slice):
            labels[where] = chunk_labels
        return sums_by_label(chunk_labels, image.samples(where), n_labels)

    totals = sum(features.map(label_chunk), np.zeros((n_labels + 1, image.n_channels + 1)))
    totals[0, -1] = image.n_pixels - image.n_valid
    return labels.reshape(image.height, image.width), Tally(totals)


def by_nearest(centers: Floats) -> Classify:
    """Return the classifier that gives label i + 1 to the points nearest to `centers[i]`."""
    centers = np.array(centers, np.float64, order="C")
    group = dims_at_once(centers.shape[1])

    def classify(features: PixelFeatures, where: slice | Array, labels: Labels) -> None:
        planes = features.at(where)
        nearest(planes, group, 0, centers, 1, labels, np.empty(len(labels), planes.dtype))

    return classify


def recalling(classify: Classify, n_labels: int) -> Classify:
    """Return a classifier with the same answers, which recalls each grey and 8-bit colour."""
    n_seen = 0

    @lru_cache(maxsize=1)
    def table_for(n_bits: int, _value_range: object) -> Array:
        return np.zeros(1 << n_bits, np.min_scalar_type(n_labels))

    def recall(features: PixelFeatures, where: slice | Array, labels: Labels) -> None:
        nonlocal n_seen
        n_seen += len(labels)
        image, space = features.image, features.space
        n_bits = _BITS_BY_PIXEL_TYPE.get((image.pixels.dtype.type, image.n_channels))
        n_asked = max(n_seen, image.n_pixels)
        is_by_color = not (space.spatial_weight or space.texture)
        if n_bits is None or not is_by_color or n_asked < _WORTH_A_TABLE * 2**n_bits:
            classify(features, where, labels)
            return
        table, codes = table_for(n_bits, space.value_range), np.empty(len(labels), np.uint32)
        if look_up(features.values(where), image.channels == "bgr", table, codes, labels):
            new = np.flatnonzero(labels == 0)
            answers = np.empty(len(new), np.int32)
            classify(
                features, new + where.start if isinstance(where, slice) else where[new], answers
            )
            # Threads may race here, but only to write the same label.
            table[codes[new]] = labels[new] = answers

    return recall

"""One pass over a picture that labels every pixel and sums the labels' values."""

from collections.abc import Callable

import numpy as np

from segkit.arrays import Array, Floats, Labels
from segkit.features import PixelFeatures
from segkit.kernels.lloyd import nearest
from segkit.regions.tally import Tally, sums_by_label

Classify = Callable[[PixelFeatures, slice | Array, Labels], None]
"""Writes the labels of the pixels at these flat positions, counting from 1."""


def label_pixels(
    features: PixelFeatures, classify: Classify, n_labels: int
) -> tuple[Labels, Tally]:
    image = features.image
    labels = np.zeros(image.n_pixels, np.int32)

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

    def classify(features: PixelFeatures, where: slice | Array, labels: Labels) -> None:
        planes = features.at(where)
        nearest(planes, 0, centers, 1, labels, np.empty(len(labels), planes.dtype))

    return classify

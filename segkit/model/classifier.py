"""From pixels to a model's class labels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from segkit.cluster.landmarks import Landmarks
from segkit.cluster.mixture import Mixture
from segkit.features.pixels import PixelFeatures
from segkit.kernels.tally import renumber
from segkit.labels.labelling import Classify, recalling
from segkit.model.classes import Classes, Cluster
from segkit.support.arrays import Array, Labels


def one_each(clusters: Sequence[Cluster]) -> Mixture:
    """Priors are equal: how much of a class was scribbled says nothing of how common it is."""
    return Mixture(
        np.arange(len(clusters), dtype=np.int32),
        np.ones(len(clusters)),
        np.array([cluster.mean for cluster in clusters]),
        np.array([cluster.covariance for cluster in clusters]),
    )


def classifier_of(
    classes: Classes, mixture: Mixture, landmarks: Landmarks | None, unknown_distance: float
) -> Classify:
    shapes = mixture.gaussians
    unknown = len(classes.legend.names) - 1
    label_of_shape = np.append(classes.of_cluster[mixture.classes], np.int32(unknown))

    def classify(features: PixelFeatures, where: slice | Array, labels: Labels) -> None:
        planes = features.at(where)
        labels[:] = shapes.classify(planes)[0] if landmarks is None else landmarks.label(planes)
        if unknown_distance < math.inf:
            shapes.disown(planes, unknown_distance, labels)
        renumber(labels, label_of_shape)

    return recalling(classify, unknown)

"""From pixels to a model's class labels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from segkit.cluster.gaussians import Gaussians, gaussians
from segkit.cluster.landmarks import Landmarks
from segkit.features.pixels import PixelFeatures
from segkit.kernels.tally import renumber
from segkit.labels.labelling import Classify, recalling
from segkit.model.classes import Classes, Cluster
from segkit.support.arrays import Array, Labels


def gaussians_of(clusters: Sequence[Cluster]) -> Gaussians:
    """Priors are equal: how much of a class was scribbled says nothing of how common it is."""
    means = np.array([cluster.mean for cluster in clusters])
    return gaussians(means, np.array([c.covariance for c in clusters]), np.zeros(len(means)))


def classifier_of(
    clusters: Sequence[Cluster], landmarks: Landmarks | None, unknown_distance: float
) -> Classify:
    classes, shapes = Classes.of(clusters), gaussians_of(clusters)
    unknown = len(classes.legend.names) - 1
    label_of_cluster = np.append(classes.of_cluster, np.int32(unknown))

    def classify(features: PixelFeatures, where: slice | Array, labels: Labels) -> None:
        planes = features.at(where)
        labels[:] = shapes.classify(planes)[0] if landmarks is None else landmarks.label(planes)
        if unknown_distance < math.inf:
            shapes.disown(planes, unknown_distance, labels)
        renumber(labels, label_of_cluster)

    return recalling(classify, unknown)

"""Our k-means beside OpenCV's, on points or on an image."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from segkit.analysis.data import checked_points, features_if_image
from segkit.cluster import crosscheck as on_points
from segkit.cluster.crosscheck import Clustering, Crosscheck
from segkit.methods.kmeans import KMeans
from segkit.read.options import Source


def crosscheck(
    data: Source,
    k: int,
    *,
    seed: int = 0,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    texture: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Crosscheck:
    """Run segkit's k-means beside `cv2.kmeans`, from the same start and from their own.

    `data` and the options are as in `elbow`. From its own start, segkit treats an image as
    `segment` does.

    Returns:
        A result whose `agrees` is false on a real disagreement. `problems` says why, and
        `same_start` and `own_start` hold the agreement, centre distance, errors and times.

    Example:
        >>> segkit.crosscheck(np.random.default_rng(0).random((500, 2)), k=4).agrees
        True
    """
    features = features_if_image(
        data, space, spatial_weight, whiten, texture, channels, mask, value_range
    )
    if features is None:
        return on_points.crosscheck(checked_points(data, whiten), k, seed)

    def as_segment_does() -> Clustering:
        seg = KMeans(k, random_state=seed).cluster_pixels(features)
        labels = seg.labels.reshape(-1) if seg.image.valid is None else seg.labels[seg.image.valid]
        return Clustering(labels - 1, np.asarray(seg.centers))

    return on_points.crosscheck(features.all().T, k, seed, as_segment_does)

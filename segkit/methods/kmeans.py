"""k-means on the pixels of an image, without clustering each pixel."""

from copy import copy
from dataclasses import replace

import numpy as np

from segkit.cluster import kmeans as on_points
from segkit.cluster.landmarks import Landmarks
from segkit.features.pixels import PixelFeatures
from segkit.features.sampling import Sample, features_of, sample_pixels
from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.labels.labelling import by_nearest, label_pixels, recalling
from segkit.labels.record import Kind
from segkit.labels.tally import number_by_size
from segkit.methods._specks import without_specks
from segkit.segmentation import Segmentation
from segkit.support.arrays import Floats, Planes

_K_WHILE_UNKNOWN = 12
# Searching fewer centres is quicker than looking a colour up in a large table.
_K_WORTH_RECALLING = 100


class KMeans(on_points.KMeans):
    """Split (N, D) points, or an image's pixels, into k clusters of least squared error.

    `fit` takes points, as in scikit-learn; `segment(image, KMeans(k))` takes an image.

    Args:
        n_clusters: k. Fewer come back, with a warning, only if there are fewer distinct points.
            `segment` also takes "auto", for the k at the elbow.
        init: "k-means++" (the greedy kind), "random", or (k, D) centres.
        n_init: How many starts to run on all the points, keeping the best. "auto" tries
            up to 24 on a summary of the points, and runs only the best on all of them.
        max_iter: The most steps in a run.
        tol: A run stops once moving the centres saves less than this share of the error.
            At 0 it goes on until no point changes cluster.
        random_state: The seed; None takes a fresh one.

    Attributes:
        cluster_centers_: (k, D), by falling size; given centres keep their order.
        labels_: (N,) the nearest centre of each point.
        inertia_: The weighted sum of squared distances to those centres.
        n_iter_: The steps taken.

    Example:
        >>> kmeans = segkit.KMeans(2).fit([[0], [1], [10], [11], [12]])
        >>> kmeans.labels_, kmeans.cluster_centers_.ravel()
        (array([1, 1, 0, 0, 0], dtype=int32), array([11. ,  0.5]))
        >>> segkit.segment("images/coffee.jpg", segkit.KMeans(8))
        <Segmentation: 8 labels, 600x400>

    References:
        Lloyd, "Least squares quantization in PCM", 1982. Arthur and Vassilvitskii,
        "k-means++: the advantages of careful seeding", 2007.
    """

    def segment(
        self,
        image: Image,
        *,
        space: str | None = None,
        spatial_weight: float = 0.0,
        whiten: bool = False,
        texture: bool = False,
        exact: bool = False,
        min_size: int = 1,
    ) -> Segmentation:
        seg = self.cluster_pixels(features_of(image, space, spatial_weight, whiten, texture), exact)
        return without_specks(seg, min_size, renumber=isinstance(self.init, str))

    def cluster_pixels(self, features: PixelFeatures, exact: bool = False) -> Segmentation:
        """Fit the centres on a sample, or on all pixels if `exact`; then label every pixel."""
        image = features.image
        k = None if self.n_clusters == "auto" else self.checked_n_clusters()
        points, weights, _ = (
            sample_pixels(features, image.n_valid) if exact else sample_for(features, k)
        )
        if features.ignores_strays and k and len(np.unique(points, axis=0)) < k:
            # Nothing else is left to tell apart, so the strays are what was asked for.
            return self.cluster_pixels(replace(features, ignores_strays=False), exact)
        centers = self._centers(points, weights)
        classify = by_nearest(centers)
        if len(centers) > _K_WORTH_RECALLING:
            classify = recalling(classify, len(centers))
        labels, tally = label_pixels(features, classify, len(centers))
        if isinstance(self.init, str):
            tally, old_labels = number_by_size(labels, tally, image.channels)
            centers = centers[old_labels[1:] - 1]
        return Segmentation(
            image, labels, tally, Kind.CLUSTER, feature_space=features.space, centers=centers
        )

    def landmarks(self, planes: Planes, weights: Floats, space: FeatureSpace) -> Landmarks:
        """Cluster a sample of pixels for a model. Each centre is its cluster's one landmark."""
        centers = self._centers(planes.T, weights).astype(np.float64)
        return Landmarks(centers, np.arange(len(centers), dtype=np.int32))

    def _centers(self, points: Floats, weights: Floats) -> Floats:
        """Fit a copy, with the k at the elbow in place of "auto"."""
        fitted = copy(self)
        if self.n_clusters == "auto":
            from segkit.cluster.elbow import choose_k

            fitted.n_clusters = choose_k(points, weights)
        return fitted.fit(points, sample_weight=weights).cluster_centers_


def sample_for(features: PixelFeatures, k: int | None) -> Sample:
    """Return the pixels that k centres are fitted on, or that k is chosen on."""
    k = k or _K_WHILE_UNKNOWN
    return sample_pixels(features, max(8192, int(2048 * k**0.5), 32 * k), k)

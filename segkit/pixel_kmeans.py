"""k-means on the pixels of a picture, without clustering each pixel."""

from copy import copy

from segkit.arrays import Floats
from segkit.cluster.kmeans import KMeans
from segkit.features import PixelFeatures
from segkit.labelling import by_nearest, label_pixels, recalling
from segkit.regions.tally import number_by_size
from segkit.sampling import Sample, sample_pixels
from segkit.segmentation import Segmentation

_K_WHILE_UNKNOWN = 12
# Searching fewer centres is quicker than looking a colour up in a large table.
_K_WORTH_RECALLING = 100


def segment_kmeans(features: PixelFeatures, method: KMeans, exact: bool) -> Segmentation:
    """Fit the centres on a sample, or on all pixels if `exact`; then label every pixel."""
    image = features.image
    k = None if method.n_clusters == "auto" else method.checked_n_clusters()
    points, weights, _ = (
        sample_pixels(features, image.n_valid) if exact else sample_for(features, k)
    )
    centers = fitted_centers(method, points, weights)
    classify = by_nearest(centers)
    if len(centers) > _K_WORTH_RECALLING:
        classify = recalling(classify, len(centers))
    labels, tally = label_pixels(features, classify, len(centers))
    if isinstance(method.init, str):
        tally, old_labels = number_by_size(labels, tally, image.channels)
        centers = centers[old_labels[1:] - 1]
    return Segmentation(image, labels, tally, features.space, centers)


def sample_for(features: PixelFeatures, k: int | None) -> Sample:
    """Return the pixels that k centres are fitted on, or that k is chosen on."""
    k = k or _K_WHILE_UNKNOWN
    return sample_pixels(features, max(8192, int(2048 * k**0.5), 32 * k), k)


def fitted_centers(method: KMeans, points: Floats, weights: Floats) -> Floats:
    """Fit a copy of `method`, with the k at the elbow in place of "auto"."""
    fitted = copy(method)
    if method.n_clusters == "auto":
        from segkit.cluster.elbow import choose_k

        fitted.n_clusters = choose_k(points, weights)
    return fitted.fit(points, sample_weight=weights).cluster_centers_

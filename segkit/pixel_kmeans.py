"""k-means and mean shift on the pixels of a picture, without clustering each pixel."""

from copy import copy

from segkit.cluster.kmeans import KMeans
from segkit.features import PixelFeatures
from segkit.labelling import by_nearest, label_pixels
from segkit.regions.tally import number_by_size
from segkit.sampling import Sample, sample_pixels
from segkit.segmentation import Segmentation


def kmeans_sample_size(n_clusters: int) -> int:
    return max(8192, 256 * n_clusters)


def with_chosen_k(method: KMeans, sample: Sample) -> KMeans:
    """Return a copy of `method` to fit, with the k at the elbow in place of "auto"."""
    chosen = copy(method)
    if method.n_clusters == "auto":
        from segkit.cluster.elbow import choose_k

        chosen.n_clusters = choose_k(sample.points, sample.weights)
    return chosen


def segment_kmeans(features: PixelFeatures, method: KMeans, exact: bool) -> Segmentation:
    """Fit the centres on a sample, or on all pixels if `exact`; then label every pixel."""
    image = features.image
    k = 12 if method.n_clusters == "auto" else method.checked_n_clusters()
    sample = sample_pixels(features, image.n_valid if exact else kmeans_sample_size(k), k)
    fitted = with_chosen_k(method, sample).fit(sample.points, sample_weight=sample.weights)
    centers = fitted.cluster_centers_
    labels, tally = label_pixels(features, by_nearest(centers), len(centers))
    if isinstance(method.init, str):
        tally, old_labels = number_by_size(labels, tally, image.channels)
        centers = centers[old_labels[1:] - 1]
    return Segmentation(image, labels, tally, features.space, centers)

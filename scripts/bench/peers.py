"""The peers, from an image to its labels, and the measures that compare their results."""

import cv2
import numpy as np

from segkit.support.arrays import Array


def as_rows(picture: Array) -> Array:
    return picture.reshape(picture.shape[0] * picture.shape[1], -1).astype(np.float32, copy=False)


def opencv_kmeans(picture: Array, k: int) -> Array:
    """As in the article: k-means++, 10 iterations, epsilon 1, 3 attempts."""
    criteria = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0)
    cv2.setRNGSeed(0)
    return cv2.kmeans(as_rows(picture), k, None, criteria, 3, cv2.KMEANS_PP_CENTERS)[1]


def faiss_kmeans(picture: Array, k: int) -> Array:
    """25 iterations on faiss's own sample, then every pixel is assigned."""
    import faiss

    rows = as_rows(picture)
    kmeans = faiss.Kmeans(rows.shape[1], k, niter=25, min_points_per_centroid=1)
    kmeans.train(rows)
    return kmeans.index.search(rows, 1)[1]


def squared_error(picture: Array, labels: Array) -> float:
    """Return the error of all pixels about their label's mean, in float64."""
    labels = labels.reshape(-1)
    counts = np.maximum(np.bincount(labels), 1)
    error = 0.0
    for channel in as_rows(picture).T:
        means = np.bincount(labels, channel) / counts
        error += float(np.square(channel - means[labels]).sum())
    return error


def agreement(first: Array, second: Array) -> float:
    """Return the share of equal labels, under the best one-to-one match of the labels."""
    from scipy.optimize import linear_sum_assignment

    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first.reshape(-1), second.reshape(-1)), 1)
    return float(counts[linear_sum_assignment(-counts)].sum() / first.size)

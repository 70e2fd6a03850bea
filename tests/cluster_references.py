"""The clustering methods written plainly in float64, to test the kernels against."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


def lloyd(points, centers, n_steps):
    for _ in range(n_steps):
        labels = cdist(points, centers).argmin(axis=1)
        centers = np.array([points[labels == j].mean(axis=0) for j in range(len(centers))])
    return centers, cdist(points, centers).argmin(axis=1)


def kernel_weights(places, points, bandwidth, kernel):
    squares = cdist(places, points, "sqeuclidean") / bandwidth**2
    return np.exp(-squares / 2) if kernel == "gaussian" else 1.0 * (squares <= 1)


def mean_shift(points, bandwidth, kernel, starts=None, weights=1):
    """Return the modes, and the mode of each start."""
    places = np.array(points if starts is None else starts, float)
    moving = np.arange(len(places))
    for _ in range(1000):
        pull = kernel_weights(places[moving], points, bandwidth, kernel) * weights
        moved = pull @ points / pull.sum(axis=1, keepdims=True)
        steps = np.linalg.norm(moved - places[moving], axis=1)
        places[moving] = moved
        moving = moving[steps > 1e-4 * bandwidth]
        if len(moving) == 0:
            break
    heights = (kernel_weights(places, points, bandwidth, kernel) * weights).sum(axis=1)
    modes, labels = [], np.full(len(places), -1)
    for peak in np.argsort(-heights):
        if labels[peak] < 0:
            near = np.linalg.norm(places - places[peak], axis=1) <= bandwidth
            labels[near & (labels < 0)] = len(modes)
            modes.append(places[peak])
    return np.array(modes), labels


def agreement(first, second):
    """Return the share of equal labels, under the best one-to-one match of the labels."""
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first.ravel(), second.ravel()), 1)
    return counts[linear_sum_assignment(-counts)].sum() / first.size

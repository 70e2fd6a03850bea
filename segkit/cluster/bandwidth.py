"""An estimate of mean shift's bandwidth."""

import numpy as np

from segkit.arrays import Floats, Planes
from segkit.cluster.nearest import nearest

# Beyond this, more points mean a larger picture of the same scene, not finer clusters.
B = dict(n=10_000, c=1.0, nn=1.0)
_N_PROBES = 512


def estimate_bandwidth(planes: Planes, weights: Floats, kernel: str) -> float:
    """Return a positive bandwidth that scales with the data.

    It is the normal-reference rule for a density's gradient, in as many dimensions as the points
    really fill. In many dimensions that would leave every point alone, so it is raised to the
    usual distance between neighbours.
    """
    shares = weights / weights.sum()
    centered = planes - planes[:, :1].astype(np.float64)
    centered -= (centered * shares).sum(axis=1, keepdims=True)
    covariance = np.einsum("in,jn->ij", centered * shares, centered)
    variance = float(np.trace(covariance))
    if variance == 0:
        return 1.0
    n_dims = 1 / np.square(covariance / variance).sum()
    n_points = min(max(len(weights), weights.sum()), B["n"])
    bandwidth = (
        B["c"] * (variance / n_dims) ** 0.5 * (4 / (n_dims + 4) / n_points) ** (1 / (n_dims + 6))
    )
    if n_dims > 3:
        bandwidth = max(bandwidth, B["nn"] * _neighbor_distance(centered, shares) / 2)
    # A ball of this radius has the variance of the Gaussian.
    return float(bandwidth * (n_dims + 2) ** 0.5 if kernel == "flat" else bandwidth)


def _neighbor_distance(planes: Planes, shares: Floats) -> float:
    """Return the median distance from one sample of the points to the nearest of another."""
    rng = np.random.default_rng(0)
    count = min(len(shares), 2 * _N_PROBES)
    chosen = rng.choice(len(shares), count, replace=False, p=shares)
    _, distances = nearest(planes.take(chosen[::2], axis=1), planes.T[chosen[1::2]])
    return float(np.median(distances)) ** 0.5

"""An estimate of mean shift's bandwidth."""

import numpy as np

from segkit.cluster.density import Climb
from segkit.cluster.grid import binned
from segkit.cluster.importance import subsample
from segkit.cluster.modes import Modes
from segkit.cluster.nearest import nearest
from segkit.support.arrays import Floats, Planes

# Beyond this, more points mean a larger image of the same scene, not finer clusters.
_ENOUGH_POINTS = 10_000
_N_PROBES = 512
_MAJOR_SHARE, _ENOUGH_MAJOR, _MOST_MINOR = 0.01, 5, 6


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
    n_points = min(max(len(weights), weights.sum()), _ENOUGH_POINTS)
    bandwidth = (variance / n_dims) ** 0.5 * (4 / (n_dims + 4) / n_points) ** (1 / (n_dims + 6))
    if n_dims > 3:
        bandwidth = max(bandwidth, _neighbor_distance(centered, shares) / 2)
    # A flat window climbs Epanechnikov's density, which at this radius has the same variance.
    return float(bandwidth * (n_dims + 4) ** 0.5 if kernel == "flat" else bandwidth)


def handful_factor(planes: Planes, weights: Floats, narrowest: float) -> float:
    """Return what to multiply the estimate by, so that an image has a handful of colours.

    Colours run into one another, so the estimate alone can leave a photograph one mode, or, with
    a small subject on a plain background, dozens of specks. The Gaussian's bandwidth is not taken
    below `narrowest`, where it would find only noise.
    """
    estimate = estimate_bandwidth(planes, weights, "gaussian")
    if len(planes) > 3:  # Here a grid hardly thins the points.
        planes, weights = subsample(planes, weights, 1500, 8, np.random.default_rng(0))

    def count_modes(factor: float) -> tuple[int, int]:
        width = factor * estimate
        cells = binned(planes, weights, width / 2)
        climb = Climb(width, "gaussian", max_iter=60, tol=width / 500)
        modes = Modes.climbed(cells.means, cells.weights, climb, width / 4)
        is_major = np.bincount(modes.of_start, cells.weights) >= _MAJOR_SHARE * weights.sum()
        return int(is_major.sum()), int((~is_major).sum())

    factor, (n_major, n_minor) = 1.0, count_modes(1.0)
    if n_minor > _MOST_MINOR:
        for wider in (1.3, 1.7, 2.2, 2.9):
            n_major, n_minor = count_modes(wider)
            factor = wider if n_major > 1 else factor
            if n_minor <= _MOST_MINOR:
                break
        return factor
    for narrower in (0.75, 0.56, 0.42, 0.32):
        if n_major >= _ENOUGH_MAJOR or narrower * estimate < narrowest:
            break
        more_major, n_minor = count_modes(narrower)
        if n_minor > (_MOST_MINOR if n_major > 2 else 3 * _MOST_MINOR):
            break
        if more_major > n_major:
            factor, n_major = narrower, more_major
    return factor


def _neighbor_distance(planes: Planes, shares: Floats) -> float:
    """Return the median distance from one sample of the points to the nearest of another."""
    # Merged and sorted, points give one answer in any order, whether repeated or weighted.
    planes, places = np.unique(planes, axis=1, return_inverse=True)
    shares = np.bincount(places, shares).astype(np.float64)
    rng = np.random.default_rng(0)
    count = min(len(shares), 2 * _N_PROBES)
    chosen = rng.choice(len(shares), count, replace=False, p=shares)
    _, distances = nearest(planes.take(chosen[::2], axis=1), planes.T[chosen[1::2]])
    return float(np.median(distances)) ** 0.5

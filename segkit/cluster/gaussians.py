"""Gaussian classes: which one explains a point best, and how far the point is from all of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.kernels import gaussians as kernels
from segkit.support.arrays import Floats, Labels, Planes


class Gaussians(NamedTuple):
    """K classes, prepared once for scoring many chunks. Make them with `gaussians`."""

    means: Floats
    """(K, P), padded with zeros for the kernel."""
    factors: Floats
    """(K, P, P) lower triangular matrices, each of which whitens its class."""
    costs: Floats
    """(K,) what is added to a squared distance to give -2 log(prior * density), bar a constant."""

    def classify(self, planes: Planes) -> tuple[Labels, Floats]:
        """Return each point's most probable class, from 0, and its smallest squared Mahalanobis
        distance to any class. Arithmetic is in the type of `planes`.
        """
        labels = np.empty(planes.shape[1], np.int32)
        smallest = np.empty(planes.shape[1], planes.dtype)
        means, factors, costs = (part.astype(planes.dtype, copy=False) for part in self)
        kernels.classify(planes, means, factors, costs, labels, smallest)
        return labels, smallest

    def disown(self, planes: Planes, distance: float, labels: Labels) -> None:
        """Give label K to the points beyond this Mahalanobis distance from every class."""
        means, factors = (part.astype(planes.dtype, copy=False) for part in self[:2])
        kernels.disown(planes, means, factors, planes.dtype.type(distance**2), labels)

    def squared_distances(self, planes: Planes) -> Floats:
        """Return the (K, N) squared Mahalanobis distances."""
        alone = (Gaussians(*(part[k : k + 1] for part in self)) for k in range(len(self.means)))
        return np.stack([one_class.classify(planes)[1] for one_class in alone])


def gaussians(means: Floats, covariances: Floats, log_priors: Floats | None) -> Gaussians:
    """Prepare (K, D) means, (K, D, D) invertible covariances and (K,) log priors for scoring.

    Without priors, the Mahalanobis distance alone decides.
    """
    try:
        roots = np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError as error:
        raise SegkitError("a class's covariance is not positive definite; fit it again") from error
    # Inverting rows of one size keeps columns in small units precise.
    deviations = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    factors = np.tril(np.linalg.inv(roots / deviations[:, :, None])) / deviations[:, None, :]
    costs = np.zeros(len(means))
    if log_priors is not None:
        costs = 2 * (np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1) - log_priors)
    padding = (0, -means.shape[1] % kernels.GROUP)
    return Gaussians(
        np.ascontiguousarray(np.pad(means, ((0, 0), padding))),
        np.ascontiguousarray(np.pad(factors, ((0, 0), padding, padding))),
        costs - costs.min(),
    )

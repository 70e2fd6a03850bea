"""A weighted sample of an image's pixels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segkit.cluster.importance import Importance, pilot_size, spread_positions
from segkit.features.pixels import PixelFeatures
from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.support.arrays import Array, Floats, Planes

_WHITENING_SAMPLE_SIZE = 1 << 15


class Sample(NamedTuple):
    points: Floats
    """(N, D) features."""
    weights: Floats
    """(N,) how many pixels each point stands for."""
    positions: Array
    """(N,) flat positions in the image."""


def sample_pixels(features: PixelFeatures, size: int, n_clusters: int = 8) -> Sample:
    """Return about `size` pixels, or all of them if there are not many more.

    Every pixel is looked at, and one that lies far from the `n_clusters` main colours is kept
    however rare it is. The same image always gives the same sample.
    """
    image = features.image
    if image.n_valid <= 2 * size:
        everywhere = np.arange(image.n_pixels)[image.valid_in(0, image.n_pixels)]
        return Sample(features.at(everywhere).T, np.ones(len(everywhere)), everywhere)

    rng = np.random.default_rng(0)
    pilot = spread_positions(image.n_valid, pilot_size(n_clusters), rng)
    if image.valid is not None:
        pilot = np.flatnonzero(image.valid)[pilot]
    importance = Importance.from_pilot(features.at(pilot), n_clusters, size / image.n_valid, rng)

    def draw(where: slice | Array) -> tuple[Planes, Floats, Array]:
        planes = features.at(where)
        first = where.start if isinstance(where, slice) else int(where[0])
        indices, weights = importance.draw(planes, None, seed=first)
        positions = indices + first if isinstance(where, slice) else where[indices]
        return planes.take(indices, axis=1), weights, positions

    planes, weights, positions = zip(*features.map(draw), strict=True)
    return Sample(np.hstack(planes).T, np.concatenate(weights), np.concatenate(positions))


def features_of(
    image: Image,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    texture: bool = False,
) -> PixelFeatures:
    """Return the features that these options ask for. Whitening is fitted on a sample."""
    image = image.require_pixels()
    plain = FeatureSpace.of(image, space, spatial_weight, texture)
    features = PixelFeatures.of(image, plain, ignores_strays=True)
    if not whiten:
        return features
    sample = sample_pixels(features, _WHITENING_SAMPLE_SIZE)
    return replace(features, space=whitened(features.space, sample.points, sample.weights))


def whitened(space: FeatureSpace, points: Floats, weights: Floats) -> FeatureSpace:
    """Return the space in which these points have no correlation and unit variance."""
    from segkit.cluster.whiten import Whitener

    whitener = Whitener().fit(points, sample_weight=weights)
    return replace(space, whitening=(whitener.mean_, np.ascontiguousarray(whitener.matrix_)))

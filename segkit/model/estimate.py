"""Estimating a model's clusters from sampled pixels."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

import numpy as np

from segkit.cluster.bayes import BayesClassifier, invertible_covariances
from segkit.cluster.moments import Moments
from segkit.draw.palette import distinct_colors
from segkit.errors import SegkitError
from segkit.features.sampling import whitened
from segkit.features.space import FeatureSpace
from segkit.image.color import hex_colors
from segkit.methods.kmeans import KMeans
from segkit.methods.meanshift import MeanShift
from segkit.model.classes import MAX_CLUSTERS, Cluster, default_name
from segkit.model.classifier import gaussians_of
from segkit.model.model import Model
from segkit.model.pool import Pixels
from segkit.support.arrays import Array, Floats, Labels, Planes

# Every cluster is widened by this share of the range from black to white: a change that is
# barely visible, as from another exposure or JPEG, should not make a flat colour unknown.
_TOLERANCE = 0.01
_KNOWN_SHARE = 0.996


def feature_space(
    pixels: Pixels, space: str | None, spatial_weight: float, whiten: bool
) -> FeatureSpace:
    if space == "bands" and pixels.kind.channels == "color":
        space = "rgb"  # The same values, in an order that holds for BGR and RGB input alike.
    plain = FeatureSpace.of(pixels.image, space, spatial_weight)
    return whitened(plain, pixels.planes(plain).T, pixels.weights) if whiten else plain


def check_count(count: int) -> None:
    if count > MAX_CLUSTERS:
        raise SegkitError(
            f"a model holds at most {MAX_CLUSTERS} clusters, not {count}; ask for fewer"
        )


def cluster_model(pixels: Pixels, space: FeatureSpace, method: KMeans | MeanShift) -> Model:
    planes = pixels.planes(space)
    landmarks = method.landmarks(planes, pixels.weights, space)
    check_count(landmarks.labels.max() + 1)
    labels = landmarks.label(planes)
    moments = Moments.of(planes.T, pixels.weights, labels)
    shapes = moments.means, _covariances(moments, space)
    clusters = _described(pixels, labels, *shapes, _default_colors(len(moments.means)))
    distance = _unknown_distance(clusters, planes, pixels.weights)
    return Model(pixels.kind, space, clusters, landmarks, distance)


def taught_model(
    pixels: Pixels,
    space: FeatureSpace,
    strokes: Pixels,
    labels: Labels,
    colors: Sequence[str] | None,
    method: BayesClassifier,
) -> Model:
    """Learn from scribbled pixels, `strokes`; `pixels` are a sample of the whole images."""
    points, weights = strokes.planes(space).T, strokes.weights
    bayes = copy(method).fit(points, labels, weights)
    # A rough stroke strays into its neighbours, so what one fit disowns is left out of the next.
    for _ in range(2):
        is_own = bayes.predict(points) == labels
        is_clear = np.bincount(labels, weights * is_own) > np.bincount(labels, weights) / 2
        kept_weights = weights * (is_own | ~is_clear[labels])
        bayes.fit(points, labels, kept_weights)
    shapes = bayes.means_, bayes.covariances_ + _tolerance(space)
    colors = colors or _default_colors(len(bayes.means_))
    taught = _described(strokes._replace(weights=kept_weights), labels, *shapes, colors)

    planes = pixels.planes(space)
    sizes = np.bincount(gaussians_of(taught).classify(planes)[0], pixels.weights, len(taught))
    clusters = tuple(c._replace(share=_share(n, sizes)) for c, n in zip(taught, sizes, strict=True))
    return Model(
        pixels.kind, space, clusters, None, _unknown_distance(clusters, planes, pixels.weights)
    )


def _covariances(moments: Moments, space: FeatureSpace) -> Floats:
    widened = moments._replace(covariances=moments.covariances + _tolerance(space))
    return invertible_covariances(widened, np.dtype(space.dtype), noise=0.0)


def _tolerance(space: FeatureSpace) -> Floats:
    stretch = np.eye(space.n_dims) if space.whitening is None else space.whitening[1]
    return (_TOLERANCE * space.span) ** 2 * stretch.T @ stretch


def _default_colors(count: int) -> list[str]:
    return [f"#{bytes(rgb).hex()}" for rgb in distinct_colors(count)[1:].tolist()]


def _share(size: float, sizes: Array) -> float:
    return float(f"{size / sizes.sum():.4g}")


def _described(
    pixels: Pixels, labels: Labels, means: Floats, covariances: Floats, colors: Sequence[str]
) -> tuple[Cluster, ...]:
    sizes = np.bincount(labels, pixels.weights)
    sums = [np.bincount(labels, pixels.weights * band) for band in pixels.values.T]
    looks = hex_colors(np.transpose(sums) / sizes[:, None], pixels.image)
    return tuple(
        Cluster(
            default_name(i + 1), colors[i], looks[i], _share(size, sizes), means[i], covariances[i]
        )
        for i, size in enumerate(sizes)
    )


def _unknown_distance(clusters: Sequence[Cluster], planes: Planes, weights: Floats) -> float:
    """Return what a Gaussian hardly ever exceeds, or more if these pixels have longer tails."""
    # The chi-square distribution's upper one in a million (Wilson and Hilferty, 1931).
    spread = 2 / (9 * len(planes))
    limit = len(planes) * (1 - spread + 4.75 * spread**0.5) ** 3
    _, squares = gaussians_of(clusters).classify(planes)
    if weights[squares <= limit].sum() < _KNOWN_SHARE * weights.sum():
        limit = np.quantile(squares, _KNOWN_SHARE, weights=weights, method="inverted_cdf")
    return round(float(limit) ** 0.5 + 0.005, 2)

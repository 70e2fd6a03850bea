"""Estimating a model's clusters from sampled pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from segkit.cluster.bayes import BayesClassifier, invertible_covariances
from segkit.cluster.mixture import Mixture
from segkit.cluster.moments import Moments
from segkit.draw.palette import distinct_colors
from segkit.errors import SegkitError
from segkit.features.sampling import whitened
from segkit.features.space import FeatureSpace
from segkit.image.color import hex_colors
from segkit.methods.kmeans import KMeans
from segkit.methods.meanshift import MeanShift
from segkit.model.classes import MAX_CLUSTERS, Cluster, default_name
from segkit.model.classifier import one_each
from segkit.model.model import Model
from segkit.model.patches import Patch
from segkit.model.pool import Pixels
from segkit.model.selection import choose
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Labels, Planes

# Every cluster is widened by this share of the range from black to white: a change that is
# barely visible, as from another exposure or JPEG, should not make a flat colour unknown.
_TOLERANCE = 0.01
_KNOWN_SHARE = 0.996


def feature_space(
    pixels: Pixels, space: str | None, spatial_weight: float, whiten: bool, texture: bool
) -> FeatureSpace:
    if space == "bands" and pixels.kind.channels == "color":
        space = "rgb"  # The same values, in an order that holds for BGR and RGB input alike.
    plain = FeatureSpace.of(pixels.image, space, spatial_weight, texture)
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
    distance = _unknown_distance(one_each(clusters), planes, pixels.weights)
    return Model(pixels.kind, space, clusters, landmarks, distance)


def taught_model(
    pixels: Pixels,
    space: FeatureSpace,
    patches: Sequence[Patch],
    labels: Labels,
    colors: Sequence[str] | None,
    plain: BayesClassifier | None,
    needs_texture: bool,
) -> Model:
    """Learn from the strokes in `patches`; `pixels` are a sample of the whole images."""
    noise = 0 if plain is None else checks.not_negative("noise", plain.noise)
    floor = _tolerance(space) + noise**2 * np.eye(space.n_dims)
    mixture, context, validation, areas = choose(
        patches, labels, space, floor, is_plain=plain is not None, needs_texture=needs_texture
    )
    strokes = Pixels.joined(
        [Pixels.at(p.tile, p.positions, np.ones(len(p.codes))) for p in patches]
    )
    planes = pixels.planes(space)
    if areas is None:
        areas = np.bincount(mixture.predict(planes), pixels.weights, labels.max() + 1)
    taught = _described(strokes, labels, *mixture.pooled(), colors or _default_colors(len(areas)))
    clusters = tuple(c._replace(share=_share(n, areas)) for c, n in zip(taught, areas, strict=True))
    distance = _unknown_distance(mixture, planes, pixels.weights)
    split = mixture if len(mixture.classes) > len(clusters) else None
    return Model(pixels.kind, space, clusters, None, distance, split, context, validation)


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


def _unknown_distance(shapes: Mixture, planes: Planes, weights: Floats) -> float:
    """Return what a Gaussian hardly ever exceeds, or more if these pixels have longer tails."""
    # The chi-square distribution's upper one in a million (Wilson and Hilferty, 1931).
    spread = 2 / (9 * len(planes))
    limit = len(planes) * (1 - spread + 4.75 * spread**0.5) ** 3
    _, squares = shapes.gaussians.classify(planes)
    if weights[squares <= limit].sum() < _KNOWN_SHARE * weights.sum():
        limit = np.quantile(squares, _KNOWN_SHARE, weights=weights, method="inverted_cdf")
    return round(float(limit) ** 0.5 + 0.005, 2)

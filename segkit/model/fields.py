"""From a model's JSON to its fields, checking each. A fault raises an error of any kind."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from segkit.cluster.landmarks import Landmarks
from segkit.cluster.mixture import Mixture
from segkit.features import bank
from segkit.features.space import FeatureSpace
from segkit.image import color
from segkit.image.image import MAX_BANDS
from segkit.image.value_range import ValueRange
from segkit.model.classes import MAX_CLUSTERS, Cluster
from segkit.model.classifier import one_each
from segkit.model.context import Context, texture_space
from segkit.model.kind import ImageKind
from segkit.model.validation import Validation
from segkit.support import checks
from segkit.support.arrays import Floats, Labels

_MOST_SMOOTHING = 100


def checked_fields(document: dict[str, Any]) -> dict[str, Any]:
    checks.whole_number("version", document["version"])
    kind = _kind(document["pictures"])
    space = _space(document["features"], kind, document["pictures"]["value_range"])
    if not 1 <= len(document["clusters"]) <= MAX_CLUSTERS:
        raise ValueError(f"it must have 1 to {MAX_CLUSTERS} clusters")
    clusters = tuple(_cluster(entry, space.n_dims) for entry in document["clusters"])
    _checked(one_each(clusters))
    entry = document["landmarks"]
    # Version 1 has none of these.
    mixture, context, scores = map(document.get, ("mixture", "context", "validation"))
    if (entry or space.texture) and (mixture or context):
        raise ValueError("only a taught model has a mixture or a context")
    return {
        "kind": kind,
        "space": space,
        "clusters": clusters,
        "landmarks": None if entry is None else _landmarks(entry, len(clusters), space.n_dims),
        "unknown_distance": checks.positive("unknown_distance", document["unknown_distance"]),
        "mixture": _mixture(mixture, len(clusters), space.n_dims),
        "context": None if context is None else _context(context, len(clusters), space),
        "validation": scores
        and Validation(*(checks.not_negative(key, scores[key]) for key in Validation._fields)),
    }


def _kind(entry: dict[str, Any]) -> ImageKind:
    channels = checks.one_of("channels", entry["channels"], ("color", "gray", "bands"))
    count = checks.whole_number("n_channels", entry["n_channels"])
    if count != {"color": 3, "gray": 1}.get(channels, min(count, MAX_BANDS)):
        raise ValueError(f"{channels} cannot have {count} channels")
    types = [
        "float",
        "bool",
        *(f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)),
    ]
    sample_type = checks.one_of("sample_type", entry["sample_type"], types)
    if (names := entry.get("band_names")) is None:  # Version 1 has none.
        return ImageKind(channels, count, sample_type)
    if not isinstance(names, list) or [type(name) for name in names] != [str] * count:
        raise ValueError(f"band_names must be {count} names")
    return ImageKind(channels, count, sample_type, tuple(names))


def _space(entry: dict[str, Any], kind: ImageKind, value_range: Any) -> FeatureSpace:
    spaces = ["bands"] if kind.channels == "bands" else [*color.SPACES, "bands"]
    plain = FeatureSpace(
        checks.one_of("space", entry["space"], spaces),
        kind.n_channels,
        ValueRange.checked(value_range),
        checks.not_negative("spatial_weight", entry["spatial_weight"]),
        texture=_filters(entry.get("texture", [])),
    )
    if (whitening := entry["whitening"]) is None:
        return plain
    n_axes, n_dims = len(plain.axes), len(whitening["matrix"][0])
    matrix = _numbers(whitening, "matrix", n_axes, n_dims)
    return replace(plain, whitening=(_numbers(whitening, "mean", n_axes), matrix))


def _cluster(entry: dict[str, Any], n_dims: int) -> Cluster:
    if not isinstance(entry["name"], str) or not entry["name"].strip():
        raise ValueError("a cluster's name must be text")
    for key in ("color", "mean_color"):
        if not re.fullmatch("#[0-9a-fA-F]{6}", str(entry[key])):
            raise ValueError(f"{key} must be #rrggbb, not {entry[key]!r}")
    return Cluster(
        entry["name"],
        entry["color"],
        entry["mean_color"],
        checks.not_negative("share", entry["share"]),
        _numbers(entry, "mean", n_dims),
        _numbers(entry, "covariance", n_dims, n_dims),
    )


def _landmarks(entry: dict[str, Any], n_clusters: int, n_dims: int) -> Landmarks:
    if set(entry["clusters"]) != set(range(1, n_clusters + 1)):
        raise ValueError(f"the landmarks must cover clusters 1 to {n_clusters}")
    labels = np.array(entry["clusters"], np.int32) - 1
    return Landmarks(_numbers(entry, "points", len(labels), n_dims), labels)


def _filters(names: list[str]) -> bank.Filters:
    filters = tuple(bank.BY_NAME[checks.one_of("a filter", name, bank.BY_NAME)] for name in names)
    is_color = [one.family == "color" for one in filters]
    if len(set(filters)) < len(filters) or is_color != [n == 0 for n in range(len(filters))]:
        raise ValueError("texture must list one color filter, and then others, each once")
    return filters


def _mixture(entry: dict[str, Any] | None, n_clusters: int, n_dims: int) -> Mixture | None:
    if entry is None:
        return None
    classes = _numbered_from_1(entry, "clusters")
    weights = _numbers(entry, "weights", len(classes))
    if classes[-1] + 1 != n_clusters or (np.diff(classes) < 0).any() or weights.min() <= 0:
        raise ValueError(f"a mixture must give weight to clusters 1 to {n_clusters}, in order")
    means = _numbers(entry, "means", len(classes), n_dims)
    return _checked(
        Mixture(classes, weights, means, _numbers(entry, "covariances", *means.shape, n_dims))
    )


def _context(entry: dict[str, Any], n_clusters: int, space: FeatureSpace) -> Context:
    groups, texture = _numbered_from_1(entry, "groups"), _filters(entry["texture"])
    smoothing = checks.positive("smoothing", entry["smoothing"])
    mixture = _mixture(entry["mixture"], n_clusters, texture_space(space, texture).n_dims)
    if len(groups) != n_clusters or bool(texture) != bool(mixture) or smoothing > _MOST_SMOOTHING:
        raise ValueError(
            f"a context needs {n_clusters} groups, a mixture for its texture, and a smoothing "
            f"of at most {_MOST_SMOOTHING}"
        )
    return Context(groups, texture, mixture, smoothing)


def _checked(mixture: Mixture) -> Mixture:
    _ = mixture.gaussians  # Making them refuses a covariance that is not one.
    return mixture


def _numbered_from_1(entry: dict[str, Any], key: str) -> Labels:
    numbers = entry[key]
    if set(numbers) != set(range(1, len(set(numbers)) + 1)):
        raise ValueError(f"{key} must count from 1, without gaps")
    return np.array(numbers, np.int32) - 1


def _numbers(entry: dict[str, Any], key: str, *shape: int) -> Floats:
    values = checks.numbers(key, entry[key]).astype(np.float64)
    if values.shape != shape or not values.size or not np.isfinite(values).all():
        raise ValueError(f"{key} must be {' by '.join(map(str, shape))} numbers")
    return values

"""A model as JSON."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from segkit.cluster.landmarks import Landmarks
from segkit.errors import SegkitError
from segkit.export.atomic import atomic_file
from segkit.features.space import FeatureSpace
from segkit.image import color
from segkit.image.image import MAX_BANDS
from segkit.image.value_range import ValueRange
from segkit.model.classes import MAX_CLUSTERS, Cluster
from segkit.model.classifier import gaussians_of
from segkit.model.kind import ImageKind
from segkit.model.parameters import Parameters
from segkit.support import checks
from segkit.support.arrays import FilePath, Floats
from segkit.support.text import about_file, storable

FORMAT, VERSION = "segkit model", 2
_MAX_BYTES = 1 << 28
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")


def write_model(path: FilePath, model: Parameters) -> None:
    text = json.dumps(_document(model), indent=2, ensure_ascii=False, default=np.ndarray.tolist)
    text = _LIST_OF_NUMBERS.sub(lambda match: json.dumps(json.loads(match[0])), text)
    with atomic_file(path) as file:
        file.write(storable(text + "\n").encode())


def _document(model: Parameters) -> dict[str, Any]:
    space, whitening = model.space, model.space.whitening
    landmarks = model.landmarks
    return {
        "format": FORMAT,
        "version": VERSION,
        "pictures": model.kind._asdict() | {"value_range": space.value_range},
        "features": {
            "space": space.space,
            "spatial_weight": space.spatial_weight,
            "whitening": whitening and {"mean": whitening[0], "matrix": whitening[1]},
        },
        "unknown_distance": model.unknown_distance,
        "clusters": [c._replace(name=storable(c.name))._asdict() for c in model.clusters],
        "landmarks": landmarks and {"clusters": landmarks.labels + 1, "points": landmarks.points},
    }


def read_model(path: FilePath) -> dict[str, Any]:
    """Return the fields of a Model."""
    with about_file(path):
        if Path(path).stat().st_size > _MAX_BYTES:
            raise SegkitError("this is too large to be a model; make one with segkit fit")
        try:
            document = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError) as error:
            cause: object = error if isinstance(error, json.JSONDecodeError) else "it is not text"
            raise SegkitError(f"not a model, or a damaged one ({cause}); fit it again") from error
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise SegkitError("not a segkit model; make one with segkit fit")
        version = document.get("version")
        if isinstance(version, int | float) and version > VERSION:
            raise SegkitError(
                f"the model has format version {version}, newer than this segkit's {VERSION}; "
                "upgrade segkit"
            )
        try:
            return _fields(document)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise SegkitError(f"the model is damaged ({cause}); fit it again") from error


def _fields(document: dict[str, Any]) -> dict[str, Any]:
    checks.whole_number("version", document["version"])
    kind = _kind(document["pictures"])
    space = _space(document["features"], kind, document["pictures"]["value_range"])
    if not 1 <= len(document["clusters"]) <= MAX_CLUSTERS:
        raise ValueError(f"it must have 1 to {MAX_CLUSTERS} clusters")
    clusters = tuple(_cluster(entry, space.n_dims) for entry in document["clusters"])
    gaussians_of(clusters)  # Refuses a covariance that is not one.
    entry = document["landmarks"]
    return {
        "kind": kind,
        "space": space,
        "clusters": clusters,
        "landmarks": None if entry is None else _landmarks(entry, len(clusters), space.n_dims),
        "unknown_distance": checks.positive("unknown_distance", document["unknown_distance"]),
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
    settings = (
        checks.one_of("space", entry["space"], spaces),
        kind.n_channels,
        ValueRange.checked(value_range),
        checks.not_negative("spatial_weight", entry["spatial_weight"]),
    )
    if (whitening := entry["whitening"]) is None:
        return FeatureSpace(*settings)
    n_axes, n_dims = len(FeatureSpace(*settings).axes), len(whitening["matrix"][0])
    matrix = _numbers(whitening, "matrix", n_axes, n_dims)
    return FeatureSpace(*settings, (_numbers(whitening, "mean", n_axes), matrix))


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


def _numbers(entry: dict[str, Any], key: str, *shape: int) -> Floats:
    values = checks.numbers(key, entry[key]).astype(np.float64)
    if values.shape != shape or not values.size or not np.isfinite(values).all():
        raise ValueError(f"{key} must be {' by '.join(map(str, shape))} numbers")
    return values

"""A model as JSON."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from segkit.cluster.mixture import Mixture
from segkit.errors import SegkitError
from segkit.export.atomic import atomic_file
from segkit.model.fields import checked_fields
from segkit.model.parameters import Parameters
from segkit.support.arrays import FilePath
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
    landmarks, context = model.landmarks, model.context
    return {
        "format": FORMAT,
        "version": VERSION,
        "pictures": model.kind._asdict() | {"value_range": space.value_range},
        "features": {
            "space": space.space,
            "spatial_weight": space.spatial_weight,
            "texture": [str(one) for one in space.texture],
            "whitening": whitening and {"mean": whitening[0], "matrix": whitening[1]},
        },
        "unknown_distance": model.unknown_distance,
        "clusters": [c._replace(name=storable(c.name))._asdict() for c in model.clusters],
        "landmarks": landmarks and {"clusters": landmarks.labels + 1, "points": landmarks.points},
        "mixture": _mixture_entry(model.mixture),
        "context": context
        and {
            "groups": context.groups + 1,
            "texture": [str(one) for one in context.texture],
            "mixture": _mixture_entry(context.mixture),
            "smoothing": context.smoothing,
        },
        "validation": model.validation and model.validation._asdict(),
    }


def _mixture_entry(mixture: Mixture | None) -> dict[str, Any] | None:
    if mixture is None:
        return None
    shapes = {
        "weights": mixture.weights,
        "means": mixture.means,
        "covariances": mixture.covariances,
    }
    return {"clusters": mixture.classes + 1} | shapes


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
            return checked_fields(document)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise SegkitError(f"the model is damaged ({cause}); fit it again") from error

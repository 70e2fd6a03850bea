"""Fitting a model on strokes."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from segkit.cluster.bayes import BayesClassifier
from segkit.errors import SegkitError, SegkitWarning
from segkit.image.tiles import Tile
from segkit.model import estimate
from segkit.model.model import Model
from segkit.model.patches import Patch, fewer, patches_of
from segkit.model.pool import Pool, sample_tile
from segkit.read.inputs import is_folder
from segkit.read.masks import files_for, mask_files
from segkit.read.options import ReadOptions
from segkit.read.scribbles import MAX_CLASSES, find_strokes
from segkit.read.sources import parts_of
from segkit.support.text import counted, printable

_MOST_STROKE_PIXELS = 1 << 16


def teach(
    sources: Sequence[Any],
    scribbles: Sequence[Any],
    reading: ReadOptions,
    features: dict[str, Any],
    method: object = None,
) -> Model:
    """`scribbles` has one folder, or for each source an image or None."""
    if method is not None and not isinstance(method, BayesClassifier):
        raise SegkitError(f"with scribbles, method must be BayesClassifier, not {method!r}")
    pool, kinds, n_strokes = Pool(), set(), 0
    patches: list[Patch] = []
    for source, drawn in zip(sources, _paired(sources, scribbles), strict=True):
        if drawn is None:  # It still shows what the images are like.
            samples = [s for part in parts_of(source, reading) for s in sample_tile(part())]
        else:
            tile = Tile.whole(reading.image(source).cleaned)
            is_rgb_array = isinstance(drawn, np.ndarray) and tile.image.channels == "rgb"
            layer = ReadOptions(channels="rgb" if is_rgb_array else None).image(drawn)
            strokes, samples = find_strokes(layer, tile.image), sample_tile(tile)
            if len(strokes.positions):
                positions, codes, are_colors = strokes.thinned(_MOST_STROKE_PIXELS)
                patches = fewer([*patches, *patches_of(tile, positions, codes, n_strokes)])
                n_strokes += len(positions)
                kinds.add(are_colors)
        for pixels in samples:
            pool.add(pixels)

    codes = np.concatenate([patch.codes for patch in patches]) if patches else np.empty(0)
    classes, labels = np.unique(codes, return_inverse=True)
    if len(kinds) > 1:
        raise SegkitError("some scribbles are in colour and some in grey; draw all in one way")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise SegkitError(
            f"the scribbles must mark 2 to {MAX_CLASSES} classes, not {len(classes)}; "
            "draw each in its own colour on a transparent layer, and save it as PNG"
        )
    pixels = pool.pixels()
    colors_only: dict[str, Any] = features | {"texture": False}
    return estimate.taught_model(
        pixels,
        estimate.feature_space(pixels, **colors_only),
        [
            p._replace(tile=p.tile._replace(image=pixels.kind.arranged(p.tile.image)))
            for p in patches
        ],
        labels.astype(np.int32),
        [f"#{code:06x}" for code in classes] if kinds == {True} else None,
        method,
        features["texture"],
    )


def _paired(sources: Sequence[Any], scribbles: Sequence[Any]) -> Sequence[Any]:
    first = scribbles[0] if len(scribbles) == 1 else None
    if not (isinstance(first, str | os.PathLike) and is_folder(folder := Path(first))):
        if len(sources) != len(scribbles):
            raise SegkitError(
                f"{len(sources)} images need as many scribbles, not {len(scribbles)}; or name a "
                "folder in which some have one under their own stem"
            )
        return scribbles
    if not all(isinstance(source, Path) for source in sources):
        raise SegkitError("a folder of scribbles goes with files; for arrays, give a list")
    found = [files_for(source, folder) for source in sources]
    for source, files in zip(sources, found, strict=True):
        if len(files) > 1 or any(source.samefile(path) for path in files):
            raise SegkitError(
                f"{printable(folder)} may hold one file named {printable(source.stem)}.*, with "
                "its strokes; keep the images in another folder"
            )
    if unused := sorted(set(mask_files(folder)).difference(*found)):
        message = (
            f"no input has the stem of {counted(len(unused), 'scribble')}, such as {unused[0]}"
        )
        warnings.warn(printable(message), SegkitWarning, stacklevel=4)
    return [files[0] if files else None for files in found]

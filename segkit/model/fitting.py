"""Fitting one model on many images."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.bayes import BayesClassifier
from segkit.errors import SegkitError
from segkit.image.tiles import Tile
from segkit.methods.kmeans import KMeans
from segkit.methods.meanshift import MeanShift
from segkit.model import estimate
from segkit.model.model import Model
from segkit.model.pool import Pixels, Pool, sample_tile
from segkit.read.options import ReadOptions, Source
from segkit.read.sources import Part, each_source, grid_windows, parts_of
from segkit.support.arrays import is_dask_array
from segkit.support.parallel import Workers

Method = KMeans | MeanShift | BayesClassifier
_MOST_STROKE_PIXELS = 1 << 16


def fit(
    pictures: Source | Iterable[Source],
    method: Method | None = None,
    *,
    scribbles: Source | Sequence[Source] | None = None,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Model:
    """Find one set of classes for many images, in memory that does not grow with their number.

    Args:
        pictures: A file, folder, video, array or Dask array, or any iterable of them.
        method: `KMeans` (with k = 8 by default) or `MeanShift`; with scribbles, `BayesClassifier`.
        scribbles: For each image, one of its size with a rough stroke in each class: a colour
            to a class on a transparent, black or white background, or whole numbers on zero.
        space, spatial_weight, whiten, channels, mask, value_range: As in `segment`.

    Returns:
        A `Model`, whose `apply` labels any image of the same kind.

    Example:
        >>> segkit.fit(["images/cat.jpg", "images/coffee.jpg"], segkit.KMeans(2))
        <Model for uint8 colour: cluster 1, cluster 2, unknown>
    """
    reading = ReadOptions(mask=mask, channels=channels, value_range=value_range)
    features = {"space": space, "spatial_weight": spatial_weight, "whiten": whiten}
    if scribbles is not None:
        drawn: list[Any] = list(scribbles) if isinstance(scribbles, list | tuple) else [scribbles]
        return teach(list(each_source(pictures)), drawn, reading, features, method)
    return fit_sources(each_source(pictures), reading, features, method or KMeans())


def fit_sources(
    sources: Iterable[Any],
    reading: ReadOptions,
    features: dict[str, Any],
    method: object,
    workers: Workers | None = None,
) -> Model:
    if not isinstance(method, KMeans | MeanShift):
        raise SegkitError(f"without scribbles, method must be KMeans or MeanShift, not {method!r}")
    if isinstance(method, KMeans) and method.n_clusters != "auto":
        estimate.check_count(method.checked_n_clusters())
    pool = Pool()
    for pixels in chain.from_iterable(_samples(sources, reading, workers or Workers())):
        if pool.is_empty:
            estimate.feature_space(pixels, **features)  # Refuses bad options before the long wait.
        pool.add(pixels)
    pixels = pool.pixels()
    return estimate.cluster_model(pixels, estimate.feature_space(pixels, **features), method)


def _samples(
    sources: Iterable[Any], reading: ReadOptions, workers: Workers
) -> Iterator[list[Pixels]]:
    for is_lazy, run in groupby(sources, is_dask_array):
        if is_lazy:
            for image in filter(None, map(reading.tiled, run)):
                yield from image.map(sample_tile, grid_windows(image))
        else:
            yield from workers.map(_sample_part, (p for one in run for p in parts_of(one, reading)))


def _sample_part(part: Part) -> list[Pixels]:
    return sample_tile(part())


def teach(
    sources: Sequence[Any],
    scribbles: Sequence[Source],
    reading: ReadOptions,
    features: dict[str, Any],
    method: object = None,
) -> Model:
    from segkit.model.scribbles import MAX_CLASSES, find_strokes

    if method is not None and not isinstance(method, BayesClassifier):
        raise SegkitError(f"with scribbles, method must be BayesClassifier, not {method!r}")
    if len(sources) != len(scribbles):
        raise SegkitError(f"{len(sources)} images need as many scribbles, not {len(scribbles)}")
    pool, marked, codes, kinds = Pool(), [], [], set()
    for source, drawn in zip(sources, scribbles, strict=True):
        tile = Tile.whole(reading.image(source).cleaned)
        is_rgb_array = isinstance(drawn, np.ndarray) and tile.image.channels == "rgb"
        layer = ReadOptions(channels="rgb" if is_rgb_array else None).image(drawn)
        strokes = find_strokes(layer, tile.image)
        strokes = strokes.thinned(_MOST_STROKE_PIXELS)
        for pixels in sample_tile(tile):
            pool.add(pixels)
        marked.append(Pixels.at(tile, strokes.positions, np.ones(len(strokes.positions))))
        codes.append(strokes.codes)
        kinds.add(strokes.are_colors)
    classes, labels = np.unique(np.concatenate(codes), return_inverse=True)
    if len(kinds) > 1:
        raise SegkitError("some scribbles are in colour and some in grey; draw all in one way")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise SegkitError(
            f"the scribbles must mark 2 to {MAX_CLASSES} classes, not {len(classes)}; "
            "draw each in its own colour on a transparent layer, and save it as PNG"
        )
    colors = [f"#{code:06x}" for code in classes] if kinds == {True} else None
    pixels = pool.pixels()
    return estimate.taught_model(
        pixels,
        estimate.feature_space(pixels, **features),
        Pixels.joined(marked).arranged_like(pixels),
        labels.astype(np.int32),
        colors,
        method or BayesClassifier(priors="equal"),
    )

"""Fitting one model on many images."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any

from numpy.typing import ArrayLike

from segkit.cluster.bayes import BayesClassifier
from segkit.errors import SegkitError
from segkit.features.bank import FOR_CLUSTERS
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
Sampler = Callable[[Tile], list[Pixels]]


def fit(
    pictures: Source | Iterable[Source],
    method: Method | None = None,
    *,
    scribbles: Source | Sequence[Source | None] | None = None,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    texture: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Model:
    """Find one set of classes for many images, in memory that does not grow with their number.

    Args:
        pictures: A file, folder, video, array or Dask array, or any iterable of them.
        method: `KMeans` (with k = 8 by default) or `MeanShift`. With scribbles, give none:
            the strokes decide. Or give a `BayesClassifier` for one Gaussian of colour to a class.
        scribbles: For each image, one of its size with a rough stroke in each class: a colour
            to a class on a transparent, black or white background, or whole numbers on zero.
            None stands for an image without strokes. A folder holds them under the images' stems.
        texture: As in `segment`. Scribbles use texture where it helps; this insists on it.
        space, spatial_weight, whiten, channels, mask, value_range: As in `segment`.

    Returns:
        A `Model`, whose `apply` labels any image of the same kind.

    Example:
        >>> segkit.fit(["images/cat.jpg", "images/coffee.jpg"], segkit.KMeans(2))
        <Model for uint8 colour: cluster 1, cluster 2, unknown>
    """
    reading = ReadOptions(mask=mask, channels=channels, value_range=value_range)
    features = {
        "space": space,
        "spatial_weight": spatial_weight,
        "whiten": whiten,
        "texture": texture,
    }
    if scribbles is not None:
        from segkit.model.teaching import teach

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
    sample = partial(sample_tile, texture=FOR_CLUSTERS if features["texture"] else ())
    for pixels in chain.from_iterable(_samples(sample, sources, reading, workers or Workers())):
        if pool.is_empty:
            estimate.feature_space(pixels, **features)  # Refuses bad options before the long wait.
        pool.add(pixels)
    pixels = pool.pixels()
    return estimate.cluster_model(pixels, estimate.feature_space(pixels, **features), method)


def _samples(
    sample: Sampler, sources: Iterable[Any], reading: ReadOptions, workers: Workers
) -> Iterator[list[Pixels]]:
    for is_lazy, run in groupby(sources, is_dask_array):
        if is_lazy:
            for image in filter(None, map(reading.tiled, run)):
                yield from image.map(sample, grid_windows(image))
        else:
            parts = (part for source in run for part in parts_of(source, reading))
            yield from workers.map(partial(_sample_part, sample), parts)


def _sample_part(sample: Sampler, part: Part) -> list[Pixels]:
    return sample(part())

"""The elbow and the cross-check, for points and for pictures."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Floats
from segkit.cluster import elbow as on_points
from segkit.cluster.elbow import USUAL_KS, Elbow
from segkit.cluster.kmeans import KMeans
from segkit.errors import SegkitError
from segkit.features import PixelFeatures
from segkit.pipeline import Source, is_surely_picture, load, prepare
from segkit.pixel_kmeans import sample_for, segment_kmeans

if TYPE_CHECKING:
    from segkit.cluster.crosscheck import Crosscheck

# An array of bytes with more columns than this may as well be a grey picture.
_WIDEST_PLAIN_POINTS = 16


def elbow(
    data: Source,
    ks: Iterable[int] = USUAL_KS,
    sample_weight: ArrayLike | None = None,
    *,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Elbow:
    """Run k-means for each of `ks`, and find the k after which more clusters hardly help.

    Args:
        data: (N, D) points, or a picture: a path, an `Image` or a 3-D array. Give a grey array
            as `gray[..., None]`. A picture's costs are estimated from a weighted sample.
        ks: The values of k to report. Widening them does not move the elbow.
        sample_weight: For points: a weight of n counts like n copies.

    The other arguments mean what they do in `segment`; of them, points take only `whiten`.

    The result has `k`, which is None without a clear elbow, a `verdict` in words, and for each of
    its `ks` the `inertia` and the `distortion`.
    """
    ks = on_points.checked_ks(ks)
    features = _features(data, space, spatial_weight, whiten, channels, mask, value_range)
    if features is None:
        return on_points.elbow(_points(data, whiten, sample_weight), ks, sample_weight)
    if sample_weight is not None:
        raise SegkitError("sample_weight applies only to points; for a picture use mask")
    # The sample is the one that `-k auto` sees, whatever the range.
    sample = sample_for(features, None)
    return on_points.elbow(sample.points, ks, sample.weights)


def crosscheck(
    data: Source,
    k: int,
    *,
    seed: int = 0,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Crosscheck:
    """Run segkit's k-means beside `cv2.kmeans`, from the same start and from their own.

    `data` and the options are as in `elbow`. From its own start, segkit treats a picture as
    `segment` does. The result's `agrees` is false on a real disagreement, `problems` says why,
    and `same_start` and `own_start` hold the agreement, centre distance, errors and times.
    """
    from segkit.cluster.crosscheck import Clustering, crosscheck

    features = _features(data, space, spatial_weight, whiten, channels, mask, value_range)
    if features is None:
        return crosscheck(_points(data, whiten), k, seed)

    def as_segment_does() -> Clustering:
        seg = segment_kmeans(features, KMeans(k, random_state=seed), exact=False)
        labels = seg.labels.reshape(-1) if seg.image.valid is None else seg.labels[seg.image.valid]
        return Clustering(labels - 1, np.asarray(seg.centers))

    return crosscheck(features.all().T, k, seed, as_segment_does)


def _features(
    data: Source,
    space: str | None,
    spatial_weight: float,
    whiten: bool,
    channels: str | None,
    mask: ArrayLike | None,
    value_range: tuple[float, float] | None,
) -> PixelFeatures | None:
    """Return the features of a picture, or None for points."""
    if is_surely_picture(data) or checks.numbers("the data", data).ndim > 2:  # type: ignore[arg-type]
        picture = load(data, channels, mask, value_range).require_pixels()
        return prepare(picture, space, spatial_weight, whiten)
    if spatial_weight or any(given is not None for given in (space, channels, mask, value_range)):
        raise SegkitError(
            "a 2-D array is taken for points, which have no colour space, position or mask; "
            "give a grey picture as gray[..., None]"
        )
    return None


def _points(data: Source, whiten: bool, sample_weight: ArrayLike | None = None) -> Floats:
    array = np.asarray(data)
    if array.ndim == 2 and array.dtype.kind == "u" and array.shape[1] > _WIDEST_PLAIN_POINTS:
        raise SegkitError(
            f"a {array.dtype} array of shape {array.shape} could be points or a grey picture; "
            "give points as floats, and a picture as gray[..., None]"
        )
    if not whiten:
        return checks.points(array)
    from segkit.cluster.whiten import Whitener

    return Whitener().fit_transform(array, sample_weight=sample_weight)

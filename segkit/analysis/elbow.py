"""How many clusters there are, in points or in an image."""

from __future__ import annotations

from collections.abc import Iterable

from numpy.typing import ArrayLike

from segkit.analysis.data import checked_points, features_if_image
from segkit.cluster import elbow as on_points
from segkit.cluster.elbow import USUAL_KS, Elbow
from segkit.errors import SegkitError
from segkit.methods.kmeans import sample_for
from segkit.read.options import Source


def elbow(
    data: Source,
    ks: Iterable[int] = USUAL_KS,
    sample_weight: ArrayLike | None = None,
    *,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    texture: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Elbow:
    """Run k-means for each of `ks`, and find the k after which more clusters hardly help.

    Args:
        data: (N, D) points, or an image: a path, an `Image` or a 3-D array. Give a grey array
            as `gray[..., None]`. An image's costs are estimated from a weighted sample.
        ks: The values of k to report. Widening them does not move the elbow.
        sample_weight: For points: a weight of n counts like n copies.

    The other arguments mean what they do in `segment`; of them, points take only `whiten`.

    Returns:
        A result with `k`, which is None without a clear elbow, a `verdict` in words, and for each
        of its `ks` the `inertia` and the `distortion`.

    Example:
        >>> centers = np.repeat([[0, 0], [9, 0], [0, 9]], 50, axis=0)
        >>> segkit.elbow(np.random.default_rng(0).normal(centers, 1)).k
        3

    References:
        Thorndike, "Who belongs in the family?", 1953.
    """
    ks = on_points.checked_ks(ks)
    features = features_if_image(
        data, space, spatial_weight, whiten, texture, channels, mask, value_range
    )
    if features is None:
        return on_points.elbow(checked_points(data, whiten, sample_weight), ks, sample_weight)
    if sample_weight is not None:
        raise SegkitError("sample_weight applies only to points; for an image use mask")
    # The sample is the one that `-k auto` sees, whatever the range.
    sample = sample_for(features, None)
    return on_points.elbow(sample.points, ks, sample.weights)

"""Telling points from an image."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.features.pixels import PixelFeatures
from segkit.features.sampling import features_of
from segkit.read.options import ReadOptions, Source, is_surely_image
from segkit.support import checks
from segkit.support.arrays import Floats

# An array of bytes with more columns than this may as well be a grey image.
_WIDEST_PLAIN_POINTS = 16


def features_if_image(
    data: Source,
    space: str | None,
    spatial_weight: float,
    whiten: bool,
    texture: bool,
    channels: str | None,
    mask: ArrayLike | None,
    value_range: tuple[float, float] | None,
) -> PixelFeatures | None:
    """Return the features of an image, or None for points."""
    if is_surely_image(data) or checks.numbers("the data", data).ndim > 2:  # type: ignore[arg-type]
        image = ReadOptions(mask=mask, channels=channels, value_range=value_range).image(data)
        return features_of(image, space, spatial_weight, whiten, texture)
    if (
        spatial_weight
        or texture
        or any(given is not None for given in (space, channels, mask, value_range))
    ):
        raise SegkitError(
            "a 2-D array is taken for points, which have no space, texture, position or mask; "
            "give a grey image as gray[..., None]"
        )
    return None


def checked_points(data: Source, whiten: bool, sample_weight: ArrayLike | None = None) -> Floats:
    array = np.asarray(data)
    if array.ndim == 2 and array.dtype.kind == "u" and array.shape[1] > _WIDEST_PLAIN_POINTS:
        raise SegkitError(
            f"a {array.dtype} array of shape {array.shape} could be points or a grey image; "
            "give points as floats, and an image as gray[..., None]"
        )
    if not whiten:
        return checks.points(array)
    from segkit.cluster.whiten import Whitener

    return Whitener().fit_transform(array, sample_weight=sample_weight)

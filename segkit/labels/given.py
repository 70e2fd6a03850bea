"""Label maps that come from elsewhere."""

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.labels.runs import Runs
from segkit.support import checks
from segkit.support.arrays import Array, Labels


def checked_labels(image: Image, labels: ArrayLike) -> tuple[Array, Array, Labels]:
    """Return a copy of a label map, its sorted ids from 0 on, and each pixel's place among them.

    Pixels without data lose their labels.
    """
    given, size = checks.numbers("labels", labels), (image.height, image.width)
    if given.shape not in (size, (*size, 1)):
        raise SegkitError(
            f"labels must have the image's shape {size}, not {given.shape}"
            + ("; give one whole number for each pixel, not a colour" if given.ndim == 3 else "")
        )
    given = given.reshape(size)
    if image.valid is not None:
        given = np.where(image.valid, given, given.dtype.type(0))
    runs = Runs.of(given)
    values = np.union1d(runs.labels, np.zeros(1, given.dtype))
    if len(wrong := values[~((values >= 0) & (values < 2.0**63) & (np.floor(values) == values))]):
        raise SegkitError(f"labels must be whole numbers from 0, the background, not {wrong[0]}")
    dtype = np.int32 if int(values[-1]) < 2**31 else np.int64
    return given.astype(dtype, order="C"), values.astype(dtype), runs.ranked(values).paint()

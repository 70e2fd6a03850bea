"""From an image to its Segmentation."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.features.sampling import features_of
from segkit.image import Image
from segkit.image.calibration import StatedPixelSize
from segkit.image.tiled import TiledImage
from segkit.methods import Method, TiledMethod, VideoMethod
from segkit.read.options import ReadOptions, Source
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.support.arrays import Floats, is_dask_array
from segkit.tiled.lazy import LazySegmentation


def segment(
    image: Source,
    method: Method | None = None,
    *,
    n_regions: int | None = None,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    texture: bool = False,
    exact: bool = False,
    min_size: int = 1,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    pixel_size: StatedPixelSize | None = None,
    **options: Any,
) -> Segmentation:
    """Segment an image.

    Args:
        image: A file's path, an `Image`, or an array of any numeric type: (H, W) grey,
            (H, W, 3) BGR, (H, W, 4) BGRA, or any other number of plain bands.
        method: `SpatialMeanShift` (the default) finds objects as connected regions. `KMeans`
            and `MeanShift` find clusters of colour. The method is not changed.
        n_regions: For objects: how many regions, in place of the default level.
        space: For clusters: "lab" (the default), "rgb", "luv", "hsv", "gray", or "bands" for
            raw values (the default for plain bands).
        spatial_weight: For clusters: adds position to colour. At 1, crossing the longer side
            counts as much as going from black to white. More gives more compact clusters.
        whiten: For clusters: measure Mahalanobis distance, by whitening the features first.
        texture: For clusters: describe a pixel by its surroundings, in place of its own colour:
            the smoothed colour, and filter energies at three scales.
        exact: For clusters: fit on every pixel rather than on a summary of them. Far slower.
        min_size: Connected pieces of fewer pixels join a neighbour.
        channels: "rgb" or "bands", for an array that is not in OpenCV's order.
        mask: (H, W), non-zero where pixels count. Transparent and NaN pixels never do.
        value_range: The values of black and white, where the usual ranges do not apply.
        pixel_size: The side of a pixel, or (x, y), or (x, y, unit), in place of the file's own.
            Tables then give physical lengths and areas.
        options: Any further ones that the method takes.

    Returns:
        A `Segmentation`, whose `labels` are (H, W) and count from 1. For a Dask array and a
        method that works in tiles it is a `LazySegmentation`.

    Example:
        >>> seg = segkit.segment("images/coffee.jpg", n_regions=12)
        >>> seg.labels.shape, seg.n_labels
        ((400, 600), 12)
    """
    if method is None:
        from segkit.methods.objects.method import SpatialMeanShift

        method = SpatialMeanShift()
    segmenter = Segmenter(
        method,
        n_regions=n_regions,
        space=space,
        spatial_weight=spatial_weight,
        whiten=whiten,
        texture=texture,
        exact=exact,
        min_size=min_size,
        **options,
    )
    reading = ReadOptions(
        mask=mask, channels=channels, value_range=value_range, pixel_size=pixel_size
    )
    if is_dask_array(image) and segmenter.takes_tiles and (tiled := reading.tiled(image)):
        return segmenter.tiles(tiled)  # type: ignore[return-value]
    return segmenter.image(reading.image(image))


class Segmenter:
    """A method with options that it accepts, ready for an image, its tiles or a video's frames."""

    def __init__(self, method: Method, **options: Any) -> None:
        if isinstance(method, type) or not callable(getattr(method, "segment", None)):
            raise SegkitError(
                f"method must be one of segkit's, such as KMeans(8) or MeanShift(), not {method!r}"
            )
        checks.whole_number("min_size", options.get("min_size", 1))
        self.method = method
        self.options = {name: value for name, value in options.items() if _is_given(name, value)}
        for name in self.options.keys() - _keywords(method.segment):
            raise SegkitError(
                f"{name} does not apply to {type(method).__name__}; drop it or change the method"
            )

    @property
    def takes_tiles(self) -> bool:
        method = self.method
        return isinstance(method, TiledMethod) and set(self.options) <= _keywords(
            method.segment_tiles
        )

    def image(self, image: Image) -> Segmentation:
        return self.method.segment(image, **self.options)

    def tiles(self, image: TiledImage) -> LazySegmentation:
        assert isinstance(self.method, TiledMethod)
        return self.method.segment_tiles(image, **self.options)

    def frames(self, frames: Iterable[Image]) -> Iterator[Segmentation]:
        if isinstance(self.method, VideoMethod):
            return self.method.segment_frames(frames, **self.options)
        return map(self.image, frames)


def _is_given(name: str, value: object) -> bool:
    default = (segment.__kwdefaults__ or {}).get(name)
    return value is not default and not (isinstance(value, int | float) and value == default)


def _keywords(function: Callable[..., object]) -> set[str]:
    return set(inspect.signature(function).parameters)


def pixel_features(
    image: Source,
    space: str | None = None,
    spatial_weight: float = 0.0,
    *,
    whiten: bool = False,
    texture: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Floats:
    """Return the points that `segment` clusters. The arguments mean what they do there.

    Returns:
        (N, D) floats: one point per valid pixel, row by row. Colour comes first, then any
        texture, then x and y.

    Example:
        >>> black_and_white = np.array([[0, 255]], np.uint8)
        >>> segkit.pixel_features(black_and_white, spatial_weight=1).round()
        array([[  0.,  25.,  25.],
               [100.,  75.,  25.]], dtype=float32)
    """
    checked = ReadOptions(mask=mask, channels=channels, value_range=value_range).image(image)
    return features_of(checked, space, spatial_weight, whiten, texture).all().T

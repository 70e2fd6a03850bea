"""From a picture to its Segmentation."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Floats
from segkit.cluster.estimator import Clusterer
from segkit.errors import SegkitError
from segkit.features import FeatureSpace, PixelFeatures
from segkit.image import Image, as_image
from segkit.regions.tally import Tally, number_by_size
from segkit.segmentation import Segmentation

if TYPE_CHECKING:
    from segkit.cluster.kmeans import KMeans
    from segkit.cluster.meanshift import MeanShift
    from segkit.regions.spatial import SpatialMeanShift

Source: TypeAlias = "str | os.PathLike[str] | Image | ArrayLike"


def is_surely_picture(source: object) -> bool:
    """Whether this is a path, an Image or a Pillow image. An array may be something else."""
    return isinstance(source, str | os.PathLike | Image) or hasattr(source, "getbands")


def load(
    source: Source,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Image:
    """Return the picture for a path or an array."""
    if isinstance(source, str | os.PathLike):
        from segkit.io.read import read_image

        source = read_image(source)
    return as_image(source, channels, mask, value_range)


def segment(
    image: Source,
    method: SpatialMeanShift | KMeans | MeanShift | None = None,
    *,
    n_regions: int | None = None,
    space: str | None = None,
    spatial_weight: float = 0.0,
    whiten: bool = False,
    exact: bool = False,
    min_size: int = 1,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Segmentation:
    """Segment a picture.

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
        exact: For clusters: fit on every pixel rather than on a summary of them. Far slower.
        min_size: Connected pieces of fewer pixels join a neighbour.
        channels: "rgb" or "bands", for an array that is not in OpenCV's order.
        mask: (H, W), non-zero where pixels count. Transparent and NaN pixels never do.
        value_range: The values of black and white, where the usual ranges do not apply.
    """
    min_size = checks.whole_number("min_size", min_size)
    picture = load(image, channels, mask, value_range).require_pixels()
    if isinstance(method, Clusterer):
        _refuse_unused("SpatialMeanShift", n_regions=n_regions is not None)
        features = prepare(picture, space, spatial_weight, whiten)
        return _without_specks(_find_clusters(features, method, exact), method, min_size)
    _refuse_unused(
        "KMeans and MeanShift",
        space=space is not None,
        spatial_weight=spatial_weight != 0,
        whiten=whiten,
        exact=exact,
    )
    return _find_objects(picture, method, n_regions, min_size)


def pixel_features(
    image: Source,
    space: str | None = None,
    spatial_weight: float = 0.0,
    *,
    whiten: bool = False,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Floats:
    """Return the (N, D) points that `segment` clusters: one per valid pixel, row by row.

    The arguments mean what they do in `segment`.
    """
    picture = load(image, channels, mask, value_range).require_pixels()
    return prepare(picture, space, spatial_weight, whiten).all().T


def prepare(
    image: Image, space: str | None = None, spatial_weight: float = 0.0, whiten: bool = False
) -> PixelFeatures:
    """Return the features that the clustering methods work on."""
    features = PixelFeatures(image, FeatureSpace.of(image, space, spatial_weight))
    if not whiten:
        return features
    from segkit.sampling import WHITENING_SAMPLE_SIZE, sample_pixels, whitened

    sample = sample_pixels(features, WHITENING_SAMPLE_SIZE)
    return replace(features, space=whitened(features.space, sample.points, sample.weights))


def _refuse_unused(owner: str, **given: bool) -> None:
    for name, is_given in given.items():
        if is_given:
            raise SegkitError(f"{name} applies only to {owner}; drop it or change the method")


def _find_objects(
    image: Image, method: SpatialMeanShift | None, n_regions: int | None, min_size: int
) -> Segmentation:
    from segkit.regions.spatial import SpatialMeanShift

    if method is not None and not isinstance(method, SpatialMeanShift):
        raise SegkitError(
            f"method must be segkit's SpatialMeanShift(), KMeans(k) or MeanShift(), not {method!r}"
        )
    if n_regions is not None:
        n_regions = checks.whole_number("n_regions", n_regions)
    tree = (method or SpatialMeanShift()).build_tree(image, min_size)
    return Segmentation(image, *tree.cut(n_regions), tree=tree)


def _find_clusters(
    features: PixelFeatures, method: KMeans | MeanShift, exact: bool
) -> Segmentation:
    from segkit.cluster.kmeans import KMeans

    if isinstance(method, KMeans):
        from segkit.pixel_kmeans import segment_kmeans

        return segment_kmeans(features, method, exact)
    from segkit.pixel_meanshift import segment_meanshift

    return segment_meanshift(features, method, exact)


def _without_specks(seg: Segmentation, method: KMeans | MeanShift, min_size: int) -> Segmentation:
    if min_size == 1 or seg.centers is None:
        return seg
    from segkit.regions.components import absorb_small

    labels = absorb_small(seg.image, seg.labels, min_size)
    tally = Tally.of(seg.image, labels, seg.n_labels)
    if isinstance(getattr(method, "init", ""), str):
        tally, old_labels = number_by_size(labels, tally, seg.image.channels)
        return replace(seg, labels=labels, tally=tally, centers=seg.centers[old_labels[1:] - 1])
    return replace(seg, labels=labels, tally=tally)

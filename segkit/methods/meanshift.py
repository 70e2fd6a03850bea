"""Mean shift on the pixels of an image, without a climb from each pixel."""

from functools import partial

import numpy as np

from segkit.cluster import meanshift as on_points
from segkit.cluster.bandwidth import handful_factor
from segkit.cluster.density import Climb
from segkit.cluster.distinct import distinct
from segkit.cluster.estimator import by_falling_size
from segkit.cluster.grid import Cells, Grid
from segkit.cluster.importance import subsample
from segkit.cluster.landmarks import Landmarks
from segkit.cluster.modes import SAMPLE_SIZE, Modes, sampled_modes, summarized_modes, too_narrow
from segkit.cluster.nearest import as_planes
from segkit.features.pixels import PixelFeatures
from segkit.features.sampling import features_of, sample_pixels
from segkit.features.space import FeatureSpace
from segkit.image import Image
from segkit.labels.labelling import by_nearest, label_pixels
from segkit.labels.record import Kind
from segkit.labels.tally import Tally, number_by_size, renumber
from segkit.methods._specks import without_specks
from segkit.segmentation import Segmentation
from segkit.support.arrays import Floats, Labels, Planes
from segkit.support.parallel import map_chunks, map_items

_CHUNK = 1 << 15
_MIN_PART, _MAX_PARTS = 1 << 18, 8


class MeanShift(on_points.MeanShift):
    """Cluster (N, D) points, or an image's pixels, by the modes of their density.

    `fit` takes points, as in scikit-learn; `segment(image, MeanShift())` takes an image.

    A point belongs to the mode that it climbs to, which need not be the nearest. Modes within one
    bandwidth of a denser one merge into it.

    Args:
        bandwidth: The Gaussian's standard deviation, or the flat window's radius, in the points'
            units. Larger gives fewer clusters. None estimates it.
        kernel: "gaussian" or "flat".
        max_iter: The most steps in a climb.
        tol: A climb stops at a step shorter than this share of the bandwidth.
        exact: Climb from every point over all points, which takes time in N squared. Otherwise
            more than 2,000 points are summarised first, and about 1% of them, on the borders
            between clusters, can get the other label.

    Attributes:
        cluster_centers_: (k, D) modes, by falling size.
        labels_: (N,) the mode of each point.
        bandwidth_: The bandwidth that was used.

    Example:
        >>> segkit.MeanShift(bandwidth=1).fit_predict([[0], [1], [10], [11], [12]])
        array([1, 1, 0, 0, 0], dtype=int32)
        >>> segkit.segment("images/coffee.jpg", segkit.MeanShift(bandwidth=5)).bandwidth
        5.0

    References:
        Comaniciu and Meer, "Mean shift: a robust approach toward feature space analysis", 2002.
    """

    def segment(
        self,
        image: Image,
        *,
        space: str | None = None,
        spatial_weight: float = 0.0,
        whiten: bool = False,
        texture: bool = False,
        exact: bool = False,
        min_size: int = 1,
    ) -> Segmentation:
        features = features_of(image, space, spatial_weight, whiten, texture)
        sample = _sample(features, SAMPLE_SIZE)
        climb = self._climb(features.space, *sample)
        if exact or self.exact:
            centers, labels = _climb_from_each_value(features, climb)
        else:
            centers, labels = _climb_from_summary(features, sample, climb)
        labels = labels.reshape(image.height, image.width)
        tally = Tally.of(image, labels, len(centers))
        tally, old_labels = number_by_size(labels, tally, image.channels)
        seg = Segmentation(
            image,
            labels,
            tally,
            Kind.CLUSTER,
            settings={"bandwidth": climb.bandwidth},
            feature_space=features.space,
            centers=centers[old_labels[1:] - 1],
        )
        return without_specks(seg, min_size, renumber=True)

    def landmarks(self, planes: Planes, weights: Floats, space: FeatureSpace) -> Landmarks:
        """Cluster a sample of pixels for a model, and keep those that mark the borders."""
        few = subsample(planes, weights, SAMPLE_SIZE, 8, np.random.default_rng(0))
        climb = self._climb(space, *few)
        modes, landmarks = sampled_modes(*((planes, weights) if len(planes) <= 3 else few), climb)
        if landmarks is None:
            raise too_narrow(climb)
        sizes = np.bincount(landmarks.label(planes), weights, len(modes.centers))
        new_labels = by_falling_size(sizes, modes.centers).argsort().astype(np.int32)
        return Landmarks(landmarks.points.astype(np.float64), new_labels[landmarks.labels])

    def _climb(self, space: FeatureSpace, sample: Planes, weights: Floats) -> Climb:
        """Settle the bandwidth. The estimate is adjusted to give a handful of colours."""
        if self.bandwidth is not None:
            return self.climb_for(sample, weights)
        just_noticeable = space.span / 100 if space.whitening is None else 0.1
        return self.climb_for(sample, weights, handful_factor(sample, weights, just_noticeable))


def _sample(features: PixelFeatures, size: int) -> tuple[Planes, Floats]:
    points, weights, _ = sample_pixels(features, size)
    return as_planes(points), weights


def _climb_from_summary(
    features: PixelFeatures, sample: tuple[Planes, Floats], climb: Climb
) -> tuple[Floats, Labels]:
    sample_of, bin_all = partial(_sample, features), partial(_bin, features)
    modes, summary = summarized_modes(sample, sample_of, bin_all, climb)
    if isinstance(summary, Cells):
        labels, labels_of_start = summary.of_point, modes.of_start
    else:
        labels, _ = label_pixels(features, by_nearest(summary.points), len(summary.points))
        labels_of_start = summary.labels
    renumber(labels, np.insert(labels_of_start + 1, 0, 0))
    return modes.centers, labels


def _climb_from_each_value(features: PixelFeatures, climb: Climb) -> tuple[Floats, Labels]:
    image = features.image
    values, of_pixel, counts = distinct(features.all())
    modes = Modes.climbed(values, counts.astype(np.float64), climb, None)
    labels = np.zeros(image.n_pixels, np.int32)
    labels[image.valid_in(0, image.n_pixels)] = modes.of_start[of_pixel] + 1
    return modes.centers, labels


def _bin(features: PixelFeatures, cell_size: float, limit: int) -> Cells | None:
    """Bin every pixel. In `of_point`, cells count from 1, and 0 is a pixel without data."""
    image = features.image
    cell_of_pixel = np.zeros(image.n_pixels, np.int32)
    ones = np.ones(_CHUNK)

    def bin_part(start: int, stop: int) -> tuple[Grid, Labels]:
        grid = Grid(features.space.n_dims, cell_size)
        for begin in range(start, stop, _CHUNK):
            if grid.n_cells <= limit:
                where = image.valid_in(begin, min(begin + _CHUNK, stop))
                cells = grid.add(features.at(where), ones)
                cells += 1
                cell_of_pixel[where] = cells
        return grid, cell_of_pixel[start:stop]

    part_size = max(_MIN_PART, -(-image.n_pixels // _MAX_PARTS))
    whole = Grid(features.space.n_dims, cell_size)
    renumberings = []
    for grid, part in map_chunks(bin_part, image.n_pixels, part_size):
        renumberings.append((part, np.insert(whole.absorb(grid) + 1, 0, 0)))
        if whole.n_cells > limit:
            return None
    map_items(lambda pair: renumber(*pair), renumberings)
    return Cells(whole.means, whole.weights, cell_of_pixel)

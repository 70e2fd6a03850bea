"""Mean shift on the pixels of a picture, without a climb from each pixel."""

from functools import partial

import numpy as np

from segkit.arrays import Floats, Labels, Planes
from segkit.cluster.bandwidth import handful_factor
from segkit.cluster.density import Climb
from segkit.cluster.grid import Cells, Grid
from segkit.cluster.meanshift import MeanShift
from segkit.cluster.modes import SAMPLE_SIZE, Modes, summarized_modes
from segkit.cluster.nearest import as_planes
from segkit.features import FeatureSpace, PixelFeatures
from segkit.labelling import by_nearest, label_pixels
from segkit.parallel import map_chunks, map_items
from segkit.regions.tally import Tally, number_by_size, renumber
from segkit.sampling import sample_pixels
from segkit.segmentation import Segmentation

_CHUNK = 1 << 15
_MIN_PART, _MAX_PARTS = 1 << 18, 8


def segment_meanshift(features: PixelFeatures, method: MeanShift, exact: bool) -> Segmentation:
    image = features.image

    def sample_of(size: int) -> tuple[Planes, Floats]:
        points, weights, _ = sample_pixels(features, size)
        return as_planes(points), weights

    sample = sample_of(SAMPLE_SIZE)
    climb = climb_for_pixels(method, features.space, *sample)
    if exact or method.exact:
        centers, labels = _climb_from_each_value(features, climb)
    else:
        modes, summary = summarized_modes(sample, sample_of, partial(_bin, features), climb)
        centers = modes.centers
        if isinstance(summary, Cells):
            labels, labels_of_start = summary.of_point, modes.of_start
        else:
            labels, _ = label_pixels(features, by_nearest(summary.points), len(summary.points))
            labels_of_start = summary.labels
        renumber(labels, np.insert(labels_of_start + 1, 0, 0))
    labels = labels.reshape(image.height, image.width)
    tally, old_labels = number_by_size(
        labels, Tally.of(image, labels, len(centers)), image.channels
    )
    centers = centers[old_labels[1:] - 1]
    return Segmentation(image, labels, tally, features.space, centers, climb.bandwidth)


def climb_for_pixels(
    method: MeanShift, space: FeatureSpace, sample: Planes, weights: Floats
) -> Climb:
    """Settle the bandwidth. The estimate is adjusted to give a handful of colours."""
    if method.bandwidth is not None:
        return method.climb_for(sample, weights)
    just_noticeable = space.span / 100 if space.whitening is None else 0.1
    return method.climb_for(sample, weights, handful_factor(sample, weights, just_noticeable))


def _climb_from_each_value(features: PixelFeatures, climb: Climb) -> tuple[Floats, Labels]:
    image = features.image
    values, of_pixel, counts = np.unique(
        features.all(), axis=1, return_inverse=True, return_counts=True
    )
    modes = Modes.climbed(values, counts.astype(np.float64), climb, None)
    labels = np.zeros(image.n_pixels, np.int32)
    labels[image.valid_in(0, image.n_pixels)] = modes.of_start[of_pixel.reshape(-1)] + 1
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

"""Objects, the mean-shift filter and connected regions."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from skimage.measure import label
from skimage.segmentation import felzenszwalb

import segkit
from bench.harness import Data, Row, mean_timing, timed
from segkit.support.arrays import Array

MOST_BYTES_PER_PIXEL = 40


def objects(name: str, pictures: list[Array], target: float) -> Iterator[Row]:
    mine = [timed(partial(segkit.segment, picture), 0.2) for picture in pictures]
    theirs = [
        timed(partial(felzenszwalb, picture[..., ::-1], 400, 1.5, 2000), 0.1, warm_up=False)
        for picture in pictures
    ]
    ours, n_pixels = mean_timing(mine), pictures[0].size // 3
    memory = ours.peak_bytes / n_pixels
    is_lean = memory <= MOST_BYTES_PER_PIXEL or n_pixels < 1e6
    quality = f"{memory:.0f} bytes a pixel"
    yield Row(
        f"`segment`, {name}", ours, "felzenszwalb", mean_timing(theirs), target, quality, is_lean
    )
    cuts = [timed(partial(timing.result.cut, 20), 0.05) for timing in mine]
    yield Row(f"`cut`, {name}", mean_timing(cuts), "`segment`", ours, 10)


def filtering(name: str, picture: Array, radius: int, color_radius: int) -> Row:
    ours = timed(partial(segkit.mean_shift_filter, picture, radius, color_radius, max_iter=5))
    peer = partial(cv2.pyrMeanShiftFiltering, picture, radius, color_radius, maxLevel=0)
    theirs = timed(peer, 0.3, warm_up=False)  # Its default step limit is 5 too.
    gap = cv2.absdiff(ours.result, theirs.result).mean()
    work = f"`mean_shift_filter`, radii {radius} and {color_radius}, {name}"
    quality = f"{gap:.2f} levels from the peer's"
    return Row(work, ours, "cv2.pyrMeanShiftFiltering", theirs, 8, quality, gap < 1.5)


def components(name: str, picture: Array) -> Iterator[Row]:
    seg = segkit.segment(picture, segkit.KMeans(8))
    theirs = timed(partial(label, seg.labels, connectivity=1))
    ours = timed(seg.regions)
    quality = f"{ours.result.n_labels:,} regions, also measured and ranked"
    agrees = ours.result.n_labels == theirs.result.max()
    yield Row(f"`regions`, {name}", ours, "skimage.measure.label", theirs, 1, quality, agrees)
    yield Row(f"`regions(min_size=50)`, {name}", timed(partial(seg.regions, 50)))


def run(data: Data) -> Iterator[Row]:
    small, medium, large = data.small(10), data.photo(2, like=8), data.photo(13)
    yield from objects("0.15 MP", small, 4)
    yield from objects("2 MP", [medium], 20)
    yield from objects("13 MP", [large], 80)
    for radius, color_radius in ((4, 10), (8, 16), (20, 30)):
        yield filtering("0.15 MP", small[0], radius, color_radius)
    yield filtering("2 MP", medium, 8, 16)
    yield from components("13 MP", large)
    grain = np.random.default_rng(0).integers(0, 40, large.shape, np.uint8)
    yield from components("13 MP with grain", cv2.add(large, grain))

"""Superpixels."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from scipy.io import loadmat
from skimage.segmentation import slic

import segkit
from bench.harness import Data, Row, mean_timing, timed
from segkit.support.arrays import Array

COUNT, LEAST_ACCURACY = 400, 0.958


def accuracy(labels: Array, truth: Array) -> float:
    """Return the share of pixels that are right if each superpixel takes its commonest truth."""
    overlaps = np.zeros((labels.max() + 1, truth.max() + 1), np.int64)
    np.add.at(overlaps, (labels, truth), 1)
    return overlaps.max(axis=1).sum() / labels.size


def ours(image: Array, count: int = COUNT) -> Array:
    return segkit.segment(image, segkit.Superpixels(count)).labels


def theirs(image: Array, count: int = COUNT) -> Array:
    return slic(image[..., ::-1], count, compactness=20)  # At its default, a quarter are lost.


def on_bsds(data: Data) -> Row:
    timings, scores, counts = ({ours: [], theirs: []} for _ in range(3))
    for path in data.small_paths(100):
        image, people = cv2.imread(str(path)), loadmat(path.with_suffix(".mat"))["groundTruth"][0]
        for method in (ours, theirs):
            timing = timed(partial(method, image), 0, warm_up=method is ours)
            timings[method].append(timing._replace(result=None))
            truths = (one["Segmentation"][0, 0] for one in people)
            scores[method].append(np.mean([accuracy(timing.result, truth) for truth in truths]))
            counts[method].append(timing.result.max())
    quality = "; the peer's is ".join(
        f"{np.mean(scores[method]):.4f} with {np.mean(counts[method]):.0f}" for method in timings
    )
    mine, peer = map(mean_timing, timings.values())
    is_good = np.mean(scores[ours]) >= LEAST_ACCURACY
    return Row(f"{COUNT} on BSDS `val`", mine, "slic", peer, 10, f"Accuracy {quality}", is_good)


def run(data: Data) -> Iterator[Row]:
    yield on_bsds(data)
    for megapixels, count in ((2, COUNT), (13, COUNT), (13, 40_000), (130, COUNT), (130, 400_000)):
        image = data.photo(megapixels, like=13)
        mine = timed(partial(ours, image, count), 0)._replace(result=None)
        work = f"{count:,} on {megapixels} MP"
        if megapixels > 13:  # The peer would take minutes.
            yield Row(work, mine)
        else:
            yield Row(work, mine, "slic", timed(partial(theirs, image, count), 0, False), 10)

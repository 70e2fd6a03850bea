"""Crowds of small regions: their quality, time and memory."""

import os
from collections.abc import Iterator
from functools import partial

import cv2
import dask.array as da
import numpy as np
from scipy.spatial import KDTree
from skimage.segmentation import felzenszwalb
from training.objects.bsds import f1, matches

import segkit
from bench.harness import Data, Row, timed
from segkit.support.arrays import Array

MOST_TILED_BYTES = 3e9


def fields(side: int) -> tuple[Array, Array]:
    """Return six noisy 16-bit bands of ten crops in fields about 50 pixels wide, and labels."""
    rng, count = np.random.default_rng(1), side**2 // 50**2
    places = np.indices((side, side)).reshape(2, -1).T
    truth = KDTree(rng.uniform(0, side, (count, 2))).query(places, p=np.inf)[1].reshape(side, side)
    spectra = rng.normal(rng.choice(rng.uniform(400, 3500, (10, 6)), count), 150)
    bands = cv2.GaussianBlur(spectra.astype(np.float32)[truth], (0, 0), 0.7)
    bands += 40 * rng.standard_normal(bands.shape, np.float32)
    return bands.clip(1).astype(np.uint16), truth + 1


def discs(side: int, radius: int) -> tuple[Array, Array]:
    """Return 400 soft discs on a noisy ground, and their labels."""
    rng, truth, pitch = np.random.default_rng(1), np.zeros((side, side), np.int32), side / 20
    for label, place in enumerate(np.ndindex(20, 20), 1):
        center = (np.array(place) + 0.5) * pitch + rng.uniform(-1, 1, 2) * (pitch / 2 - radius - 2)
        cv2.circle(truth, center.astype(int), round(radius * rng.uniform(0.7, 1)), label, -1)
    gray = cv2.GaussianBlur(np.where(truth > 0, 190.0, 60.0), (0, 0), 0.8)
    return rng.normal(gray, 4).astype(np.uint8), truth


def _in_tiles(block: Array, megapixels: float) -> Row:
    count = round((megapixels * 1e6) ** 0.5 / len(block))
    image = da.tile(da.from_array(block, -1), (count, count, 1))
    ours = timed(partial(segkit.segment, image), 0, warm_up=False)
    megapixels = (count * len(block)) ** 2 / 1e6
    quality = f"{ours.result.n_labels:,} regions, {ours.seconds / megapixels:.2f} s a megapixel"
    work = f"`segment`, {megapixels:.0f} MP of fields in a Dask array"
    return Row(work, ours, quality=quality, quality_met=ours.peak_bytes < MOST_TILED_BYTES)


def run(data: Data) -> Iterator[Row]:
    for side, radius in ((600, 6), (1000, 14), (4000, 14), (4000, 70)):
        image, truth = discs(side, radius)
        ours = timed(partial(segkit.segment, image))
        score = f1([matches(ours.result.labels - 1, truth)])
        work = f"`segment`, 400 discs of radius {radius} in {side**2 / 1e6:.2g} MP"
        yield Row(work, ours, quality=f"F1 {score:.3f}", quality_met=score >= 0.95)
    for side in (3000, 2000):
        image, truth = fields(side)
        ours = timed(partial(segkit.segment, image))
        peer = timed(partial(felzenszwalb, image / 4000, 100, 0.5, 100), 0, warm_up=False)
        score, theirs = (f1([matches(one, truth)]) for one in (ours.result.labels, peer.result + 1))
        work, quality = f"`segment`, {side**2 / 1e6:.0f} MP of fields", f"F1 {score:.3f}"
        yield Row(work, ours, f"felzenszwalb, F1 {theirs:.3f}", peer, 4, quality, score >= 0.95)
    for megapixels in os.environ.get("SEGKIT_BENCH_TILED_MP", "64 500").split():
        yield _in_tiles(image, float(megapixels))

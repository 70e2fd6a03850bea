"""Counting."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import tifffile
from scipy import ndimage
from skimage import feature, filters, metrics, segmentation

import segkit
from bench.harness import Data, Row, segkit_command, timed, timed_command
from segkit.support.arrays import Array

MOST_BYTES = 2e9


def count(image: Array) -> Array:
    return segkit.segment(image, segkit.Particles()).labels


def watershed(bgr: Array) -> Array:
    """scikit-image's usual recipe, with its smoothing and spacing tuned for nuclei."""
    gray = filters.gaussian(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), 1)
    bright = gray > filters.threshold_otsu(gray)
    objects = ndimage.binary_fill_holes(bright ^ (bright.mean() > 0.5))
    depth = ndimage.distance_transform_edt(objects)
    smooth = ndimage.gaussian_filter(depth, 2)
    y, x = feature.peak_local_max(smooth, 7, threshold_abs=0.5, exclude_border=False).T
    markers = np.zeros(gray.shape, int)
    markers[y, x] = 1 + np.arange(len(y))
    labels = segmentation.watershed(-depth, markers, mask=objects)
    return np.where(np.bincount(labels.ravel())[labels] < 15, 0, labels)


def matches(labels: Array, truth: Array) -> Array:
    """Return the numbers of pairs with an IoU over 0.5, of found objects, and of true ones."""
    table = metrics.contingency_table(truth, labels).tocoo()
    true, found = np.bincount(truth.ravel()), np.bincount(labels.ravel())
    is_match = (
        (3 * table.data > true[table.row] + found[table.col]) & (table.row > 0) & (table.col > 0)
    )
    return np.array([np.count_nonzero(x) for x in (is_match, found[1:], true[1:])])


def f1(counts: Array) -> float:
    return 2 * counts[0] / (counts[1] + counts[2])


def field(side: int, diameter: int) -> tuple[Array, Array]:
    """Return noisy separate discs, dim beside bright under falling light, and their truth."""
    rng, truth = np.random.default_rng(0), np.zeros((side, side), np.int32)
    places = np.mgrid[
        diameter : side - diameter : 2 * diameter, diameter : side - diameter : 2 * diameter
    ]
    for label, place in enumerate(places.reshape(2, -1).T, 1):
        center = np.rint(place + diameter * rng.uniform(-0.3, 0.3, 2)).astype(int).tolist()
        cv2.circle(truth, center, round(diameter * rng.uniform(0.42, 0.58)), label, -1)
    levels = np.r_[20, rng.uniform(60, 240, truth.max())].astype(np.float32)
    gray = cv2.GaussianBlur(levels[truth], (0, 0), 1) * np.linspace(0.5, 1, side)
    noisy = gray[..., None] + rng.normal(0, 3, (side, side, 3))
    return noisy.clip(0, 255).astype(np.uint8), truth


def in_memory(diameter: int) -> Row:
    image, truth = field(2000, diameter)
    ours, theirs = timed(partial(count, image)), timed(partial(watershed, image))
    mine, peer = (f1(matches(timing.result, truth)) for timing in (ours, theirs))
    work = f"`Particles`, 4 MP, {truth.max():,} discs {diameter} pixels wide"
    return Row(
        work,
        ours,
        "scikit-image watershed",
        theirs,
        2,
        f"F1 {mine:.3f}; peer {peer:.3f}",
        mine >= 0.98,
    )


def in_tiles(repeats: int) -> Row:
    """Count a tiled TIFF that repeats one field, whose discs fall anywhere on segkit's seams."""
    image, truth = field(2000, 30)
    side, gray, expected = 2000 * repeats, image[..., 1], truth.max() * repeats**2
    blocks = (
        gray[top % 2000 :, left % 2000 :][:400, :400]
        for top in range(0, side, 400)
        for left in range(0, side, 400)
    )
    with tempfile.TemporaryDirectory() as scratch:
        path, counts = Path(scratch, "slide.tif"), Path(scratch, "table.csv")
        tifffile.imwrite(path, blocks, shape=(side, side), dtype=np.uint8, tile=(400, 400))
        command = segkit_command(
            "count", path, "--table", counts, "--labels", Path(scratch, "labels.tif")
        )
        ours = timed_command(command, repeats=1, warm_up=False, stderr=subprocess.DEVNULL)
        with counts.open() as table:
            found = sum(1 for _ in table) - 1
    work = f"`count --table --labels`, tiled TIFF of {side**2 / 1e6:,.0f} MP"
    is_met = found == expected and ours.peak_bytes < MOST_BYTES
    return Row(work, ours, quality=f"{found:,} of {expected:,} discs", quality_met=is_met)


def run(data: Data) -> Iterator[Row]:
    yield from map(in_memory, (12, 20, 30, 60))
    yield from map(in_tiles, (4, 16))

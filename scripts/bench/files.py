"""Whole commands, folders and exports."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import segkit
from bench.harness import Data, Row, Timing, segkit_command, timed, timed_command

_OPENCV_SCRIPT = """
import sys, cv2, numpy as np
for index, path in enumerate(sys.argv[1:]):
    bgr = cv2.imread(path)
    points = bgr.reshape(-1, 3).astype(np.float32)
    criteria = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0)
    _, labels, centers = cv2.kmeans(points, 8, None, criteria, 3, cv2.KMEANS_PP_CENTERS)
    cv2.imwrite(f"{index}.png", centers.astype(np.uint8)[labels.ravel()].reshape(bgr.shape))
"""


def run(data: Data) -> Iterator[Row]:
    yield from one_picture(data)
    yield from folder(data)
    yield from exports(data)


def _ours(paths: list[Path], output: str, repeats: int = 5) -> Timing:
    return _median(segkit_command("kmeans", *paths, "-k", 8, "-o", output), repeats)


def _opencv(paths: list[Path], repeats: int = 1) -> Timing:
    return _median([sys.executable, "-c", _OPENCV_SCRIPT, *paths], repeats)


def _median(command: list[object], repeats: int) -> Timing:
    """Run in a new folder each time. Of several runs, the first is a warm-up."""
    options = {"warm_up": False, "stderr": subprocess.DEVNULL}
    runs = [timed_command(command, 1, **options) for _ in range(repeats + (repeats > 1))]
    return sorted(runs[-repeats:])[repeats // 2]


def one_picture(data: Data) -> Iterator[Row]:
    small_paths, path = data.small_paths(1), data.photo_path(13)
    small, large = _ours(small_paths, "out.png"), _ours([path], "out.png")
    peer = "cv2.kmeans script"
    yield Row("`segkit kmeans`, 0.15 MP", small, peer, _opencv(small_paths, 5), 1 / 3)
    # The small run's peak is nearly all imports.
    added_pixels = (cv2.imread(str(path)).size - cv2.imread(str(small_paths[0])).size) / 3
    cost = (large.peak_bytes - small.peak_bytes) / added_pixels
    quality = f"{cost:.1f} bytes a pixel above the imports (at most 16)"
    yield Row("`segkit kmeans`, 13 MP", large, peer, _opencv([path]), 7, quality, cost <= 16)


def folder(data: Data) -> Iterator[Row]:
    paths = data.small_paths(200, "train")
    few, many = _ours(paths[:40], "out", 3), _ours(paths, "out", 3)
    growth = (many.peak_bytes - few.peak_bytes) / 1e6
    quality = f"{growth:+.0f} MB beside 40 images; the peak is the largest process's"
    work = f"`segkit kmeans`, {len(paths)} images of 0.15 MP"
    yield Row(work, many, "cv2.kmeans loop", _opencv(paths), 10, quality, growth < 20)


def exports(data: Data) -> Iterator[Row]:
    seg = _with_cells(data.photo(13), 10_000)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        png = timed(lambda: seg.save(out / "mean.png"))
        plain = timed(lambda: cv2.imwrite(str(out / "plain.png"), seg.render()))
        yield Row("13 MP in 10,000 regions, as PNG", png, "cv2.imwrite", plain)
        for name, export in {
            "distinct colours": lambda: seg.save(out / "distinct.png", "distinct"),
            "overlay": lambda: seg.save_overlay(out / "overlay.png"),
            "label PNG": lambda: seg.save_labels(out / "labels.png"),
            "label TIFF": lambda: seg.save_labels(out / "labels.tif"),
            "label NPY": lambda: seg.save_labels(out / "labels.npy"),
            "mask": lambda: seg.save_mask(out / "mask.png", 1),
            "cut-out": lambda: seg.save_cutout(out / "cutout.png", 1),
            "CSV table": lambda: seg.save_table(out / "table.csv"),
            "JSON table": lambda: seg.save_table(out / "table.json"),
            "GeoJSON": lambda: seg.save_geojson(out / "shapes.geojson"),
            "COCO": lambda: seg.save_coco(out / "coco.json"),
        }.items():
            yield Row(f"The same, as {name}", timed(export), "its PNG", png, 1 / 3)


def _with_cells(bgr: np.ndarray, count: int) -> segkit.Segmentation:
    """Divide an image into the cells around random points."""
    seeds = np.ones(bgr.shape[:2], np.uint8)
    seeds.flat[np.random.default_rng(0).choice(seeds.size, count, replace=False)] = 0
    _, labels = cv2.distanceTransformWithLabels(
        seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    image = segkit.Image(bgr, "bgr")
    return segkit.Segmentation.from_labels(image, labels, kind="region")

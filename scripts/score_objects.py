"""Score segmentation methods against the truth, on a folder of labelled images.

Usage: python scripts/score_objects.py FOLDER [METHOD...] [--scale FACTOR]

The folder has BSDS500's ID.jpg and ID.mat, or images that each have a NAME-truth.png. F1 is for
separate objects: it takes the largest region, and a true label of 0, as the background.

A method is one of the names below, or MODULE:FUNCTION for any function from BGR to a label map.
"""

import argparse
import pkgutil
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from skimage.segmentation import felzenszwalb, slic
from training.objects.bsds import Example, compare, f1, matches, overlaps, read_folder, summarize

import segkit
from segkit.support.arrays import Array

Method = Callable[[Array], Array]

METHODS: dict[str, Method] = {
    "segkit": lambda bgr: segkit.segment(bgr).labels,
    "kmeans": lambda bgr: segkit.segment(bgr, segkit.KMeans(5)).regions(min_size=2000).labels,
    "one-region": lambda bgr: np.zeros(bgr.shape[:2], int),
    "felzenszwalb": lambda bgr: felzenszwalb(bgr[..., ::-1], 400, 1.5, 2000),
    "slic": lambda bgr: slic(bgr[..., ::-1], n_segments=10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="of images and their truth")
    parser.add_argument("methods", nargs="*", default=["segkit"], help=", ".join(METHODS))
    parser.add_argument("--scale", type=float, default=1, help="resize the images first")
    arguments = parser.parse_args()
    examples = read_folder(arguments.folder)
    for name in arguments.methods:
        if name not in METHODS and ":" not in name:
            parser.error(f"a method is {', '.join(METHODS)} or MODULE:FUNCTION, not {name}")
        method = METHODS.get(name) or pkgutil.resolve_name(name)
        results = [(labels_of(method, one, arguments.scale), one.truths) for one in examples]
        scores = summarize(
            [compare(overlaps(ours, one)) for one in truths] for ours, truths in results
        )
        objects = f1(matches(ours, truths[0]) for ours, truths in results)
        print(f"{name:14}{scores}  F1 {objects:.4f}")


def labels_of(method: Method, example: Example, scale: float) -> Array:
    """Return labels of the example's size, numbered from 0 by falling area."""
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    bgr = cv2.resize(example.bgr, None, fx=scale, fy=scale, interpolation=interpolation)
    _, labels, areas = np.unique(method(bgr), return_inverse=True, return_counts=True)
    labels = np.argsort(np.argsort(-areas)).astype(np.int32)[labels]
    return cv2.resize(labels, example.bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


if __name__ == "__main__":
    main()

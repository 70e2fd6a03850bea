"""Score segmentation methods against people's, on a folder of BSDS500 images.

Usage: python scripts/score_bsds.py BSDS_FOLDER/val [METHOD...] [--scale FACTOR]

A method is one of the names below, or MODULE:FUNCTION for any function from BGR to a label map.
"""

import argparse
import pkgutil
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from objects.bsds import Example, Scores, compare, overlaps, read_folder, summarize
from skimage.segmentation import felzenszwalb, slic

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
    parser.add_argument("folder", type=Path, help="pairs of ID.jpg and ID.mat")
    parser.add_argument("methods", nargs="*", default=["segkit"], help=", ".join(METHODS))
    parser.add_argument("--scale", type=float, default=1, help="resize the images first")
    arguments = parser.parse_args()
    examples = read_folder(arguments.folder)
    for name in arguments.methods:
        if name not in METHODS and ":" not in name:
            parser.error(f"a method is {', '.join(METHODS)} or MODULE:FUNCTION, not {name}")
        method = METHODS.get(name) or pkgutil.resolve_name(name)
        print(f"{name:14}{summarize(score(method, one, arguments.scale) for one in examples)}")


def score(method: Method, example: Example, scale: float) -> list[Scores]:
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    bgr = cv2.resize(example.bgr, None, fx=scale, fy=scale, interpolation=interpolation)
    labels = np.unique(method(bgr), return_inverse=True)[1].astype(np.int32)
    labels = cv2.resize(labels, example.bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return [compare(overlaps(labels, truth)) for truth in example.truths]


if __name__ == "__main__":
    main()

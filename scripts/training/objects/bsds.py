"""Folders of labelled images, and the scores of BSDS500's region benchmark.

BSDS500 is from P. Arbelaez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and
Hierarchical Image Segmentation", IEEE TPAMI 33(5), 2011.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.io import loadmat

from segkit.support.arrays import Array


class Example(NamedTuple):
    bgr: Array
    truths: Array
    """(people, H, W) label maps."""


class Scores(NamedTuple):
    covering: float
    pri: float
    vi: float

    def __str__(self) -> str:
        return f"covering {self.covering:.4f}  PRI {self.pri:.4f}  VI {self.vi:.4f}"


def read_folder(folder: Path) -> list[Example]:
    """Read each ID.jpg that has an ID.mat beside it, and each image with a NAME-truth.png."""
    examples = []
    for path in sorted(folder.glob("*-truth.png")):
        bgr = cv2.imread(str(next(folder.glob(path.name.replace("-truth.png", ".*")))))
        examples.append(Example(bgr, cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[None]))
    for path in sorted(folder.glob("*.mat")):
        bgr = cv2.imread(str(path.with_suffix(".jpg")))
        if bgr is None:
            raise SystemExit(f"{path} has no readable {path.stem}.jpg beside it")
        people = loadmat(path)["groundTruth"][0]
        examples.append(Example(bgr, np.array([one["Segmentation"][0, 0] for one in people])))
    if not examples:
        raise SystemExit(f"{folder} holds no image with an ID.mat or a NAME-truth.png")
    return examples


def overlaps(labels: Array, truth: Array) -> Array:
    """Return the pixel count of every pair of a label and a true label."""
    shape = (int(labels.max()) + 1, int(truth.max()) + 1)
    pairs = labels.astype(np.int64).ravel() * shape[1] + truth.ravel()
    return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)


def compare(table: Array) -> Scores:
    """Score one segmentation against one person's, from their overlaps."""
    ours, theirs, n_pixels = table.sum(axis=1), table.sum(axis=0), table.sum()
    unions = np.maximum(ours[:, None] + theirs - table, 1)
    covering = (table / unions).max(axis=0) @ theirs / n_pixels
    disputed = ours @ ours + theirs @ theirs - 2 * np.square(table).sum()
    information = 2 * _entropy(table) - _entropy(ours) - _entropy(theirs)
    return Scores(covering, 1 - disputed / (n_pixels * (n_pixels - 1)), information)


def summarize(pictures: Iterable[list[Scores]]) -> Scores:
    """Pool covering over all people; average the others by image. BSDS has one image size."""
    tables = [np.array(scores) for scores in pictures]
    _, pri, vi = np.mean([table.mean(axis=0) for table in tables], axis=0)
    return Scores(np.concatenate(tables)[:, 0].mean(), pri, vi)


def matches(labels: Array, truth: Array) -> tuple[int, int, int]:
    """Count the pairs of objects whose IoU is over 0.5, ours and the true ones. 0 is background."""
    table = overlaps(labels, truth)
    ours, theirs = table.sum(axis=1)[1:], table.sum(axis=0)[1:]
    n_matched = np.count_nonzero(3 * table[1:, 1:] > ours[:, None] + theirs)
    return n_matched, np.count_nonzero(ours), np.count_nonzero(theirs)


def f1(pictures: Iterable[tuple[int, int, int]]) -> float:
    """Pool the `matches` of all images."""
    n_matched, ours, theirs = np.sum(list(pictures), axis=0)
    return 2 * n_matched / (ours + theirs)


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return -shares @ np.log2(shares)

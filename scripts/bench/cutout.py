"""Cutting a subject out."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

import segkit
from bench.harness import Data, Row, mean_timing, timed
from segkit.support.arrays import Array, Mask

Box = tuple[int, int, int, int]


def run(data: Data) -> Iterator[Row]:
    for megapixels, count, at_least in ((0.2, 8, 8), (13, 1, 100)):
        scenes = [_scene(data.photo(megapixels, like=13), small) for small in data.small(count)]
        ours = [timed(partial(_cut, photo, box)) for photo, box, _ in scenes]
        peer = [timed(partial(grabcut, photo, box), warm_up=False) for photo, box, _ in scenes]
        mine, theirs = (
            np.mean([iou(t.result, scene[2]) for t, scene in zip(timings, scenes, strict=True)])
            for timings in (ours, peer)
        )
        quality = f"IoU {mine:.3f}; the peer {theirs:.3f}"
        work = f"From a box, {megapixels} MP"
        yield Row(work, mean_timing(ours), "`cv2.grabCut`", mean_timing(peer), at_least, quality)
    photo, box, _ = scenes[0]
    cutter, middle = segkit.Cutter(photo, box), [((box[0] + box[2]) // 2, (box[1] + box[3]) // 2)]
    yield Row(
        "Showing a further click, 13 MP", timed(partial(cutter.preview, middle, size=(1600, 1200)))
    )
    yield Row("The soft edge, 13 MP", timed(cutter.cut().cutout))


def grabcut(bgr: Array, box: Box) -> Mask:
    """Return OpenCV's cut-out after five iterations. It needs some pixels outside the box."""
    sides, (left, top) = np.zeros(bgr.shape[:2], np.uint8), (max(box[0], 1), max(box[1], 1))
    within = left, top, box[2] - left, box[3] - top
    cv2.grabCut(bgr, sides, within, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return np.isin(sides, (cv2.GC_FGD, cv2.GC_PR_FGD))


def box_around(subject: Mask) -> Box:
    """Return a box that is loose by 3% and two pixels on each side."""
    y, x = np.nonzero(subject)
    across, down = (int(0.03 * np.ptp(axis)) + 2 for axis in (x, y))
    box = x.min() - across, y.min() - down, x.max() + across + 1, y.max() + down + 1
    return tuple(np.clip(box, 0, subject.shape[::-1] * 2).tolist())


def iou(mask: Mask, subject: Mask) -> float:
    return (mask & subject).sum() / (mask | subject).sum()


def _cut(bgr: Array, box: Box) -> Mask:
    return segkit.segment(bgr, segkit.Cutout(box)).mask()


def _scene(backdrop: Array, other: Array) -> tuple[Array, Box, Mask]:
    """Return a photograph with a lobed piece of another laid on it, its box and its mask."""
    size = np.array(backdrop.shape[1::-1])
    angles = np.linspace(0, 2 * np.pi, 400)
    outline = np.array([np.cos(angles), np.sin(angles)]) * (0.27 + 0.05 * np.cos(5 * angles))
    corners = (size * (0.5 + outline.T)).astype(np.int32)
    subject = cv2.fillPoly(np.zeros(backdrop.shape[:2], np.uint8), [corners], 1) > 0
    photo = np.where(subject[..., None], cv2.resize(other, size.tolist()), backdrop)
    return photo, box_around(subject), subject

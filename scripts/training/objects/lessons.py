"""The mix of images that the object finder learns from, and what it should say of each."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from skimage.measure import label

from training.objects import scenes
from training.objects.bsds import Array, Example, read_folder
from training.objects.scenes import Scene
from training.objects.textures import between

SHARES = {
    "photograph": 0.42,
    "patches": 0.02,
    "nuclei": 0.095,
    "mosaic": 0.075,
    "cells": 0.1,
    "fields": 0.05,
    "land": 0.05,
    "things": 0.085,
    "particles": 0.03,
    "subject": 0.06,
    "ramp": 0.015,
}
LEAST_WIDTHS = {"cells": 7, "fields": 2.5, "land": 4, "things": 2, "particles": 10}
"""Of the regions of each kind of crowd. Finer ones could not be told from a texture."""


class Sources(NamedTuple):
    photographs: list[Example]
    patches: list[Scene]
    nuclei: list[Scene]

    @classmethod
    def read(cls, bsds: Path, nuclei: Path) -> "Sources":
        slides = []
        for bgr, truths in read_folder(nuclei):
            truth = label(truths[0], background=-1)
            gain = np.clip(round(128 / max(np.percentile(bgr, 99.98), 1)), 1, 4)
            slides.append(
                Scene(cv2.convertScaleAbs(bgr, alpha=gain), truth.astype("u2")[None], True)
            )
        photographs = read_folder(bsds)
        return cls(photographs, [scenes.patches(one) for one in photographs[::2]], slides)

    def scene(self, kind: str, rng: Generator, side: int) -> Scene:
        """Return a real image, or generate one with that side."""
        if kind == "photograph":
            return Scene(*self.photographs[rng.integers(len(self.photographs))], False)
        if kind in ("patches", "nuclei"):
            images = getattr(self, kind)
            return images[rng.integers(len(images))]
        generate = getattr(scenes, kind)
        if kind not in LEAST_WIDTHS:
            return generate(rng, side, self.photographs)
        is_tiny = rng.random() < (0.4 if kind == "land" else 0.25)
        width = (
            between(rng, LEAST_WIDTHS[kind], 12)
            if is_tiny
            else between(rng, 12, 40 if kind == "land" else 70)
        )
        width *= 2 if kind != "cells" and rng.random() < 0.12 else 1
        if width >= 10 and (kind != "cells" or rng.random() < 0.7):
            return generate(rng, side, self.photographs, width)
        bgr, truths, _ = generate(rng, 2 * side, self.photographs, 2 * width)
        bgr = cv2.resize(bgr, (side, side), interpolation=cv2.INTER_AREA)
        return Scene(bgr, truths[:, ::2, ::2].copy(), True)


class Lesson(NamedTuple):
    scene: Scene
    targets: Array
    """(H, W, 3): the share of people who drew a border nearby, and one between large regions;
    then log2 of the width of the smallest region nearby."""
    is_told: bool = False
    """Whether the network is told that this is a crowd."""

    @classmethod
    def of(cls, scene: Scene) -> "Lesson":
        targets = np.zeros((*scene.bgr.shape[:2], 3), np.float32)
        for truth in scene.truths:
            cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
            inside = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, cross) == 0
            distance = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3).clip(0, 12)
            near = np.exp(-np.square(distance) / (1.2 if scene.is_crowd else 4))
            widths = np.sqrt(np.bincount(truth.ravel())).astype(np.float32)[truth]
            widths = cv2.erode(widths, np.ones((7, 7))).clip(1, 256)
            targets += np.dstack([near, near * np.minimum(widths / 100, 1), np.log2(widths)])
        return cls(scene, targets / len(scene.truths))

    def crop(self, rng: Generator, side: int, zoom: float, is_upright: bool) -> "Lesson":
        """Return a turned and mirrored crop: targets at half its size, and truths at a quarter."""
        bgr, truths, is_crowd = self.scene
        angle = rng.normal(0, 0.12) if is_upright else rng.integers(4) * np.pi / 2
        stretch = np.exp(rng.normal(0, 0.08, 2)) / zoom if zoom != 1 else np.ones(2)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = turn * stretch * [rng.choice([-1, 1]), 1]
        size = np.array(bgr.shape[1::-1])
        slack = np.maximum(size / 2 - (0.42 if is_upright else 0.5) * side / zoom, 0)
        center = np.rint(size / 2 + rng.uniform(-1, 1, 2) * slack) - 0.5

        def warp(values: Array, step: int, interpolation: int) -> Array:
            middle = np.full(2, (side / step - 1) / 2)
            matrix = np.column_stack([linear * step, center - step * linear @ middle])
            flags, shape = interpolation | cv2.WARP_INVERSE_MAP, (side // step,) * 2
            return cv2.warpAffine(values, matrix, shape, None, flags, cv2.BORDER_REFLECT)

        # Interpolation softens an image, and the network must know crisp ones too.
        is_soft = rng.random() < 0.6 or zoom > 1.3
        bgr = recolored(warp(bgr, 1, cv2.INTER_LINEAR if is_soft else cv2.INTER_NEAREST), rng)
        truths = np.array([warp(truth, 4, cv2.INTER_NEAREST) for truth in truths])
        targets = warp(self.targets, 2, cv2.INTER_LINEAR)
        targets[..., 2] += np.log2(zoom)
        return Lesson(Scene(bgr, truths, is_crowd), targets)


def recolored(bgr: Array, rng: Generator) -> Array:
    """Change exposure, saturation and tint; now and then spoil the image as files do."""
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))
    saturation = 0 if rng.random() < 0.1 else np.exp(rng.normal(0, 0.25))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if saturation:
        mixing *= np.exp(rng.normal(0, 0.05, (3, 1)))
        mixing = mixing[rng.permutation(3)] if rng.random() < 0.12 else mixing
    bgr = cv2.transform(cv2.LUT(bgr, curve.astype(np.uint8)), mixing * rng.uniform(0.75, 1.15))
    fault = rng.random()
    if fault < 0.06:
        return cv2.GaussianBlur(bgr, (0, 0), rng.uniform(0.4, 1.2))
    if fault < 0.1:
        noise = rng.uniform(1, 8) * rng.standard_normal(bgr.shape, np.float32)
        return (bgr + noise).clip(0, 255).astype(np.uint8)
    if fault < 0.18:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
        return cv2.imdecode(cv2.imencode(".jpg", bgr, quality)[1], cv2.IMREAD_COLOR)
    return bgr


def posterized(bgr: Array, rng: Generator) -> Array:
    """Leave few levels, whose contours are no borders."""
    step = int(between(rng, 8, 43))
    if rng.random() < 0.7:
        bgr = np.dstack([cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)] * 3)
    return cv2.add(bgr // step * step, (step // 2,) * 3)

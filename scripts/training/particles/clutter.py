"""What an image shows besides its objects, none of which may be counted."""

import cv2
import numpy as np
from numpy.random import Generator

from .chance import blur, clouds, log_uniform, sometimes


def add_clutter(rng: Generator, picture: np.ndarray, diameter: float, contrast: float) -> None:
    """Draw a dish's rim, a tray's edge, smudges, scratches, a grid and dust."""
    side = len(picture)

    def add(marks: np.ndarray, strength: float) -> None:
        color = (strength * rng.choice([-1, 1]) * rng.normal(1, 0.15, 3)).astype(np.float32)
        picture[:] = np.maximum(picture + marks.astype(np.float32)[..., None] * color, 0.01)

    if rng.random() < 0.2:
        radius, heading = max(log_uniform(rng, 0.3, 8) * side, 2.5 * diameter), rng.uniform(0, 7)
        x, y = side / 2 + (radius - rng.uniform(0, 0.5) * side) * np.array(
            [np.cos(heading), np.sin(heading)]
        )
        beyond = np.hypot(np.arange(side) - x, np.arange(side)[:, None] - y) - radius
        add(beyond > 0, rng.uniform(0, 0.5))
        for _ in range(rng.integers(1, 5)):
            ring = np.abs(beyond - rng.uniform(0, 1.5) * diameter) < log_uniform(
                rng, 1, 0.4 * diameter + 1
            )
            glints = 1 + sometimes(rng, 0.5, 0.1, 0.8) * clouds(
                rng, side, diameter * rng.uniform(0.6, 4)
            )
            if rng.random() < 0.3:  # broken reflections
                glints = clouds(rng, side, diameter * rng.uniform(0.4, 1.5)).clip(0, 1)
            add(
                blur((ring * glints).astype(np.float32), log_uniform(rng, 0.3, 4)),
                log_uniform(rng, 0.03, 0.6),
            )
    if rng.random() < 0.25:  # faint smudges, out of focus
        smudges = clouds(rng, side, max(diameter * rng.uniform(0.3, 1), 2), rng.uniform(1, 3))
        smudges = np.maximum(smudges - rng.uniform(0.8, 2), 0) * clouds(rng, side, side / 3).clip(
            0, 1
        )
        add(smudges, contrast * log_uniform(rng, 0.04, 0.3))
    if rng.random() < 0.15:
        marks = np.zeros((side, side), np.uint8)
        for _ in range(rng.integers(1, 8)):
            path = rng.uniform(0, side, 2) + np.cumsum(
                rng.normal(rng.normal(0, 12, 2), 4, (12, 2)), 0
            )
            cv2.polylines(
                marks, [np.int32(path)], False, int(rng.integers(80, 255)), int(rng.integers(1, 4))
            )
        add(marks / 255, contrast * rng.uniform(0.1, 0.9))
    if rng.random() < 0.04:
        lines = (np.arange(side) + rng.integers(side)) % int(
            diameter * rng.uniform(2.5, 6)
        ) < rng.integers(2, 5)
        add(lines | lines[:, None], contrast * rng.uniform(0.1, 0.8))
    if rng.random() < 0.25:
        marks = np.zeros((side, side), np.uint8)
        for centre in rng.integers(side, size=(int(log_uniform(rng, 2, 80)), 2)).tolist():
            radius = int(rng.uniform(0, min(0.07 * diameter, 3.5)) + 0.5)
            cv2.circle(marks, centre, radius, int(rng.integers(60, 255)), -1)
        add(marks / 255, contrast * rng.uniform(0.2, 1.2))


def add_scale_bar(rng: Generator, picture: np.ndarray, labels: np.ndarray, diameter: float) -> None:
    """Print a bar and its caption over the image."""
    side, marks = len(picture), np.zeros(labels.shape, np.uint8)
    thickness = int(log_uniform(rng, 2, max(0.9 * diameter, 4)))
    length = int(max(thickness * rng.uniform(5, 20), 1.5 * diameter))
    x, y = rng.integers(side // 10, side * 3 // 4, 2).tolist()
    marks[y : y + thickness, x : x + length] = 255
    if rng.random() < 0.8:
        number = rng.choice([1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 368])
        caption = f"{number} {rng.choice(['um', 'mm', 'nm', 'cm', 'px'])}"
        size = log_uniform(rng, 0.25, 2.8)
        corner = x, y - 8 if rng.random() < 0.5 else y + thickness + int(30 * size)
        cv2.putText(
            marks,
            caption,
            corner,
            int(rng.choice([0, 2, 3])),
            size,
            255,
            int(size * rng.uniform(1, 3)) + 1,
        )
    is_white = picture.mean() < rng.uniform(0.4, 0.7)
    white = max(picture.max(), rng.uniform(0.5, 1.2))
    if rng.random() < 0.25:  # on a panel, or on a banner along the foot
        top, left = max(y - rng.integers(15, 70), 0), max(x - 15, 0)
        panel = (
            np.s_[top:]
            if rng.random() < 0.5
            else np.s_[top : y + thickness + 40, left : x + length + 15]
        )
        picture[panel], labels[panel] = 0 if is_white else white, 0
    picture[marks > 127] = white if is_white else 0
    labels[marks > 127] = 0


def uneven_light(rng: Generator, side: int) -> np.ndarray:
    """Return a gain for each pixel: a slow drift, and at times a shadow's edge."""
    light = np.exp(sometimes(rng, 0.6, 0, 0.35) * clouds(rng, side, side * rng.uniform(0.4, 2)))
    if rng.random() < 0.2:
        heading, places = (
            rng.uniform(0, 7),
            np.arange(side, dtype=np.float32) - side * rng.uniform(0.3, 0.7),
        )
        across = places * np.cos(heading) + places[:, None] * np.sin(heading)
        across += sometimes(rng, 0.5, 0, 40) * clouds(rng, side, side / 2)
        light *= 1 - rng.uniform(0.3, 0.88) * np.clip(0.5 + across / log_uniform(rng, 1, 150), 0, 1)
    return light.astype(np.float32)


def photograph(rng: Generator, picture: np.ndarray, noise: float) -> np.ndarray:
    """Record an image in levels of 0 to 255, with noise, hot pixels and compression."""
    grain = rng.standard_normal((*picture.shape[:2], rng.choice([1, picture.shape[2]])), np.float32)
    if rng.random() < 0.35:
        sigma = log_uniform(rng, 0.5, 1.5)
        grain = blur(grain, sigma).reshape(grain.shape) * (1 + sigma)
    if rng.random() < 0.4:
        grain = grain * np.sqrt(np.abs(picture) / (np.abs(picture).mean() + 1e-3)).clip(0, 2)
    picture = picture + noise * grain
    if rng.random() < 0.08:
        y, x = rng.integers(min(picture.shape[:2]), size=(2, int(log_uniform(rng, 1, 60))))
        picture[y, x] = rng.choice([0, 255, 255])
    if rng.random() < 0.7:
        picture = np.rint(picture).clip(0, 255).astype(np.uint8)
        if rng.random() < 0.3:
            saved = cv2.imencode(
                ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))]
            )[1]
            picture = cv2.imdecode(saved, cv2.IMREAD_UNCHANGED).reshape(picture.shape)
    return picture.astype(np.float32)

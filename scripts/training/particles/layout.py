"""Where the objects of a generated scene lie, and their shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from .chance import log_uniform, pick, sometimes

ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
SHAPES = {
    "disc": 0.28,
    "oval": 0.19,
    "seed": 0.1,
    "rod": 0.1,
    "stone": 0.14,
    "lobed": 0.08,
    "box": 0.06,
    "crystal": 0.05,
}
ARRANGEMENTS = {
    "apart": 0.25,
    "clumps": 0.32,
    "crowded": 0.18,
    "heap": 0.16,
    "packed": 0.05,
    "rows": 0.04,
}


@dataclass
class Layout:
    """Objects on a square canvas. Row 0 of `poses` stands for the background."""

    labels: np.ndarray
    depth: np.ndarray  # 0 on an object's own outline, hidden or not, and 1 at its middle
    cover: np.ndarray  # how many objects lie on each pixel
    poses: np.ndarray  # x, y, angle, diameter


def shape_family(rng: Generator) -> Callable[[], np.ndarray]:
    """Return a function that draws similar outlines, each with the area of a disc 1 wide."""
    kind = pick(rng, SHAPES)
    aspects = {
        "disc": (1, 1.02),
        "seed": (1.3, 4),
        "rod": (1.8, 8),
        "crystal": (1, 1.2),
        "oval": (1.1, 2.6),
    }
    aspect = log_uniform(rng, *aspects.get(kind, (1, 1.8)))
    power = {"rod": rng.uniform(2.5, 4), "box": rng.uniform(3, 10)}.get(kind, 2)
    wobble = (
        rng.uniform(0.08, 0.2)
        if kind == "lobed"
        else sometimes(rng, 0.5, 0, 0.03 if kind == "disc" else 0.08)
    )
    taper = rng.uniform(0, 0.45) if kind == "seed" else 0
    point = sometimes(rng, 0.6, 0, 0.5) if kind == "seed" else 0
    bend = sometimes(rng, 0.4, 0, 0.25) if kind in ("rod", "seed", "oval") else 0
    radius = (np.abs(np.cos(ANGLES)) ** power + np.abs(np.sin(ANGLES)) ** power) ** (-1 / power)
    orders = np.arange(2, 9)[:, None]
    corners = rng.integers(5, 11)

    def outline() -> np.ndarray:
        if kind == "stone":
            angles = (np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
            reach = rng.uniform(0.75, 1.1, corners)
        elif kind == "crystal":
            sides = rng.choice([3, 4, 5, 6, 6]) if corners > 7 else corners - 2 + (corners > 6)
            angles, reach = np.arange(sides) * 2 * np.pi / sides, rng.uniform(0.9, 1.1, sides)
        else:
            heights, phases = rng.normal(0, wobble, (7, 1)), rng.uniform(0, 7, (7, 1))
            waves = heights / (orders - 1) * np.cos(orders * ANGLES + phases)
            angles, reach = ANGLES, radius * np.exp(waves.sum(0))
        x, y = reach * np.cos(angles), reach * np.sin(angles)
        stretch = aspect ** rng.uniform(0.7, 1.15)
        y = y * (1 + taper * x) * (1 - point * x * x) + bend * rng.uniform(-1, 1) * stretch * x * x
        points = np.stack([x * stretch, y], 1).astype(np.float32)
        return points * np.sqrt(np.pi / 4 / cv2.contourArea(points))

    return outline


def packed(rng: Generator, side: int, diameter: float) -> Layout:
    """Fill the canvas with cells that share walls, as in foam, tissue or a metal's grains."""
    seeds = np.ones((side, side), np.uint8)
    free = seeds.copy()
    for x, y in rng.integers(side, size=(int(3 * (side / diameter) ** 2) + 2, 2)).tolist():
        if free[y, x]:
            seeds[y, x] = 0
            cv2.circle(free, (x, y), int(diameter * rng.uniform(0.5, 0.9)), 0, -1)
    reach, labels = cv2.distanceTransformWithLabels(
        seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    walls = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    inside = ~walls & (reach < diameter * rng.uniform(0.55, 1.1))
    depth = (
        cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 5)
        - rng.uniform(0, 0.04) * diameter
    )
    y, x = np.nonzero(seeds == 0)
    poses = np.stack([x, y, rng.uniform(0, 7, len(x)), np.full(len(x), diameter)], 1)
    inside = depth > 0
    return Layout(
        labels * inside,
        np.clip(depth / (0.42 * diameter), 0, 1),
        inside.astype(np.uint8),
        np.r_[poses[:1], poses],
    )


def lay_out(rng: Generator, side: int, diameter: float) -> Layout:
    """Scatter, clump, heap or line up objects of one family."""
    arrangement, outline = pick(rng, ARRANGEMENTS), shape_family(rng)
    if arrangement == "packed":
        return packed(rng, side, diameter)
    fills = {
        "apart": (0.03, 0.5),
        "clumps": (0.06, 0.5),
        "crowded": (0.6, 1.1),
        "heap": (0.4, 2.5),
        "rows": (1, 1),
    }
    count = min(int(log_uniform(rng, *fills[arrangement]) * (side / diameter) ** 2 * 1.27) + 1, 220)
    overlap = {"apart": 0, "heap": rng.uniform(0.2, 0.65)}.get(
        arrangement, log_uniform(rng, 0.01, 0.22)
    )
    spread, pitch = (
        rng.choice([0.03, 0.12, 0.25, 0.5], p=[0.25, 0.35, 0.27, 0.13]),
        diameter * rng.uniform(1, 2),
    )
    is_squeezed = arrangement != "heap" and rng.random() < 0.5
    margin = int(4 * diameter) + 4  # so that no outline needs clipping
    labels = np.zeros((side + 2 * margin,) * 2, np.int32)
    depth, cover = np.zeros(labels.shape, np.float32), np.zeros(labels.shape, np.uint8)
    poses = [(0.0, 0.0, 0.0, diameter)]
    for index in range(count):
        size, angle = diameter * np.exp(np.clip(rng.normal(0, spread), -1.1, 1)), rng.uniform(0, 7)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        points = outline() @ turn * size
        half = int(np.abs(points).max()) + 2
        mask = np.zeros((2 * half + 1,) * 2, np.uint8)
        cv2.fillPoly(mask, [np.int32((points + half) * 16)], 1, shift=4)
        if arrangement == "rows":
            places = np.array([divmod(index, int(side / pitch) + 1)]) * pitch
        elif (
            arrangement in ("clumps", "crowded", "heap") and len(poses) > 1 and rng.random() < 0.75
        ):
            # Slide away from a neighbour until there is room, which leaves the two touching.
            heading = rng.uniform(0, 7)
            steps = np.arange(0.4, 2.6, 0.07)[:, None] * size * [np.cos(heading), np.sin(heading)]
            places = poses[rng.integers(1, len(poses))][:2] + steps
        else:
            places = rng.uniform(-0.3 * size, side + 0.3 * size, (8, 2))
        allowed = overlap * min(size, diameter) ** 2 * 0.8
        for x, y in places.astype(int).tolist():
            left, top = x + margin - half, y + margin - half
            window = np.s_[top : top + len(mask), left : left + len(mask)]
            if (
                min(x, y) < -size / 2
                or max(x, y) > side + size / 2
                or cover[window].shape != mask.shape
            ):
                continue
            if np.count_nonzero(cover[window] * mask) <= allowed:
                own = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
                own /= max(own.max(), 1)
                shown = own > (depth[window] if is_squeezed else 0)
                labels[window][shown], depth[window][shown] = len(poses), own[shown]
                cover[window] += mask
                poses.append((x, y, angle, size))
                break
    canvas = np.s_[margin:-margin, margin:-margin]
    return Layout(
        labels[canvas].copy(), depth[canvas].copy(), cover[canvas].copy(), np.array(poses)
    )

"""The points behind the figures. Each function always returns the same ones."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from segkit.support.arrays import Array, Floats

CANVAS = 500


def watermelons() -> Floats:
    """Return the density and sugar content of 30 melons.

    This is data set 4.0 of Zhou Zhihua, Machine Learning (2016), which numbers them from 1.
    """
    density = [
        697, 774, 634, 608, 556, 403, 481, 437, 666, 243, 245, 343, 639, 657, 360,
        593, 719, 359, 339, 282, 748, 714, 483, 478, 525, 751, 532, 473, 725, 446,
    ]  # fmt: skip
    sugar = [
        460, 376, 264, 318, 215, 237, 149, 211,  91, 267,  57,  99, 161, 198, 370,
         42, 103, 188, 241, 257, 232, 346, 312, 437, 369, 489, 472, 376, 445, 459,
    ]  # fmt: skip
    return np.column_stack([density, sugar]) / 1000


def blobs() -> tuple[Floats, Array]:
    """Return the k-means article's random blobs, and their centres, from OpenCV's generator."""

    def whole_number(low: int, high: int) -> int:
        return int(
            cv2.randu(np.zeros((1, 1), np.int32), np.full(1, low, float), np.full(1, high, float))[
                0, 0
            ]
        )

    def draw() -> tuple[Floats, Array]:
        cv2.setRNGSeed(12345)
        k, count = whole_number(2, 5), whole_number(100, 1000)
        points, centers = np.zeros((count, 1, 2), np.float32), []
        for blob in range(k):
            centers.append((whole_number(0, CANVAS), whole_number(0, CANVAS)))
            members = points[blob * count // k : (blob + 1) * count // k]
            cv2.randn(members, np.array(centers[-1], float), np.full(2, 0.05 * CANVAS))
        cv2.randShuffle(points)
        return points.reshape(-1, 2).astype(np.float64), np.array(centers)

    # The generator belongs to a thread, so a new thread leaves the caller's alone.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(draw).result()


def one_hill() -> Floats:
    """Return points that thin out from the origin."""
    return _groups(4, (70, (0, 0), (0.9, 0.8)), (70, (-0.8, -0.4), (2.0, 1.6)))[0]


def two_groups() -> tuple[Floats, Array]:
    return _groups(1, (110, (5, 2), (1.9, 1.7)), (70, (-4, 5), (1.5, 1.5)))


def three_groups() -> tuple[Floats, Array]:
    return _groups(2, *[(45, center, (0.8, 0.8)) for center in [(0, 0), (4.5, 0.5), (2, 4)]])


def correlated_cloud() -> Floats:
    turn = np.array([[3**0.5, 1], [-1, 3**0.5]]) / 2
    return _groups(3, (400, (0, 0), (2.2, 0.8)))[0] @ turn


def stretched_groups() -> tuple[Floats, Array]:
    """Return two groups that are longer than they are far apart."""
    return _groups(5, (150, (0, -1.2), (4, 0.25)), (150, (0, 1.2), (4, 0.25)))


def large_and_small() -> tuple[Floats, Array]:
    return _groups(6, (950, (0, 0), (1, 1)), (50, (3.4, 0), (1, 1)))


def _groups(
    seed: int, *groups: tuple[int, tuple[float, float], tuple[float, float]]
) -> tuple[Floats, Array]:
    """Return Gaussian points and their groups, for each group's count, centre and deviations."""
    rng = np.random.default_rng(seed)
    clouds = [rng.normal(center, deviations, (count, 2)) for count, center, deviations in groups]
    return np.vstack(clouds), np.repeat(np.arange(len(groups)), [len(c) for c in clouds])

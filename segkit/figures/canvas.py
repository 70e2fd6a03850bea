"""The k-means article's demos, drawn as it draws them: with OpenCV, on a black square."""

from itertools import pairwise

import cv2
import numpy as np

import segkit
from segkit.figures import data
from segkit.figures.data import CANVAS
from segkit.support.arrays import Array, Floats

COLORS = ((0, 0, 255), (0, 255, 0), (255, 100, 100), (255, 0, 255), (0, 255, 255))
_WHITE, _TEXT, _AXIS = (255, 255, 255), (210, 210, 210), (140, 140, 140)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.45


def clustered_blobs() -> tuple[Floats, segkit.KMeans]:
    points, centers = data.blobs()
    return points, segkit.KMeans(len(centers), init="random", n_init=3).fit(points)


def kmeans_blobs() -> bytes:
    points, model = clustered_blobs()
    canvas = _dots(np.rint(points), model.labels_)
    _write(canvas, f"{len(points)} points, k = {model.n_clusters}, random start", 250, 20)
    return _png(canvas)


def whitened_watermelons() -> segkit.KMeans:
    # Thirty points have many local optima, and the best is rare.
    return segkit.KMeans(3, n_init=200).fit(segkit.Whitener().fit_transform(data.watermelons()))


def watermelon_mahalanobis() -> bytes:
    places = data.watermelons() * (CANVAS, -CANVAS) + (0, CANVAS)
    canvas = _dots(places, whitened_watermelons().labels_)
    for tenth in (1, 3, 5, 7):
        x, y = tenth * CANVAS // 10, CANVAS - tenth * CANVAS // 10
        cv2.line(canvas, (x, CANVAS - 5), (x, CANVAS), _AXIS)
        cv2.line(canvas, (0, y), (5, y), _AXIS)
        _write(canvas, f"0.{tenth}", x, CANVAS - 14, _AXIS)
        _write(canvas, f"0.{tenth}", 22, y, _AXIS)
    _write(canvas, "density", 420, CANVAS - 14)
    _write(canvas, "sugar content", 68, 115)
    _write(canvas, "k-means++ on the whitened melons, k = 3", 250, 20)
    return _png(canvas)


def elbow() -> bytes:
    result = segkit.elbow(data.watermelons(), range(2, 6))
    costs = result.distortion
    heights = 400 * (costs - costs.min()) / np.ptp(costs)
    places = [(50 + 100 * index, int(450 - height)) for index, height in enumerate(heights)]
    canvas = np.zeros((CANVAS, CANVAS, 3), np.uint8)
    for start, end in pairwise(places):
        cv2.line(canvas, start, end, _WHITE, lineType=cv2.LINE_AA)
    cv2.line(canvas, (25, 468), (400, 468), _AXIS)
    for k, cost, (x, y), color in zip(result.ks, costs, places, COLORS, strict=False):
        cv2.circle(canvas, (x, y), 3, color, cv2.FILLED)
        cv2.line(canvas, (x, 468), (x, 472), _AXIS)
        _write(canvas, f"{cost:.4f}", x + 36, y - 8)
        _write(canvas, f"k = {k}", x, 484)
    _write(canvas, "Distortion of the 30 melons", 250, 20)
    return _png(canvas)


def _dots(places: Floats, labels: Array) -> Array:
    canvas = np.zeros((CANVAS, CANVAS, 3), np.uint8)
    for (x, y), label in zip(places, labels, strict=True):
        cv2.circle(canvas, (int(x), int(y)), 2, COLORS[label], cv2.FILLED)
    return canvas


def _write(canvas: Array, text: str, x: int, y: int, color: tuple[int, ...] = _TEXT) -> None:
    """Write text centred on (x, y)."""
    (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    corner = (x - width // 2, y + height // 2)
    cv2.putText(canvas, text, corner, _FONT, _FONT_SCALE, color, 1, cv2.LINE_AA)


def _png(canvas: Array) -> bytes:
    return cv2.imencode(".png", canvas)[1].tobytes()

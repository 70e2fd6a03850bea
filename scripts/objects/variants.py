"""Training images: altered photographs, and drawings of what photographs seldom show."""

from itertools import product

import cv2
import numpy as np

from objects.bsds import Example
from segkit.support.arrays import Array


def recolored(bgr: Array, rng: np.random.Generator) -> Array:
    """Change exposure, saturation and tint; now and then drop the colour, blur or add noise."""
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))
    saturation = 0 if rng.random() < 0.08 else np.exp(rng.normal(0, 0.25))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if saturation:
        mixing *= np.exp(rng.normal(0, 0.05, (3, 1)))
        mixing = mixing[rng.permutation(3)] if rng.random() < 0.1 else mixing
    bgr = cv2.transform(cv2.LUT(bgr, curve.astype(np.uint8)), mixing * rng.uniform(0.75, 1.1))
    if rng.random() < 0.1:
        bgr = cv2.GaussianBlur(bgr, (0, 0), rng.uniform(0.4, 1.2))
    return _noisy(bgr, rng.uniform(1, 10), rng) if rng.random() < 0.06 else bgr


def drawing(rng: np.random.Generator, height: int = 321, width: int = 481) -> Example:
    """Return plain or shaded shapes on a plain or shaded background, often under noise."""
    is_gray, is_shaded = rng.random(2) < 0.4
    truth = np.zeros((height, width), np.uint8)
    canvas = _paint(rng, truth.shape, is_gray, is_shaded or rng.random() < 0.3)
    largest = rng.choice([20, 50, 130])
    for label in range(1, rng.choice([1, 2, 4, 10, 30]) * (1 if largest > 50 else 2)):
        shape = _shape(rng, truth.shape, largest)
        paint = _paint(rng, truth.shape, is_gray, is_shaded and rng.random() < 0.3)
        if np.abs(paint - canvas)[shape].mean(axis=0).max() > 25:
            canvas[shape], truth[shape] = paint[shape], label
    if rng.random() < 0.6:
        canvas = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.3))
    bgr = _noisy(canvas, rng.choice([0, 2, 5, 10, 20, 30]), rng, is_gray)
    # A shape can be cut in two by a later one.
    pieces = np.zeros(truth.shape, np.uint16)
    for label in np.unique(truth):
        _, parts = cv2.connectedComponents((truth == label).view(np.uint8), connectivity=4)
        pieces[parts > 0] = parts[parts > 0] + pieces.max()
    return Example(bgr, pieces[None])


def ramp(rng: np.random.Generator) -> Example:
    """Return one region that is shaded from any colour to any other, under noise."""
    size, is_gray = tuple(np.int32(rng.uniform(0.25, 1) * np.array([321, 481]))), rng.random() < 0.2
    ends = 255 * rng.beta(0.4, 0.4, (2, 1 if is_gray else 3))  # Mostly far apart.
    bgr = _noisy(_shaded(rng, size, ends), rng.choice([0, 2, 5, 10, 25]), rng, is_gray)
    return Example(bgr, np.zeros((1, *size), np.uint8))


def still_life(photographs: list[Example], rng: np.random.Generator) -> Example:
    """Return textured things in rows on an unevenly lit background, like cells or seeds."""
    cloth, fill = (photographs[i].bgr for i in rng.integers(len(photographs), size=2))
    height, width = size = cloth.shape[:2]
    fill = cv2.resize(fill, (width, height)).astype(np.float32)
    is_gray = rng.random() < 0.5
    ground, things = rng.uniform(20, 90, 3), rng.uniform(140, 220, 3)
    if rng.random() < 0.4:
        ground, things = 255 - ground, 255 - things
    light = cv2.resize(
        rng.normal(0, rng.uniform(4, 25), (2, 3)), (width, height), interpolation=cv2.INTER_CUBIC
    )
    grain = cloth - cv2.GaussianBlur(cloth, (0, 0), 3).astype(np.float32)
    canvas = ground + light[..., None] + rng.uniform(0, 0.2) * grain
    paint = things + rng.uniform(0.2, 0.8) * (fill - cv2.GaussianBlur(fill, (0, 0), 10))
    truth = np.zeros(size, np.uint16)
    pitch = rng.uniform(45, 120)
    for y, x in product(*(np.arange(pitch / 2, side - pitch / 3, pitch) for side in size)):
        diameters = pitch * rng.uniform(0.45, 0.9) * np.array([1, rng.uniform(0.7, 1)])
        center = (x, y) + rng.uniform(-0.4, 0.4, 2) * (pitch - diameters[0])
        box = (tuple(center), tuple(diameters), rng.uniform(0, 180))
        cv2.ellipse(truth, box, int(truth.max()) + 1, cv2.FILLED)
    canvas[truth > 0] = (paint + rng.normal(0, 15, truth.max() + 1)[truth, None])[truth > 0]
    canvas = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.2))
    canvas = canvas[..., [0, 0, 0]] if is_gray else canvas
    return Example(_noisy(canvas, rng.uniform(0, 6), rng, is_gray), truth[None])


def _paint(rng: np.random.Generator, size: tuple[int, ...], is_gray: bool, shaded: bool) -> Array:
    ends = rng.uniform(0, 255, (2, 1 if is_gray else 3))
    return _shaded(rng, size, ends if shaded else ends[[0, 0]])


def _shaded(rng: np.random.Generator, size: tuple[int, ...], ends: Array) -> Array:
    """Return a blend of two colours or greys, in any direction."""
    ends = ends * np.ones(3)
    y, x = np.ogrid[: size[0], : size[1]]
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    along = x * np.cos(angle) + y * np.sin(angle)
    share = (along - along.min()) / np.ptp(along)
    return (ends[0] + share[..., None] * (ends[1] - ends[0])).astype(np.float32)


def _shape(rng: np.random.Generator, size: tuple[int, ...], largest: float) -> Array:
    mask = np.zeros(size, np.uint8)
    center = rng.uniform(0, 1, 2) * size[::-1]
    radii = rng.uniform(largest / 4, largest) * np.array([1, rng.choice([1, rng.uniform(0.3, 1)])])
    box = (tuple(center), tuple(2 * radii), rng.choice([0, rng.uniform(0, 180)]))
    if rng.random() < 0.6:
        cv2.ellipse(mask, box, 1, cv2.FILLED)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), 1)
    mask[int(center[1]), int(center[0])] = 1
    return mask > 0


def _noisy(bgr: Array, sigma: float, rng: np.random.Generator, is_gray: bool = False) -> Array:
    noise = rng.standard_normal((*bgr.shape[:2], 1 if is_gray else 3), np.float32)
    return np.rint(bgr + np.float32(sigma) * noise).clip(0, 255).astype(np.uint8)

"""Random fields, partitions and textures, from which scenes are generated."""

import cv2
import numpy as np
from numpy.random import Generator

from training.objects.bsds import Array, Example


def between(rng: Generator, low: float, high: float) -> float:
    """Return a number that is as likely in each octave of the range."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def standard(values: Array) -> Array:
    return ((values - values.mean()) / (values.std() + 1e-6)).astype(np.float32)


def blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def waves(rng: Generator, side: int, length: float) -> Array:
    """Return a smooth field of about unit spread, which changes over `length` pixels."""
    knots = rng.standard_normal((int(side / max(length, 1)) + 2,) * 2, np.float32)
    return cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC)


def clouds(rng: Generator, side: int, length: float) -> Array:
    """Return a field with detail at every length up to this one."""
    decay = rng.uniform(0.4, 0.9)
    return standard(sum(decay**i * waves(rng, side, length / 2**i) for i in range(5)))


def warped(rng: Generator, values: Array, length: float, reach: float, smooth: bool) -> Array:
    side = len(values)
    y, x = (axis + reach * waves(rng, side, length) for axis in np.indices((side, side), "f4"))
    interpolation = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    return cv2.remap(values, x, y, interpolation, borderMode=cv2.BORDER_REFLECT)


def turned(rng: Generator, values: Array, side: int, zoom: float, smooth: bool = True) -> Array:
    """Return a square from the middle of `values`, at any angle."""
    angle = rng.choice([0, 90, rng.uniform(0, 360), rng.uniform(0, 360)])
    middle = np.array(values.shape[1::-1]) // 2
    matrix = cv2.getRotationMatrix2D(middle.tolist(), angle, zoom)
    matrix[:, 2] += side // 2 - middle
    interpolation = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    return cv2.warpAffine(values, matrix, (side, side), None, interpolation, cv2.BORDER_REFLECT)


def voronoi(rng: Generator, side: int, width: float, unevenness: float = 0) -> Array:
    """Return cells of about that width; with `unevenness`, patches of larger and smaller ones."""
    density = np.exp(unevenness * waves(rng, side, 3 * width))
    count = max(round((side / width) ** 2), 2)
    y, x = rng.integers(side, size=(2, 8 * count))
    chosen = rng.choice(len(y), count, replace=False, p=density[y, x] / density[y, x].sum())
    free = np.ones((side, side), np.uint8)
    free[y[chosen], x[chosen]] = 0
    metric = int(rng.choice([cv2.DIST_L2, cv2.DIST_L2, cv2.DIST_L1, cv2.DIST_C]))
    return cv2.distanceTransformWithLabels(free, metric, 5)[1]


def plots(rng: Generator, side: int, width: float) -> Array:
    """Return rectangles at any angle: rows that are cut at random, or a regular grid."""
    span, irregular = side * 3 // 2, rng.random() < 0.65

    def strips(length: float) -> Array:
        lengths = length * (rng.uniform(0.4, 1.6, span) if irregular else np.ones(span))
        return np.searchsorted(np.cumsum(lengths), np.arange(span) + length / 3)

    stretch = between(rng, 0.6, 1.6) if irregular else 1
    rows = strips(width * stretch)
    columns = np.array([strips(width / stretch) for _ in range(rows.max() + 1)])[rows]
    labels = rows[:, None] * (columns.max() + 1) + columns
    return turned(rng, labels.astype(np.float32), side, 1, smooth=False).astype(np.int32)


def texture(rng: Generator, side: int, photographs: list[Example]) -> Array:
    """Return a grey texture of unit spread."""
    kind = rng.choice(4, p=[0.3, 0.25, 0.2, 0.25])
    if kind == 3:
        return _photographed(rng, side, photographs)
    values = standard((_filtered_noise, _weave, _grains)[kind](rng, side))
    if rng.random() < 0.4:  # Lit from one side, as a relief.
        slope = cv2.Sobel(blurred(values, 0.7), cv2.CV_32F, 1, 0)
        values = standard(slope) + rng.uniform(0, 1) * values
    values = warped(rng, values, rng.uniform(8, 60), between(rng, 0.2, 2), smooth=True)
    values = standard(turned(rng, values, side, rng.uniform(0.8, 1.3)))
    values *= 1 + rng.uniform(0, 0.25) * waves(rng, side, between(rng, 8, 80))
    return standard(values + between(rng, 0.05, 0.7) * waves(rng, side, between(rng, 1, 5)))


def _filtered_noise(rng: Generator, side: int) -> Array:
    down, across = np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)
    frequency = np.hypot(down * rng.choice([1, between(rng, 1, 12)]), across) + 1e-4
    peak, spread = between(rng, 0.04, 0.4), between(rng, 0.15, 1.5)
    gains = np.exp(-np.square(np.log(frequency / peak) / spread)) / frequency
    noise = np.fft.rfft2(rng.standard_normal((side, side), np.float32))
    values = standard(np.fft.irfft2(noise * gains.astype(np.float32), (side, side)))
    bent = (values, values, np.abs(values), np.tanh(2 * values), np.maximum(values, 0.7))
    return bent[rng.integers(len(bent))] * rng.choice([-1, 1])


def _weave(rng: Generator, side: int) -> Array:
    """Repeat a motif, each row shifted as in twill or brickwork, with threads that vary."""
    period = between(rng, 3, 26)
    height, width = (max(round(period * between(rng, 0.6, 1.6)), 2) for _ in range(2))
    motif = rng.standard_normal(rng.integers(2, 7, 2), np.float32)
    motif = cv2.resize(motif, (width, height), interpolation=int(rng.choice([0, 1, 2])))
    y, x = np.ogrid[:side, :side]
    shift = rng.choice([0, width // 2, rng.integers(width)])
    values = standard(motif)[y % height, (x + y // height * shift) % width]
    for shape in ((side // 2, 6), (6, side // 2)):
        threads = cv2.resize(rng.standard_normal(shape, np.float32), (side, side))
        values += rng.choice([0, rng.uniform(0, 0.9)]) * threads
    return values


def _grains(rng: Generator, side: int) -> Array:
    """Scatter many copies of a few specks or fibres."""
    size, values = between(rng, 2.5, 12), np.zeros((side, side), np.float32)
    length, lean = size * rng.choice([1, between(rng, 1, 4)]), rng.choice([10, 180])
    density = between(rng, 0.1, 1) / (size * length)
    for _ in range(4):
        speck = np.zeros((int(length) + 3,) * 2, np.float32)
        box = ((len(speck) / 2,) * 2, (length, size * size / length), rng.uniform(0, lean))
        cv2.ellipse(speck, box, 1, cv2.FILLED)
        places = rng.random((side, side), np.float32) < density
        layer = cv2.filter2D(places.astype(np.float32), -1, speck)
        values = np.where(layer > 0.5, rng.normal() + 0.3 * layer, values)
    return blurred(values.astype(np.float32), rng.uniform(0.5, 1.2))


def _photographed(rng: Generator, side: int, photographs: list[Example]) -> Array:
    """Return the detail of a square within one region of a photograph, mirrored to fill."""
    while True:
        bgr, truths = photographs[rng.integers(len(photographs))]
        size = rng.integers(48, 140)
        y, x = rng.integers(np.array(bgr.shape[:2]) - size)
        square = np.s_[y : y + size, x : x + size]
        if (truths[:, *square][:, ::4, ::4] != truths[:, y, x, None, None]).mean() > 0.03:
            continue
        gray = bgr[square][..., 1].astype(np.float32)
        detail = gray - blurred(gray, rng.uniform(3, 8))
        if detail.std() > 5:
            values = turned(rng, detail, side, rng.uniform(0.7, 1.4))
            return standard(warped(rng, values, 30, 2, smooth=True))

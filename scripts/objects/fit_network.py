"""Fit the network that gives the cues, on random crops."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from objects.backprop import RecordingNetwork
from objects.bsds import Example
from objects.optimizer import Optimizer
from objects.variants import drawing, ramp, recolored, still_life
from segkit.methods.objects.guide import to_lab
from segkit.methods.objects.network import N_BORDER_CUES, N_CUES, N_INPUTS, WIDTHS, Layer
from segkit.support.arrays import Array, Floats

CROP = 256
BATCH = 2
N_PAIRS = 2048
DRAWING_SHARE = 0.11


class Lesson(NamedTuple):
    bgr: Array
    borders: Floats
    """(H, W, 2): the share of people who drew a border nearby, and one between large regions."""
    truths: Array


def first_layers(rng: np.random.Generator) -> list[Layer]:
    down = [N_INPUTS, *np.repeat(WIDTHS, 2)]
    layers = []
    for n_in, n_out in pairwise([*down, *WIDTHS[-2::-1], N_CUES]):
        weights = rng.normal(0, (1.5 / (9 * n_in)) ** 0.5, (3, 3, n_in, n_out))
        layers.append(Layer(weights.astype(np.float32), np.zeros(n_out, np.float32)))
    layers[-1].weights[:] *= 0.2
    layers[-1].bias[:N_BORDER_CUES] = -2
    return layers


def fit_network(
    layers: list[Layer], examples: list[Example], n_steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Improve `layers` in place, and yield each step's loss."""
    photographs = [_lesson(example) for example in examples]
    drawings = [
        _lesson(one)
        for _ in examples
        for one in (drawing(rng), still_life(examples, rng), ramp(rng))
    ]
    optimizer = Optimizer(
        [values for layer in layers for values in layer], n_steps, rate=2e-3, decay=0.08
    )
    for _ in range(n_steps):
        losses, gradients = [], []
        for _ in range(BATCH):
            lessons = drawings if rng.random() < DRAWING_SHARE else photographs
            lesson = _crop(lessons[rng.integers(len(lessons))], rng)
            network = RecordingNetwork(layers)
            cues = network.cues(to_lab(lesson.bgr, "bgr"))
            slope = np.zeros_like(cues)
            losses.append(_border_loss(cues, lesson, slope) + _pair_loss(cues, lesson, slope, rng))
            gradients.append(network.gradients(cues, slope))
        optimizer.step([sum(parts) for parts in zip(*gradients, strict=True)])
        yield float(np.mean(losses))


def _lesson(example: Example) -> Lesson:
    borders = np.zeros((*example.bgr.shape[:2], 2), np.float32)
    for truth in example.truths:
        inside = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0
        distance = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3).clip(0, 12)
        near = np.exp(-np.square(distance) / 4)
        shares = (np.bincount(truth.ravel()) / truth.size).astype(np.float32)
        smaller_side = cv2.erode(shares[truth], np.ones((7, 7)))
        borders += np.dstack([near, near * np.minimum(4 * np.sqrt(smaller_side), 1)])
    return Lesson(example.bgr, borders / len(example.truths), example.truths)


def _crop(lesson: Lesson, rng: np.random.Generator) -> Lesson:
    """Return a turned, scaled and mirrored crop, with its targets at half the size."""
    angle = rng.normal(0, 0.15) if rng.random() < 0.75 else rng.uniform(0, 2 * np.pi)
    stretch = np.exp(rng.uniform(-0.4, 0.3) + rng.normal(0, 0.08, 2)) * [rng.choice([-1, 1]), 1]
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * stretch
    size = np.array(lesson.bgr.shape[1::-1])
    center = size / 2 + rng.uniform(-1, 1, 2) * np.maximum(size / 2 - 0.4 * CROP, 0)

    def warp(values: Array, side: int, interpolation: int) -> Array:
        step = linear * CROP / side
        matrix = np.column_stack([step, center - step @ np.full(2, (side - 1) / 2)])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, (side, side), None, flags, cv2.BORDER_REFLECT)

    # Interpolation softens an image, and the network must know crisp ones too.
    bgr = warp(lesson.bgr, CROP, cv2.INTER_LINEAR if rng.random() < 0.5 else cv2.INTER_NEAREST)
    truths = [warp(truth, CROP // 2, cv2.INTER_NEAREST) for truth in lesson.truths]
    borders = warp(lesson.borders, CROP // 2, cv2.INTER_LINEAR)
    return Lesson(recolored(bgr, rng), borders, np.array(truths))


def _border_loss(cues: Floats, lesson: Lesson, slope: Floats) -> float:
    logits = np.ascontiguousarray(cues[1:-1, 1:-1, :N_BORDER_CUES])
    chances = 0.5 + 0.5 * np.tanh(logits / 2)
    slope[1:-1, 1:-1, :N_BORDER_CUES] = (chances - lesson.borders) * (4 / logits.size)
    return 4 * _cross_entropy(chances, lesson.borders)


def _pair_loss(cues: Floats, lesson: Lesson, slope: Floats, rng: np.random.Generator) -> float:
    """Make the distance between two pixels' coordinates say whether people part them."""
    side = CROP // 2
    first = rng.integers(0, side, (2, N_PAIRS))
    offsets = rng.normal(0, 1, (2, N_PAIRS)) * np.exp(rng.uniform(1.5, 3.8, N_PAIRS))
    second = np.abs(side - 1 - np.abs(side - 1 - np.abs(first + offsets.astype(int)))) % side
    parted = np.mean(lesson.truths[:, *first] != lesson.truths[:, *second], axis=0)
    here, there = ((*(ends + 1), slice(N_BORDER_CUES, None)) for ends in (first, second))
    gaps = cues[here] - cues[there]
    distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) + 1e-3)
    chances = expit(distances - 3.5)
    pull = gaps * ((chances - parted) / distances / N_PAIRS)[:, None].astype(np.float32)
    slope[here] += pull
    slope[there] -= pull
    return _cross_entropy(chances, parted)


def _cross_entropy(chances: Floats, targets: Floats) -> float:
    hits, misses = np.log(chances + 1e-6), np.log(1 - chances + 1e-6)
    return -float(np.mean(targets * hits + (1 - targets) * misses))

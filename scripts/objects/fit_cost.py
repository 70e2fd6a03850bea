"""Fit the cost of a merge on the pairs that merging meets."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from objects.bsds import Example, Scores, compare, overlaps, summarize
from objects.optimizer import Optimizer
from objects.variants import drawing, ramp, recolored, still_life
from segkit.image import Image
from segkit.kernels.graph import CHANCES
from segkit.kernels.merge import BORDER, N_FEATURES, N_HIDDEN, PAIR_SIZE
from segkit.labels.pieces import add_rows
from segkit.methods.objects import pyramid
from segkit.methods.objects.graphic import Graphic
from segkit.methods.objects.guide import Guide
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.network import Network
from segkit.methods.objects.scene import Scene
from segkit.methods.objects.steps import DEFAULT_WINDOW
from segkit.support.arrays import Array, Floats

SIZE_WEIGHT = 0.14  # Added to the cost for each doubling of a pair's size.
SIZE_POWER = 0.6  # Large pairs are rare but decide the result, so they are sampled more.
PAIRS_PER_SCENE = 300
DECAY = 0.15
N_MODELS = 4
N_STEPS = 4000


class Case(NamedTuple):
    scene: Scene
    tables: list[Floats]
    """For each person, the overlaps of the scene's regions with theirs."""

    @classmethod
    def of(cls, example: Example, network: Network) -> "Case":
        guide = Guide.of(Image(example.bgr, "bgr"))
        level = pyramid.reduce(guide.pixels, None)[-1]
        scene = Scene.of(level, guide.channels, DEFAULT_WINDOW, network)
        size = scene.labels.shape[::-1]
        truths = (
            cv2.resize(one, size, interpolation=cv2.INTER_NEAREST_EXACT) for one in example.truths
        )
        return cls(scene, [overlaps(scene.labels, truth) for truth in truths])

    def scores(self, merges: Merges, height: float) -> list[Scores]:
        groups = merges.groups_below(height)
        return [compare(add_rows(table, groups, groups.max() + 1)) for table in self.tables]


def varied(examples: list[Example], rng: np.random.Generator) -> Iterator[Example]:
    """Yield each photograph mirrored, then recoloured; now and then something drawn."""
    for bgr, truths in examples:
        yield Example(bgr[:, ::-1].copy(), truths[:, :, ::-1].copy())
        yield _at_any_size(Example(recolored(bgr, rng), truths), rng)
        if rng.random() < 0.4:
            yield _at_any_size(drawing(rng), rng)
        if rng.random() < 0.25:
            yield _at_any_size(still_life(examples, rng), rng)
        if rng.random() < 0.3:
            yield ramp(rng)


def _at_any_size(example: Example, rng: np.random.Generator) -> Example:
    scale = rng.choice([1, rng.uniform(0.3, 1)])
    bgr = cv2.resize(example.bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Example(bgr, example.truths)


def fit_models(cases: list[Case], rng: np.random.Generator, n_rounds: int = 3) -> Floats:
    """Merge with the last model and fit the next on all pairs met so far; at the end, several."""
    lessons = np.empty((0, N_FEATURES + 1), np.float32)
    model = _first_model()
    for _ in range(n_rounds):
        lessons = np.concatenate([lessons, *(_pairs_met(case, model, rng) for case in cases)])
        model = _fit(lessons, rng)
    return np.array([model, *(_fit(lessons, rng) for _ in range(N_MODELS - 1))])


def sweep(cases: list[Case], models: Floats, heights: Iterable[float]) -> list[Scores]:
    trees = [
        (case, Merges.by_consensus(case.scene, Graphic.of(case.scene), models)) for case in cases
    ]
    return [summarize(case.scores(tree, height) for case, tree in trees) for height in heights]


def leveled(models: Floats, cases: list[Case]) -> Floats:
    """Return the models with zero at the height where the cases score best."""
    heights = np.arange(0.5, 4, 0.1)
    merits = [scores.covering + scores.pri for scores in sweep(cases, models, heights)]
    best = heights[np.convolve(merits, np.hanning(9), "same").argmax()]
    models = models.copy()
    models[:, -1, 0] -= best
    return models


def _model(hidden: Floats, output: Floats, bias: float) -> Floats:
    extras = np.pad([bias, SIZE_WEIGHT], (0, N_HIDDEN - 2))
    return np.vstack([hidden, output, extras], dtype=np.float32)


def _first_model() -> Floats:
    """Merge by the network's chance of a border alone."""
    hidden = np.zeros((N_FEATURES + 1, N_HIDDEN))
    hidden[BORDER + CHANCES, 0], hidden[-1, 0] = 1, 10
    return _model(hidden, np.eye(N_HIDDEN)[0], 0)


def _pairs_met(case: Case, model: Floats, rng: np.random.Generator) -> Floats:
    """Return some pairs, large ones first: their features, then how far people part them."""
    seen = np.zeros((40 * len(case.scene.regions), N_FEATURES + 3), np.float32)
    merges = Merges.by_model(case.scene, model, seen)
    seen = seen[seen[:, -1] > 0]
    odds = np.exp2(SIZE_POWER * seen[:, PAIR_SIZE])
    seen = seen[rng.random(len(seen)) * odds.sum() < PAIRS_PER_SCENE * odds]
    table = np.hstack(case.tables)
    parted, n_merged = [], 0
    for step, small, large in seen[:, -3:].astype(int).tolist():
        for kept, gone in merges.pairs[n_merged:step].tolist():
            table[kept] += table[gone]
        n_merged = step
        agreement = table[small] @ table[large] / table[small].sum() / table[large].sum()
        parted.append(1 - agreement * len(case.tables))
    return np.column_stack([seen[:, :-3], np.float32(parted)])


def _fit(lessons: Floats, rng: np.random.Generator) -> Floats:
    mean, spread = lessons[:, :-1].mean(axis=0), lessons[:, :-1].std(axis=0) + 0.05
    inputs: Array = np.column_stack(
        [(lessons[:, :-1] - mean) / spread, np.ones_like(lessons[:, 0])]
    )
    hidden = rng.normal(0, N_FEATURES**-0.5, (N_FEATURES + 1, N_HIDDEN)).astype(np.float32)
    output, bias = np.zeros((N_HIDDEN, 1), np.float32), np.zeros(1, np.float32)
    optimizer = Optimizer([hidden, output, bias], N_STEPS, rate=4e-3, decay=DECAY)
    for batch in rng.integers(len(lessons), size=(N_STEPS, 512)):
        features = inputs.take(batch, axis=0)
        active = np.maximum(features @ hidden, 0)
        errors = (expit(active @ output + bias) - lessons[batch, -1:]) / len(batch)
        by_hidden = features.T @ (errors * output.T * (active > 0))
        optimizer.step([by_hidden, active.T @ errors, errors.sum(axis=0)])
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    return _model(hidden, output[:, 0], bias[0])

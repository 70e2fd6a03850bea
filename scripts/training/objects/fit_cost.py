"""Fit the cost of a merge on the pairs that merging meets."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator

from segkit.image import Image
from segkit.kernels.graph import CHANCES
from segkit.kernels.merge import BORDER, N_FEATURES, N_HIDDEN, PAIR_SIZE
from segkit.labels.pieces import add_rows
from segkit.methods._composites import Composites
from segkit.methods.objects import pyramid
from segkit.methods.objects.finder import Finder
from segkit.methods.objects.graph import RegionGraph
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.scale import Scale
from training.objects.bsds import Array, Scores, compare, overlaps, summarize
from training.objects.lessons import Sources, posterized, recolored
from training.objects.scenes import Scene
from training.objects.textures import between

GENERATED = {"mosaic": 70, "subject": 50, "ramp": 40}
CROWDS = {"nuclei": 110, "cells": 80, "fields": 70, "land": 30, "things": 110, "particles": 30}
PAIRS_PER_SCENE = 300
SLIVERS = (3, 1)  # The weight and the limit of thinness in a crowd; see `kernels.merge`.
N_MODELS, N_ROUNDS, N_STEPS = 3, 3, 3000


class Habit(NamedTuple):
    """How size counts in merging one kind of image."""

    size_weight: float
    """Added to the cost for each doubling of a pair's size."""
    size_power: float
    """Large pairs are rare but may decide the result, so they are sampled more."""


PHOTOGRAPH, CROWD = Habit(0.14, 0.6), Habit(0, 0.35)


class Case(NamedTuple):
    graph: RegionGraph
    tables: list[Array]
    """For each person, the overlaps of the graph's regions with theirs."""

    @classmethod
    def of(cls, scene: Scene) -> "Case":
        """Measure a scene as the package would, a crowd at the scale of its true width."""
        scale = Scale.overview(scene.bgr.shape)
        if scene.is_crowd:
            scale = Scale.of_crowd(_width(scene), scene.bgr.shape)
        image = Image(np.ascontiguousarray(scene.bgr), "bgr")
        composites = Composites.fit(image, Composites.sample(image))
        levels = pyramid.reduce(pyramid.Level(composites.render(image), None), scale.reduction)
        labels, (graph,) = Finder(composites, scale).leaves(levels[-1])
        size, nearest = labels.shape[::-1], cv2.INTER_NEAREST_EXACT
        truths = (cv2.resize(one, size, interpolation=nearest) for one in scene.truths)
        return cls(graph, [overlaps(labels, truth).astype(np.float32) for truth in truths])

    def scores(self, merges: Merges, height: float) -> list[Scores]:
        groups = merges.groups_below(height)
        return [compare(add_rows(table, groups, groups.max() + 1)) for table in self.tables]


def fit_costs(sources: Sources) -> Array:
    """Return the models for photographs and those for crowds, with the default level at zero."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    originals = [Case.of(Scene(*photograph, False)) for photograph in sources.photographs]
    others = [Case.of(scene) for scene in altered_photographs(sources, rng)]
    others += [Case.of(scene) for scene in drawn(sources, GENERATED, rng)]
    crowds = [Case.of(scene) for scene in drawn(sources, CROWDS, rng)]
    # Each kind sees a few of the other, as an image can be mistaken for it.
    photographs = fit_models(originals + others + crowds[::10], PHOTOGRAPH, rng)
    crowd = fit_models(crowds + others[::10], CROWD, rng)
    costs = np.array([leveled(photographs, originals), leveled(crowd, crowds)])
    costs[1, :, -1, 2:4] = SLIVERS
    return costs


def altered_photographs(sources: Sources, rng: Generator) -> Iterator[Scene]:
    for bgr, truths in sources.photographs:
        bgr, scale = recolored(bgr[:, ::-1].copy(), rng), rng.choice([1, rng.uniform(0.3, 1)])
        bgr = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        yield Scene(posterized(bgr, rng) if rng.random() < 0.1 else bgr, truths[..., ::-1], False)


def drawn(sources: Sources, counts: dict[str, int], rng: Generator) -> Iterator[Scene]:
    for kind, count in counts.items():
        for _ in range(count):
            scene = sources.scene(kind, rng, int(between(rng, 40, 384)) if kind == "ramp" else 384)
            side = int(14 * _width(scene)) if scene.is_crowd else None
            yield Scene(scene.bgr[:side, :side], scene.truths[:, :side, :side], scene.is_crowd)


def fit_models(cases: list[Case], habit: Habit, rng: Generator) -> Array:
    """Merge with the last model and fit the next on all pairs met so far; at the end, several."""
    hidden = np.zeros((N_FEATURES + 1, N_HIDDEN))  # The first goes by the chance of a border alone.
    hidden[BORDER + CHANCES, 0], hidden[-1, 0] = 1, 10
    model, pairs = _model(hidden, np.eye(N_HIDDEN)[0], 0, habit), []
    for _ in range(N_ROUNDS):
        pairs += [_pairs_met(case, model, habit, rng) for case in cases]
        model = _fit(np.concatenate(pairs), habit)
    return np.array([model, *(_fit(np.concatenate(pairs), habit) for _ in range(N_MODELS - 1))])


def sweep(cases: list[Case], models: Array, heights: Iterable[float]) -> list[Scores]:
    trees = [(case, Merges.by_consensus([case.graph], models)) for case in cases]
    return [summarize(case.scores(tree, height) for case, tree in trees) for height in heights]


def leveled(models: Array, cases: list[Case]) -> Array:
    """Return the models with zero at the height where the cases score best."""
    heights = np.arange(-1.5, 4, 0.15)
    merits = [scores.covering + scores.pri for scores in sweep(cases, models, heights)]
    models = models.copy()
    models[:, -1, 0] -= heights[np.convolve(merits, np.hanning(7), "same").argmax()]
    return models


def _width(scene: Scene) -> float:
    """Return the width of the median region, not counting specks."""
    areas = np.bincount(scene.truths.ravel())
    return float(np.sqrt(np.median(areas[areas >= 6])))


def _model(hidden: Array, output: Array, bias: float, habit: Habit) -> Array:
    extras = np.pad([bias, habit.size_weight], (0, N_HIDDEN - 2))
    return np.vstack([hidden, output, extras], dtype=np.float32)


def _pairs_met(case: Case, model: Array, habit: Habit, rng: Generator) -> Array:
    """Return some pairs, large ones first: their features, then how far people part them."""
    seen = np.zeros((40 * len(case.graph.regions), N_FEATURES + 3), np.float32)
    merges = Merges.by_model(case.graph, model, seen)
    seen = seen[seen[:, -1] > 0]
    odds = np.exp2(habit.size_power * seen[:, PAIR_SIZE])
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


def _fit(pairs: Array, habit: Habit) -> Array:
    mean, spread = pairs[:, :-1].mean(axis=0), pairs[:, :-1].std(axis=0) + 0.05
    inputs, targets = torch.from_numpy((pairs[:, :-1] - mean) / spread), torch.tensor(pairs[:, -1:])
    first, last = torch.nn.Linear(N_FEATURES, N_HIDDEN), torch.nn.Linear(N_HIDDEN, 1)
    network = torch.nn.Sequential(first, torch.nn.ReLU(), last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.15, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, N_STEPS, pct_start=0.05)
    for batch in torch.randint(len(pairs), (N_STEPS, 512)):
        optimizer.zero_grad()
        logits = network(inputs[batch])
        torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
        optimizer.step()
        schedule.step()
    weights, biases, output, bias = (values.detach().numpy() for values in network.parameters())
    weights = weights / spread
    return _model(np.vstack([weights.T, biases - weights @ mean]), output[0], bias[0], habit)

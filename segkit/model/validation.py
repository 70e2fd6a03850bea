"""Scoring a way of telling classes apart on strokes that it has not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segkit.cluster.mixture import Mixture
from segkit.support.arrays import Array, Floats, Labels

_N_FOLDS = 4


class Validation(NamedTuple):
    """The share of left-out strokes that is labelled rightly, as a mean over the classes."""

    by_color: float
    chosen: float


class Folds(NamedTuple):
    """The class and the fold of each marked pixel."""

    labels: Labels
    folds: Labels

    def held_out(self, points: Floats, fit: Callable[[Floats, Labels], Mixture]) -> Floats:
        """Return (K, N) costs, each from a fit without the point's fold."""
        costs = np.zeros((self.labels.max() + 1, len(points)))
        for fold in range(_N_FOLDS):
            is_out = self.folds == fold
            # A class that is only a dot cannot be left out.
            is_in = ~is_out | (np.bincount(self.labels, ~is_out) == 0)[self.labels]
            if is_out.any():
                mixture = fit(points[is_in], self.labels[is_in])
                costs[:, is_out] = mixture.costs(np.ascontiguousarray(points[is_out].T))[0]
        return costs

    def confusion(self, guesses: Array) -> Floats:
        """Return (K, K): the share of each class that is taken for each."""
        count = self.labels.max() + 1
        pairs = np.bincount(self.labels * (count + 1) + guesses, minlength=count * (count + 1))
        return (pairs.reshape(count, -1) / np.bincount(self.labels)[:, None])[:, :count]

    def accuracy(self, guesses: Array) -> float:
        return float(self.confusion(guesses).diagonal().mean())


def folds_of(labels: Labels, strokes: Array) -> Labels:
    """Deal each class's strokes out to folds. Too few strokes are cut into stretches."""
    folds = np.empty(len(labels), np.int32)
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        _, stroke_of, sizes = np.unique(strokes[own], return_inverse=True, return_counts=True)
        if len(sizes) < _N_FOLDS - 1 or sizes.max() > 0.6 * len(own):
            for stroke, size in enumerate(sizes):
                folds[own[stroke_of == stroke]] = np.arange(size) * _N_FOLDS // size
            continue
        totals, fold_of = np.zeros(_N_FOLDS), np.empty(len(sizes), np.int32)
        for stroke in np.argsort(-sizes, kind="stable"):
            fold_of[stroke] = totals.argmin()
            totals[fold_of[stroke]] += sizes[stroke]
        folds[own] = fold_of[stroke_of]
    return folds

"""Finding out from the strokes, by leaving some out, what tells the classes apart."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from segkit.cluster.mixture import Mixture
from segkit.features import bank
from segkit.features.pixels import PixelFeatures
from segkit.features.space import FeatureSpace
from segkit.labels.pieces import unite
from segkit.model.context import Context, texture_space
from segkit.model.patches import Patch
from segkit.model.validation import Folds, Validation, folds_of
from segkit.support.arrays import Array, Floats, Labels
from segkit.support.parallel import map_items

# Two classes are one group if colour mistakes this share of them for each other.
_CONFUSED = 0.04
# What is more complex must be right on this much more of the strokes.
_WORTH_TEXTURE, _WORTH_COMPONENTS, _WORTH_SMOOTHING = 0.01, 0.02, 0.002
# Wide filters blur the borders between classes, which strokes hardly show. This is per pixel.
_COST_OF_REACH = 0.0004
_SMOOTHINGS = (1.0, 2.0, 5.0, 10.0, 20.0)
# Strokes show only some of a class, so each feature is widened by this share of its variance.
_RIDGE = 0.03
_MOST_POINTS = 2000


class Choice(NamedTuple):
    colors: Mixture
    context: Context | None
    validation: Validation
    areas: Array | None = None
    """With a context, how many pixels of the patches each class gets."""


def choose(
    patches: Sequence[Patch],
    labels: Labels,
    space: FeatureSpace,
    floor: Floats,
    *,
    is_plain: bool,
    needs_texture: bool,
) -> Choice:
    """Return the simplest model that does as well as any.

    `floor` is the least covariance in `space`. A plain model has one Gaussian of colour to a class.
    """
    is_kept = (
        np.random.default_rng(0).random(len(labels)) < _MOST_POINTS / np.bincount(labels)[labels]
    )
    folds = folds_of(labels, np.concatenate([patch.strokes for patch in patches]))
    marked = Folds(labels[is_kept], folds[is_kept])

    def points_in(space: FeatureSpace) -> Floats:
        parts = map_items(lambda p: PixelFeatures.of(p.tile, space).at(p.positions), patches)
        return np.hstack(parts).T[is_kept].astype(np.float64)

    points = points_in(space)
    count = 1 if is_plain else _color_components(points, marked, floor)
    guesses = marked.held_out(points, partial(Mixture.fit, floor=floor, most_each=count)).argmin(
        axis=0
    )
    by_color, confusion = marked.accuracy(guesses), marked.confusion(guesses)
    is_confused = needs_texture | (confusion + confusion.T > 2 * _CONFUSED) & (not is_plain)
    groups, n_groups = unite(np.argwhere(is_confused).astype(np.int32, order="C"), len(confusion))
    colors = _without_slips(points, marked.labels, groups, floor, count)
    fitted = marked.accuracy(colors.predict(np.ascontiguousarray(points.T)))
    by_color_alone = Choice(colors, None, Validation(by_color, by_color))

    context, validation = Context(groups, (), None, 0.0), by_color_alone.validation
    if n_groups < len(groups):
        trial = _best_texture(points_in, space, marked, groups[:, None] != groups[guesses])
        # Few strokes make left-out ones a noisy guide, so this is Efron's .632 estimate.
        gain = 0.632 * (trial.accuracy - by_color) + 0.368 * (trial.fitted - fitted)
        if needs_texture or gain > _WORTH_TEXTURE:
            context = Context(groups, trial.texture, trial.mixture, 0.0)
            validation = Validation(by_color, trial.accuracy)
    if context.mixture is None and (is_plain or fitted > 1 - _WORTH_SMOOTHING):
        return by_color_alone

    at_strokes, areas = zip(
        *map_items(partial(_voted, context, space, colors), patches), strict=True
    )
    accuracies = np.array([marked.accuracy(row) for row in np.hstack(at_strokes)[:, is_kept]])
    if context.mixture is None and accuracies.max() < fitted + _WORTH_SMOOTHING:
        return by_color_alone
    # The widest window that costs the strokes nothing leaves the fewest specks elsewhere.
    widest = np.flatnonzero(accuracies >= accuracies.max() - _WORTH_SMOOTHING)[-1]
    return Choice(
        colors,
        context._replace(smoothing=_SMOOTHINGS[widest]),
        validation,
        np.sum(areas, axis=0)[widest],
    )


def _voted(
    context: Context, space: FeatureSpace, colors: Mixture, patch: Patch
) -> tuple[Array, Array]:
    """Return, for each smoothing, the classes that the strokes get and the classes' areas."""
    votes = context.votes(PixelFeatures.of(patch.tile, space), colors, np.inf)
    maps = [votes.winners(smoothing).reshape(-1) for smoothing in _SMOOTHINGS]
    counted = patch.tile.image.valid_in(0, len(maps[0]))
    areas = [np.bincount(labels[counted], minlength=len(context.groups)) for labels in maps]
    return np.array([labels[patch.positions] for labels in maps]), np.array(areas)


def _color_components(points: Floats, marked: Folds, floor: Floats) -> int:
    """Each stroke may show another colour of its class, so none can be left out for this."""
    planes = np.ascontiguousarray(points.T)
    fits = (Mixture.fit(points, marked.labels, floor, count) for count in (1, 2, 3, 4))
    accuracies = np.array([marked.accuracy(fit.predict(planes)) for fit in fits])
    return 1 + int(np.argmax(accuracies >= accuracies.max() - _WORTH_COMPONENTS))


def _without_slips(
    points: Floats, labels: Labels, groups: Labels, floor: Floats, n_components: int
) -> Mixture:
    """A rough stroke slips into its neighbours, so what one fit disowns is left out of the next."""
    planes, mixture = (
        np.ascontiguousarray(points.T),
        Mixture.fit(points, labels, floor, n_components),
    )
    for _ in range(2):
        is_own = groups[mixture.predict(planes)] == groups[labels]
        is_clear = np.bincount(labels, is_own) > np.bincount(labels) / 2
        is_kept = is_own | ~is_clear[labels]
        mixture = Mixture.fit(points[is_kept], labels[is_kept], floor, n_components)
    return mixture


class _Trial(NamedTuple):
    texture: bank.Filters
    mixture: Mixture
    accuracy: float
    """On left-out strokes."""
    fitted: float
    """On those that it has seen."""


def _best_texture(
    points_in: Callable[[FeatureSpace], Floats],
    space: FeatureSpace,
    marked: Folds,
    is_other_group: Array,
) -> _Trial:
    """Try each set of filters with one Gaussian to a class, and the best with more."""
    points = {one: points_in(texture_space(space, one)) for one in bank.FOR_TEACHING.values()}

    def accuracy_of(costs: Floats) -> float:
        return marked.accuracy(np.where(is_other_group, np.inf, costs).argmin(axis=0))

    def tried(texture: bank.Filters, count: int = 1) -> _Trial:
        own = points[texture]
        floor = np.diag(_RIDGE * own.var(axis=0) + (space.span / 400) ** 2)
        mixture = Mixture.fit(own, marked.labels, floor, count)
        held_out = marked.held_out(own, partial(Mixture.fit, floor=floor, most_each=count))
        seen = mixture.costs(np.ascontiguousarray(own.T))[0]
        return _Trial(texture, mixture, accuracy_of(held_out), accuracy_of(seen))

    best = max(
        map(tried, points), key=lambda t: t.accuracy - _COST_OF_REACH * bank.reach(t.texture)
    )
    split = tried(best.texture, 3)
    return split if split.accuracy > best.accuracy + _WORTH_COMPONENTS else best

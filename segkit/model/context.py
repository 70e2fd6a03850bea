"""How a taught model looks at a pixel's surroundings.

Colour settles a pixel's group of classes, which keeps the borders between groups sharp. Within a
group, texture or colour settles the class, by a vote among the nearby pixels of that group.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segkit.cluster.mixture import Mixture
from segkit.features import bank
from segkit.features.pixels import PixelFeatures
from segkit.features.space import FeatureSpace
from segkit.support.arrays import Array, Floats, Labels

# Features that overlap count the same evidence several times, so votes are made less sure.
_TEXTURE_TEMPERATURE = 3.0
_GROUP_SMOOTHING = 1.0
_DEAREST = np.float32(1e30)


class Context(NamedTuple):
    """What a model holds for that.

    Attributes:
        groups: (K,) the group of each cluster, from 0.
        texture: The filters behind `mixture`; none if colour decides within groups too.
        mixture: The clusters in texture features.
        smoothing: The deviation, in pixels, of the window that votes.
    """

    groups: Labels
    texture: bank.Filters
    mixture: Mixture | None
    smoothing: float

    @property
    def reach(self) -> int:
        return bank.reach(self.texture) + int(3 * self.smoothing) + 2 * bank.GRID

    def votes(self, features: PixelFeatures, colors: Mixture, unknown_distance: float) -> Votes:
        """Return what each pixel says for itself, given the clusters in colour features."""
        costs, least = _costs(features, colors)
        members = [np.flatnonzero(self.groups == group) for group in range(self.groups.max() + 1)]
        if self.mixture is not None and len(members) == 1:
            chances, of_groups = costs, np.ones((1, *least.shape), np.float32)
        else:
            chances = _chances(costs, 1.0)
            of_groups = np.stack([chances[group].sum(axis=0) for group in members])
        if self.mixture is not None:
            textures = PixelFeatures.of(features.tile, texture_space(features.space, self.texture))
            for cluster, chance in _by_texture(textures, self.mixture, members):
                np.multiply(chance, of_groups[self.groups[cluster]], out=chances[cluster])
        is_far = (least > unknown_distance**2).astype(np.float32)
        if (valid := features.image.valid) is not None:
            chances, of_groups, is_far = chances * valid, of_groups * valid, is_far * valid
        return Votes(members, of_groups, chances, is_far)


class Votes(NamedTuple):
    members: list[Array]
    """The clusters of each group."""
    of_groups: Floats
    of_clusters: Floats
    is_far: Floats

    def winners(self, smoothing: float) -> Labels:
        """Return (H, W) clusters from 0, and K where the colours around are like none."""
        from segkit.features.texture import smoothed

        def best(planes: Floats, sigma: float) -> Labels:
            labels = np.zeros(planes.shape[1:], np.int32)
            if len(planes) > 1:
                most = smoothed(planes[0], sigma)
                for index in range(1, len(planes)):
                    votes = smoothed(planes[index], sigma)
                    np.putmask(labels, votes > most, index)
                    np.maximum(most, votes, out=most)
            return labels

        groups = best(self.of_groups, _GROUP_SMOOTHING)
        labels = np.empty_like(groups)
        for index, clusters in enumerate(self.members):
            within = clusters.astype(np.int32).take(best(self.of_clusters[clusters], smoothing))
            np.copyto(labels, within, where=groups == index)
        if self.is_far.any():
            labels[smoothed(self.is_far, 2 * _GROUP_SMOOTHING) > 0.5] = len(self.of_clusters)
        return labels


def texture_space(colors: FeatureSpace, texture: bank.Filters) -> FeatureSpace:
    return replace(colors, spatial_weight=0.0, whitening=None, texture=texture)


def _by_texture(
    features: PixelFeatures, mixture: Mixture, members: list[Array]
) -> Iterator[tuple[int, Floats]]:
    """Yield each cluster and its (H, W) chance within its group."""
    from segkit.features.texture import enlarged

    responses, image = features.responses, features.image
    assert responses is not None
    if responses.step == 1:
        costs = _costs(features, mixture)[0]
    else:  # Responses that vary slowly are judged on their own grid.
        on_grid = responses.planes.reshape(len(responses.planes), -1).T
        with np.errstate(over="ignore", invalid="ignore"):
            costs = mixture.costs(features.space.features(on_grid, image.channels, None))[0]
        costs = np.fmin(costs, _DEAREST).astype(np.float32).reshape(-1, *responses.planes.shape[1:])
    for group in members:
        for cluster, chance in zip(
            group, _chances(costs[group], _TEXTURE_TEMPERATURE), strict=True
        ):
            yield cluster, enlarged(chance, responses.step, image.pixels.shape)


def _costs(features: PixelFeatures, mixture: Mixture) -> tuple[Floats, Floats]:
    """Return `Mixture.costs` as (K, H, W) and (H, W). Pixels without data get 0."""
    image = features.image
    costs = np.zeros((mixture.classes[-1] + 2, image.n_pixels), np.float32)

    def fill(where: slice | Array) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            costs[:-1, where], costs[-1, where] = mixture.costs(features.at(where))

    features.map(fill)
    costs = np.fmin(costs, _DEAREST, out=costs).reshape(-1, image.height, image.width)
    return costs[:-1], costs[-1]


def _chances(costs: Floats, temperature: float) -> Floats:
    odds = costs.min(axis=0) - costs
    odds *= 0.5 / temperature
    # Far below this, products would be subnormal numbers, which are slow.
    np.exp(np.maximum(odds, -30, out=odds), out=odds)
    odds /= odds.sum(axis=0)
    return odds

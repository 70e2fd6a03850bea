"""Choosing the scales to work at, from what the survey has seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.methods.particles.contrast import BLOCK, DIAMETER
from segkit.methods.particles.detect import Found
from segkit.methods.particles.survey import PERIODS, Sightings
from segkit.support.arrays import Floats, Mask

_BEST_WIDTH, _LEAST_WIDTH = 18, 14  # of a typical object, in working pixels
_AMPLE_PIXELS = 1.2e6
_LEAST_PERIOD = 7
_REACH = 2.8  # One scale serves objects this many times smaller or larger than its own.
_NARROWEST, _WIDEST = 3, 400
_WIDEST_SHARE = 0.7  # What nearly fills the frame is a dish, or a pool of light.
_FAINT, _PLAIN = 0.25, 0.6  # shares of the usual contrast
_FAIR, _GOOD, _SURE = 0.5, 0.73, 0.82  # qualities


class Scale(NamedTuple):
    """A pass of the network, and which objects count in it. Sizes are in the image's pixels."""

    diameter: float
    least_quality: float
    usual_contrast: float = 0
    least_diameter: float = 0
    working_diameter: float = _BEST_WIDTH

    def for_image(self, n_pixels: int) -> Scale:
        """Work a little coarser on a large image: up to 40% less time, for about 0.01 of F1."""
        affordable = self.diameter * np.sqrt(_AMPLE_PIXELS / n_pixels)
        return self._replace(working_diameter=np.clip(affordable, _LEAST_WIDTH, _BEST_WIDTH))

    @property
    def period(self) -> int:
        return max(round(self.diameter * BLOCK / self.working_diameter), _LEAST_PERIOD)

    def accepts(self, found: Found) -> Mask:
        zoom = self.period / BLOCK
        is_wide = found.diameters * zoom > max(_NARROWEST * max(zoom, 1), self.least_diameter)
        # The fainter it is beside the usual object, the clearer it must be to be no smudge.
        shares = found.contrast / self.usual_contrast if self.usual_contrast else _PLAIN
        needed = np.interp(shares, (_FAINT, _PLAIN), (_GOOD, _FAIR))
        return is_wide & (found.quality > np.maximum(needed, self.least_quality))


def trust(seen: Sightings) -> Floats:
    """Return about 1 in all for the sightings of a clear object, and little for a doubtful one."""
    return _fit(seen) * ((seen.quality - _FAIR) / (_SURE - _FAIR)).clip(0, 1) ** 3


def _fit(seen: Sightings) -> Floats:
    """Share an object among the scales that suit it."""
    misfit = np.log2(seen.diameters * BLOCK / seen.periods / DIAMETER)
    misfit[(misfit < 0) & (seen.periods == PERIODS[0])] = 0
    return (1 - np.abs(misfit)).clip(0)


def stated_scale(seen: Sightings, diameter: float) -> Scale:
    """Return the scale for objects whose size the user has given."""
    is_alike = np.abs(np.log(seen.diameters / diameter)) < np.log(_REACH)
    return Scale(diameter, _FAIR, _usual_contrast(seen, trust(seen) * seen.stands_for * is_alike))


def choose_scales(seen: Sightings, longer_side: int) -> list[Scale]:
    """Return the typical objects' scale, with one more for each clear group of a far other size."""
    sizes, widest = seen.diameters, min(_WIDEST, _WIDEST_SHARE * longer_side)
    weights = trust(seen) * (sizes > _NARROWEST) * (sizes < widest)
    counts, is_good = weights * seen.stands_for, seen.quality > _GOOD
    if not counts[is_good].any():
        # The field is probably empty, but the patches may have missed a few clear objects.
        return [Scale(_typical(sizes, counts) if counts.any() else DIAMETER, _GOOD)]

    # Grain and texture give very many sightings, but faint and doubtful ones.
    typical = _typical(sizes, counts * is_good * np.sqrt(seen.contrast + 1e-100))
    # The network is surest of the larger ones, so the doubtful must have their say in the mean.
    is_alike = (seen.quality > _FAIR) & (sizes > typical / _REACH) & (sizes < 2 * typical)
    typical = np.exp(np.average(np.log(sizes), weights=is_alike * _fit(seen) * seen.stands_for))
    contrast = _usual_contrast(seen, counts * is_alike)
    scales = [Scale(typical, _FAIR, contrast)]

    is_plain = seen.contrast > _PLAIN * contrast
    is_sure = is_plain & (seen.quality > _SURE)
    while weights[others := is_sure & (sizes > _REACH * scales[-1].diameter)].sum() > 0.6:
        least = 0.8 * _REACH * scales[-1].diameter
        scales.append(Scale(_typical(sizes[others], counts[others]), _SURE, contrast, least))
    # A few small specks among many large objects are dust.
    enough = max(counts[sizes > typical / _REACH].sum() / 5, 2)
    is_clear = is_plain & is_good
    while counts[others := is_clear & (sizes < scales[0].diameter / _REACH)].sum() > enough:
        scales.insert(0, Scale(_typical(sizes[others], counts[others]), _GOOD, contrast))
    return scales


def _usual_contrast(seen: Sightings, counts: Floats) -> float:
    if not counts.any():
        return 0
    return float(np.quantile(seen.contrast, 0.5, weights=counts, method="inverted_cdf"))


def _typical(sizes: Floats, counts: Floats) -> float:
    """Return the size of the main group. Larger objects weigh more, or specks would win."""
    octaves = np.log2(sizes)
    places = np.arange(octaves.min(), octaves.max() + 0.1, 0.1)
    density = np.exp(-2 * (places[:, None] - octaves) ** 2) @ (counts * sizes)
    is_near = np.abs(octaves - places[density.argmax()]) < 1
    return float(2 ** np.average(octaves, weights=counts * is_near))

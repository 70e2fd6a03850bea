"""Which values stand for black and white.

An array's type does not say: 12-bit cameras fill uint16, and floats come in 0..1, in 0..255 and
in metres. The usual range that holds the values is taken, so that one image gives one result
in any of them. Values that fit no usual range are measured against their own.
"""

from __future__ import annotations

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.support import checks
from segkit.support.arrays import Array, Mask
from segkit.support.parallel import map_chunks

_BIT_DEPTH_WHITES = (255, 1023, 4095, 16383, 65535)
_BULK = (0.1, 99.9)
_CHUNK = 1 << 18


class ValueRange(NamedTuple):
    black: float
    white: float

    @property
    def span(self) -> float:
        return self.white - self.black

    @classmethod
    def checked(cls, pair: tuple[float, float]) -> ValueRange:
        values = checks.numbers("value_range", pair)
        if values.shape != (2,) or not -math.inf < values[0] < values[1] < math.inf:
            raise SegkitError(f"value_range must be (black, white), black first, not {pair!r}")
        return cls(float(values[0]), float(values[1]))


class ValueSurvey(NamedTuple):
    """What decides a range. Surveys of tiles, or of several images, can be merged."""

    low: float = math.inf
    high: float = -math.inf
    whole: bool = True
    widened: bool = True
    """Whether all values are 8-bit ones stretched to 16 bits, that is multiples of 257."""

    @classmethod
    def of(cls, pixels: Array, valid: Mask | None = None) -> ValueSurvey:
        if pixels.dtype == np.uint8:
            return cls(0, 255, widened=False)
        if pixels.dtype == np.bool_:
            return cls(0, 1, whole=False, widened=False)
        rows = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1)

        def survey(start: int, stop: int) -> ValueSurvey:
            values = rows[start:stop]
            if valid is not None:
                values = values.compress(valid.reshape(-1)[start:stop], axis=0)
            return cls._of_values(values.reshape(-1))

        return reduce(cls.merged, map_chunks(survey, len(rows), _CHUNK))

    @classmethod
    def _of_values(cls, values: Array) -> ValueSurvey:
        if len(values) == 0:
            return cls()
        low, high = float(values.min()), float(values.max())

        def all_multiples(step: int) -> bool:
            # The first few values nearly always settle it.
            parts = (values[:64], values)
            return all(
                np.array_equal(np.rint(part / np.float32(step)) * step, part) for part in parts
            )

        if values.dtype.kind == "f":
            return cls(low, high, all_multiples(1), widened=False)
        return cls(low, high, True, high % 257 == 0 and all_multiples(257))

    def merged(self, other: ValueSurvey) -> ValueSurvey:
        return ValueSurvey(
            min(self.low, other.low),
            max(self.high, other.high),
            self.whole and other.whole,
            self.widened and other.widened,
        )

    def value_range(self) -> ValueRange:
        low, high = self.low, self.high
        if low > high or low == high == 0:
            return ValueRange(0.0, 255.0)
        if self.whole and low >= 0 and 1 < high <= 65535:
            fitting = min(white for white in _BIT_DEPTH_WHITES if white >= high)
            return ValueRange(0.0, 65535.0 if self.widened else float(fitting))
        for white in (1.0, 255.0):
            # Noise and resampling overshoot a little, and an image can be rather dark.
            if low >= -white / 2 and white / 16 <= high <= 1.5 * white and low > -high / 2:
                return ValueRange(0.0, white)
        if low == high:
            return ValueRange(min(low, 0.0), max(high, 0.0))
        return ValueRange(0.0 if 0 <= low < high / 2 else low, high)


def bulk_of(values: Array) -> tuple[float, float]:
    """Return the range of all but the darkest and the brightest 0.1% of some values.

    One far value around the data, such as the zeros around a satellite's scene, is left out too.
    """
    low, high = np.percentile(values, _BULK).tolist()
    rest = values[(values > values.min()) & (values < values.max())]
    if len(rest) > len(values) / 2:
        inner_low, inner_high = np.percentile(rest, _BULK).tolist()
        if 0 < inner_high - inner_low < (high - low) / 2:
            return inner_low, inner_high
    return low, high

"""Feature vectors: a pixel's colour coordinates or its texture, then its position."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segkit.features.bank import FOR_CLUSTERS, Filters, Unit
from segkit.image import Image, color
from segkit.image.value_range import ValueRange
from segkit.kernels import features as kernels
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Planes, for_kernels

# In hundredths of the range from black to white: an energy under the floor is noise, and each
# factor of e above it counts as this much colour.
_ENERGY_FLOOR, _PER_FACTOR = 0.3, 15.0


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Everything that decides the features of a pixel.

    Attributes:
        space: The colour space.
        n_channels: The image's channels, without alpha.
        value_range: The pixel values of black and white.
        spatial_weight: At 1, crossing the image's longer side counts as much as going from
            black to white. At 0 there are no position features.
        whitening: A mean (D,) and a matrix (D, E), applied last as `(features - mean) @ matrix`.
        texture: Filters whose responses take the place of the pixel's own colour.
    """

    space: str
    n_channels: int
    value_range: ValueRange
    spatial_weight: float = 0.0
    whitening: tuple[Floats, Floats] | None = None
    texture: Filters = ()

    @classmethod
    def of(
        cls,
        image: Image,
        space: str | None = None,
        spatial_weight: float = 0,
        texture: bool = False,
    ) -> FeatureSpace:
        return cls(
            color.choose_space(image, space),
            image.n_channels,
            image.value_range,
            checks.not_negative("spatial_weight", spatial_weight),
            texture=FOR_CLUSTERS if texture else (),
        )

    @cached_property
    def axes(self) -> tuple[str, ...]:
        """The names of the features, before any whitening."""
        position = ("x", "y") if self.spatial_weight else ()
        texture = tuple(
            f"{output} at {one.scale} px" for one in self.texture for output in one.outputs
        )
        return color.axis_names(self.space, self.n_channels) + texture + position

    @property
    def n_dims(self) -> int:
        return len(self.axes) if self.whitening is None else self.whitening[1].shape[1]

    @property
    def span(self) -> float:
        """The distance from black to white along a colour axis."""
        return self.value_range.span if self.space == "bands" else color.SPACES[self.space].span

    @cached_property
    def dtype(self) -> type[np.floating]:
        """float32, unless raw values would lose their differences or overflow when squared."""
        is_tame = 1e-9 < self.span < 1e7 and abs(self.value_range.black) < 256 * self.span
        return np.float32 if self.space != "bands" or is_tame else np.float64

    def features(self, samples: Array, channels: str, places: Planes | None) -> Planes:
        """Return the (D, N) features of (N, C) pixel values or, with texture, (N, R) responses.

        `places` are their (2, N) x and y, as shares of the image's longer side. They are needed
        only with a spatial weight.
        """
        planes = np.empty((len(self.axes), len(samples)), self.dtype)
        colors = planes[: len(color.axis_names(self.space, self.n_channels))]
        if self.texture:
            self._scale_responses(samples.T[self.n_channels :], planes[len(colors) :])
            samples = for_kernels(np.ascontiguousarray(samples[:, : self.n_channels]))
            channels = "rgb"
        color.convert(samples, channels, self.value_range, self.space, colors)
        if self.spatial_weight:
            assert places is not None
            np.multiply(places, self.spatial_weight * self.span, out=planes[-2:])
        return planes if self.whitening is None else kernels.project(planes, *self.whitening)

    def _scale_responses(self, responses: Planes, out: Planes) -> None:
        units = (one.unit for one in self.texture for _ in one.outputs)
        for response, plane, unit in zip(responses, out, units, strict=False):
            if unit is Unit.ENERGY:
                np.multiply(response, 100 / self.value_range.span, out=plane)
                plane += _ENERGY_FLOOR
                np.log(plane, out=plane)
                plane *= _PER_FACTOR * self.span / 100
            else:
                np.multiply(response, self.span / self.value_range.span, out=plane)

"""What a model holds."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from segkit.cluster.landmarks import Landmarks
from segkit.cluster.mixture import Mixture
from segkit.features import bank
from segkit.features.space import FeatureSpace
from segkit.labels.labelling import Classify
from segkit.model.classes import Classes, Cluster
from segkit.model.classifier import classifier_of, one_each
from segkit.model.context import Context
from segkit.model.kind import ImageKind
from segkit.model.validation import Validation


@dataclass(frozen=True, eq=False, repr=False)
class Parameters:
    """The fields of a `Model`, which describes them."""

    kind: ImageKind
    space: FeatureSpace
    clusters: tuple[Cluster, ...]
    landmarks: Landmarks | None
    unknown_distance: float
    mixture: Mixture | None = None
    context: Context | None = None
    validation: Validation | None = None

    @cached_property
    def shapes(self) -> Mixture:
        """The Gaussians that say how far a pixel lies from each cluster."""
        return self.mixture or one_each(self.clusters)

    @property
    def reach(self) -> int:
        """How many pixels away a value can change a label. Grids need a multiple of 16."""
        reach = self.context.reach if self.context else bank.reach(self.space.texture)
        return -(-reach // 16) * 16

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.clusters)

    @cached_property
    def classifiers(self) -> dict[bool, Classify]:
        """With and without the class "unknown". They recall colours from image to image."""
        distances = {True: self.unknown_distance, False: math.inf}
        return {
            unknown: classifier_of(self.classes, self.shapes, self.landmarks, distance)
            for unknown, distance in distances.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        """Leave the classifiers' tables behind when the model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

"""What a model holds."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from segkit.cluster.landmarks import Landmarks
from segkit.features.space import FeatureSpace
from segkit.labels.labelling import Classify
from segkit.model.classes import Classes, Cluster
from segkit.model.classifier import classifier_of
from segkit.model.kind import ImageKind


@dataclass(frozen=True, eq=False, repr=False)
class Parameters:
    """The fields of a `Model`, which describes them."""

    kind: ImageKind
    space: FeatureSpace
    clusters: tuple[Cluster, ...]
    landmarks: Landmarks | None
    unknown_distance: float

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.clusters)

    @cached_property
    def classifiers(self) -> dict[bool, Classify]:
        """With and without the class "unknown". They recall colours from image to image."""
        distances = {True: self.unknown_distance, False: math.inf}
        return {
            unknown: classifier_of(self.clusters, self.landmarks, distance)
            for unknown, distance in distances.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        """Leave the classifiers' tables behind when the model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

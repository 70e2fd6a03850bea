"""Clusters, and the named classes that they make up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from segkit.draw.palette import color_apart
from segkit.errors import SegkitError
from segkit.labels.record import Legend
from segkit.support import checks
from segkit.support.arrays import Floats, Labels

UNKNOWN = "unknown"
MAX_CLUSTERS = 1000


class Cluster(NamedTuple):
    name: str
    """Its class. Clusters with one name are one class."""
    color: str
    """The "#rrggbb" that marks it in images."""
    mean_color: str
    share: float
    """Of the pixels that the model was fitted on."""
    mean: Floats
    covariance: Floats


class Classes(NamedTuple):
    """The classes that clusters make up, and the class of each cluster."""

    legend: Legend
    of_cluster: Labels

    @classmethod
    def of(cls, clusters: Sequence[Cluster]) -> Classes:
        """Number the classes in the order of their first clusters, whose colours they take."""
        colors: dict[str, str] = {}
        for cluster in clusters:
            if cluster.name != UNKNOWN:
                colors.setdefault(cluster.name, cluster.color)
        colors = {"": "#000000", **colors}
        names = (*colors, UNKNOWN)
        palette = np.array([list(bytes.fromhex(code[1:])) for code in colors.values()], np.uint8)
        palette = np.vstack([palette, color_apart(palette)])
        labels = [names.index(cluster.name) for cluster in clusters]
        return cls(Legend(names, palette), np.array(labels, np.int32))


def default_name(number: int) -> str:
    return f"cluster {number}"


def renamed(
    clusters: Sequence[Cluster], classes: Mapping[str, int | Sequence[int]]
) -> tuple[Cluster, ...]:
    """Give each name to exactly the clusters listed for it, which count from 1."""
    new_names: dict[int, str] = {}
    for name, members in classes.items():
        if not isinstance(name, str) or not name.strip():
            raise SegkitError(f"a class needs a name, not {name!r}")
        for member in np.ravel(members).tolist():
            if checks.whole_number("a cluster's number", member) > len(clusters):
                raise SegkitError(f"there is no cluster {member}; the last is {len(clusters)}")
            if new_names.setdefault(member, name) != name:
                raise SegkitError(f"cluster {member} cannot be {new_names[member]!r} and {name!r}")

    def name_of(number: int, old_name: str) -> str:
        return new_names.get(number, default_name(number) if old_name in classes else old_name)

    return tuple(c._replace(name=name_of(n, c.name)) for n, c in enumerate(clusters, 1))

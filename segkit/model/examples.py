"""Choosing the pictures for a model's sheet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from matplotlib.figure import Figure

from segkit.draw.sheet import cluster_sheet
from segkit.errors import SegkitError
from segkit.model.classes import default_name
from segkit.model.sources import Loader

if TYPE_CHECKING:
    from segkit.model.model import Model

Item = TypeVar("Item")
_MOST_CANDIDATES = 24


def sheet_of(model: Model, sources: Sequence[Any], loader: Loader) -> Figure:
    if not sources:
        raise SegkitError("a sheet needs at least one picture")
    sources = _spread(sources, _MOST_CANDIDATES)
    each = _MOST_CANDIDATES // len(sources)
    parts = (part for source in sources for part in _spread([*loader.parts(source, each)], each))
    apart = model.named({default_name(n): n for n in range(1, len(model.clusters) + 1)}).applier()
    return cluster_sheet(model.clusters, (apart(*part()) for part in parts))


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    count = min(count, len(items))
    return [items[(2 * i + 1) * len(items) // (2 * count)] for i in range(count)]

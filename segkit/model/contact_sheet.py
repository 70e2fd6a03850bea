"""Choosing the images for a model's contact sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from matplotlib.figure import Figure

from segkit.draw.contact_sheet import Swatch, contact_sheet
from segkit.errors import SegkitError
from segkit.model.classes import default_name, renamed
from segkit.model.method import ApplyModel
from segkit.model.parameters import Parameters
from segkit.read.options import ReadOptions
from segkit.read.sources import parts_of

Item = TypeVar("Item")
_MOST_CANDIDATES = 24


def sheet_of(model: Parameters, sources: Sequence[Any], reading: ReadOptions) -> Figure:
    if not sources:
        raise SegkitError("a sheet needs at least one image")
    sources = _spread(sources, _MOST_CANDIDATES)
    each = _MOST_CANDIDATES // len(sources)
    parts = (
        part for source in sources for part in _spread([*parts_of(source, reading, each)], each)
    )
    numbers = {default_name(n): n for n in range(1, len(model.clusters) + 1)}
    apart = ApplyModel(replace(model, clusters=renamed(model.clusters, numbers)))
    swatches = [Swatch(c.name, c.color, c.mean_color) for c in model.clusters]
    return contact_sheet(swatches, (apart.label_tile(part()) for part in parts))


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    count = min(count, len(items))
    return [items[(2 * i + 1) * len(items) // (2 * count)] for i in range(count)]

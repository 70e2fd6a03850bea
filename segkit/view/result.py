"""A result as the page reads it: a summary, labels, rows of its table, and its feature space."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from segkit.draw.palette import distinct_colors
from segkit.errors import SegkitError
from segkit.features.pixels import PixelFeatures
from segkit.image.strays import spread_sample
from segkit.labels.columns import Columns, columns_of, rows_of, shares
from segkit.model.model import Model
from segkit.segmentation import Segmentation
from segkit.support.arrays import Array
from segkit.view.patch import Index, Patch
from segkit.view.picture import Picture

_ROWS_PER_PAGE = 100
_MOST_SWATCHES = 256
_CLOUD_POINTS, _CLOUD_AXES = 4000, 24


class Page(Struct, frozen=True):
    """The page of the sorted table that has row `start`, or else the row of label `showing`."""

    sort: Annotated[str, Meta(max_length=1000)] = "label"
    descending: bool = False
    start: Index = 0
    showing: Index = 0


@dataclass(frozen=True, eq=False)
class Result:
    """`seg` is of the image itself or of its draft, and `facts` are the method's own."""

    picture: Picture
    seg: Segmentation
    facts: dict[str, Any] = field(default_factory=dict)
    tints: Array | None = None
    model: Model | None = None
    is_draft: bool = False
    notes: tuple[str, ...] = ()

    @property
    def n_bytes(self) -> int:
        return self.seg.labels.nbytes + self.picture.image.pixels.nbytes

    def summary(self) -> dict[str, Any]:
        seg = self.seg
        tints = distinct_colors(seg.n_labels) if self.tints is None else self.tints
        areas = seg.tally.areas[1:]
        return self.facts | {
            "kind": seg.kind.value,
            "count": seg.n_labels,
            "isDraft": self.is_draft,
            "hasSoftEdge": seg.matte is not None,
            "settings": {name: float(value) for name, value in seg.settings.items()},
            "medianArea": float(np.median(areas)) if len(areas) else None,
            "shares": shares(seg)[: _MOST_SWATCHES + 1].tolist(),
            "names": seg.names,
            "tints": tints.tobytes().hex(),
            "means": self.picture.colors_of(seg.tally.means).tobytes().hex(),
            "notes": self.notes,
        }

    def labels(self, patch: Patch) -> bytes:
        """Return a part's labels row by row, in the narrowest little-endian type that fits."""
        patch.check_within(self.picture.image.height, self.picture.image.width)
        labels = patch.sample(self.seg.labels, self.picture.reduction if self.is_draft else 1)
        return labels.astype(np.min_scalar_type(self.seg.n_labels).newbyteorder("<")).tobytes()

    def opacity(self, patch: Patch) -> bytes:
        """Return a part of a subject's soft edge, from 0 to 255."""
        patch.check_within(self.picture.image.height, self.picture.image.width)
        return patch.sample(self._opacity).tobytes()

    def row(self, label: int) -> dict[str, Any]:
        if not 1 <= label <= self.seg.n_labels:
            raise SegkitError(f"there is no label {label}")
        return self._rows([label - 1])[0]

    def table(self, page: Page) -> dict[str, Any]:
        keys = np.asarray(self._columns.get(page.sort, self._columns["label"]))
        if keys.dtype == object:  # Labels without pixels have no measurements.
            keys = np.array([type(next(filter(None, keys), 0))() if k is None else k for k in keys])
        order = keys.argsort(kind="stable")[:: -1 if page.descending else 1]
        start = int(np.argmax(order == page.showing - 1)) if page.showing else page.start
        start = max(0, min(start, len(order) - 1)) // _ROWS_PER_PAGE * _ROWS_PER_PAGE
        return {
            "columns": list(self._columns),
            "rows": self._rows(order[start : start + _ROWS_PER_PAGE].tolist()),
            "start": start,
            "pageSize": _ROWS_PER_PAGE,
            "total": len(order),
        }

    def cloud(self) -> dict[str, Any]:
        """Return some pixels in the space that they were clustered in, an axis at a time."""
        seg, image = self.seg, self.seg.image
        if seg.feature_space is None or seg.centers is None:
            raise SegkitError("only clusters have a feature space")
        positions = spread_sample(image.pixels.shape, image.valid, _CLOUD_POINTS)
        planes = PixelFeatures.of(image.cleaned, seg.feature_space).at(positions)
        return {
            "axes": seg.feature_space.axes[:_CLOUD_AXES],
            "points": planes[:_CLOUD_AXES].tolist(),
            "centers": seg.centers.T[:_CLOUD_AXES].tolist(),
            "labels": seg.labels.take(positions).tolist(),
        }

    @cached_property
    def _opacity(self) -> Array:
        if self.seg.matte is None:
            raise SegkitError("only a cut-out has a soft edge")
        matte, opacity = self.seg.matte(), np.zeros(self.seg.labels.shape, np.uint8)
        opacity[matte.window] = np.rint(255 * matte.alpha)
        return opacity

    @cached_property
    def _columns(self) -> Columns:
        return {name: values for name, values in columns_of(self.seg).items() if name != "file"}

    def _rows(self, rows: list[int]) -> list[dict[str, Any]]:
        chosen: Columns = {
            name: [values[row] for row in rows] if isinstance(values, list) else values[rows]
            for name, values in self._columns.items()
        }
        return list(rows_of(chosen))

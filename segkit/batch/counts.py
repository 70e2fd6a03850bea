"""The row that sums up one result: how many labels it has, and how large they are."""

import numpy as np

from segkit.labels.columns import Columns
from segkit.labels.record import Measurements
from segkit.support.arrays import Array
from segkit.support.text import storable


def counts_of(seg: Measurements, areas: Array) -> Columns:
    """Return one row, given the areas of the labels that count. A label without pixels does not."""
    areas = areas[areas > 0]
    median, total = float(np.median(areas)) if len(areas) else None, int(areas.sum())
    row = {
        "file": storable(seg.image.name),
        "count": len(areas),
        "median_area": median,
        "total_area": total,
    }
    if size := seg.image.pixel_size:
        row["physical_median_area"] = median and median * size.area
        row["physical_total_area"] = total * size.area
        row |= {"unit": storable(size.unit)} if size.unit else {}
    row |= {
        name: float(value) if np.isfinite(value) else None for name, value in seg.settings.items()
    }
    return {name: [value] for name, value in row.items()}

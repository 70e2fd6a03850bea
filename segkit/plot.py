"""Plots of points and of results.

Each function returns a matplotlib Figure: call its `savefig`, or leave it as the last line of a
notebook cell. Pass `ax` to draw on axes of your own, or over an earlier plot (`figure.axes[0]`).

Plots of a Segmentation take `colors`: "mean" or "distinct". By default they use mean colours,
except for objects, a model's classes and multiband images.
"""

from segkit.draw.points import clusters, elbow, ellipses, paths
from segkit.draw.results import comparison, palette, pixels, summary
from segkit.draw.sizes import sizes

__all__ = [
    "clusters",
    "comparison",
    "elbow",
    "ellipses",
    "palette",
    "paths",
    "pixels",
    "sizes",
    "summary",
]

"""Fast image segmentation with k-means and mean shift.

Names load on first use, so that importing segkit costs neither Numba nor OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segkit import plot as plot
    from segkit.analysis import crosscheck as crosscheck
    from segkit.analysis import elbow as elbow
    from segkit.cluster import distances as distances
    from segkit.cluster.bayes import BayesClassifier as BayesClassifier
    from segkit.cluster.distances import matrix_power as matrix_power
    from segkit.cluster.kmeans import KMeans as KMeans
    from segkit.cluster.meanshift import MeanShift as MeanShift
    from segkit.cluster.whiten import Whitener as Whitener
    from segkit.errors import SegkitError as SegkitError
    from segkit.errors import SegkitWarning as SegkitWarning
    from segkit.image import Image as Image
    from segkit.io.read import read_image as read_image
    from segkit.model.fitting import fit as fit
    from segkit.model.model import Model as Model
    from segkit.parallel import threads as threads
    from segkit.pipeline import pixel_features as pixel_features
    from segkit.pipeline import segment as segment
    from segkit.regions.filter import mean_shift_filter as mean_shift_filter
    from segkit.regions.spatial import SpatialMeanShift as SpatialMeanShift
    from segkit.segmentation import Segmentation as Segmentation

__version__ = "0.1.0"

_HOMES = {
    "BayesClassifier": "cluster.bayes",
    "Image": "image",
    "KMeans": "cluster.kmeans",
    "MeanShift": "cluster.meanshift",
    "Model": "model.model",
    "SegkitError": "errors",
    "SegkitWarning": "errors",
    "Segmentation": "segmentation",
    "SpatialMeanShift": "regions.spatial",
    "Whitener": "cluster.whiten",
    "crosscheck": "analysis",
    "elbow": "analysis",
    "fit": "model.fitting",
    "matrix_power": "cluster.distances",
    "mean_shift_filter": "regions.filter",
    "pixel_features": "pipeline",
    "read_image": "io.read",
    "segment": "pipeline",
    "threads": "parallel",
}
_MODULES = {"distances": "cluster.distances", "plot": "plot"}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"segkit.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"segkit.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'segkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

"""Fast image segmentation with k-means and mean shift.

Names load on first use, so that importing segkit costs neither Numba nor OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segkit import plot as plot
    from segkit.analysis.crosscheck import crosscheck as crosscheck
    from segkit.analysis.elbow import elbow as elbow
    from segkit.cluster import distances as distances
    from segkit.cluster.bayes import BayesClassifier as BayesClassifier
    from segkit.cluster.distances import matrix_power as matrix_power
    from segkit.cluster.whiten import Whitener as Whitener
    from segkit.errors import SegkitError as SegkitError
    from segkit.errors import SegkitWarning as SegkitWarning
    from segkit.filters.mean_shift import mean_shift_filter as mean_shift_filter
    from segkit.image import Image as Image
    from segkit.methods.cutout.cutter import Cutter as Cutter
    from segkit.methods.cutout.method import Cutout as Cutout
    from segkit.methods.kmeans import KMeans as KMeans
    from segkit.methods.meanshift import MeanShift as MeanShift
    from segkit.methods.objects.method import SpatialMeanShift as SpatialMeanShift
    from segkit.methods.particles.corrections import correct_objects as correct_objects
    from segkit.methods.particles.method import Particles as Particles
    from segkit.methods.superpixels import Superpixels as Superpixels
    from segkit.model.fitting import fit as fit
    from segkit.model.model import Model as Model
    from segkit.model.strokes import paint_strokes as paint_strokes
    from segkit.pipeline import pixel_features as pixel_features
    from segkit.pipeline import segment as segment
    from segkit.read.files import read_image as read_image
    from segkit.segmentation import Segmentation as Segmentation
    from segkit.support.parallel import threads as threads

__version__ = "0.1.0"

_HOMES = {
    "BayesClassifier": "cluster.bayes",
    "Cutout": "methods.cutout.method",
    "Cutter": "methods.cutout.cutter",
    "Image": "image",
    "KMeans": "methods.kmeans",
    "MeanShift": "methods.meanshift",
    "Model": "model.model",
    "Particles": "methods.particles.method",
    "SegkitError": "errors",
    "SegkitWarning": "errors",
    "Segmentation": "segmentation",
    "SpatialMeanShift": "methods.objects.method",
    "Superpixels": "methods.superpixels",
    "Whitener": "cluster.whiten",
    "correct_objects": "methods.particles.corrections",
    "crosscheck": "analysis.crosscheck",
    "elbow": "analysis.elbow",
    "fit": "model.fitting",
    "matrix_power": "cluster.distances",
    "mean_shift_filter": "filters.mean_shift",
    "paint_strokes": "model.strokes",
    "pixel_features": "pipeline",
    "read_image": "read.files",
    "segment": "pipeline",
    "threads": "support.parallel",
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

"""The figures of the two articles that segkit implements, computed by its public interface."""

from importlib import import_module

_HOMES = {
    "meanshift-steps": "meanshift",
    "meanshift-clusters": "meanshift",
    "euclidean-distance": "geometry",
    "principal-axes": "geometry",
    "whitening": "mahalanobis",
    "bayes-priors": "mahalanobis",
    "kmeans-iterations": "kmeans",
    "matrix-power-error": "geometry",
    "kmeans-blobs": "canvas",
    "watermelon-iterations": "kmeans",
    "watermelon-mahalanobis": "canvas",
    "elbow": "canvas",
}
NAMES = tuple(_HOMES)


def render(name: str) -> bytes:
    """Return one of `NAMES` as a PNG."""
    module = import_module(f"segkit.figures.{_HOMES[name]}")
    return getattr(module, name.replace("-", "_"))()

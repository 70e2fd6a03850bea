"""Every function."""

import math
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import rasterio.features
import sklearn.cluster
from pycocotools import mask as coco
from scipy.spatial.distance import cdist
from skimage.measure import label, regionprops_table
from skimage.segmentation import felzenszwalb, find_boundaries
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import segkit
from bench.harness import Data, Timing, timed
from bench.peers import as_rows, faiss_kmeans
from bench.scaling import Inputs, Measurement, Series, across_sizes
from segkit import KMeans, MeanShift, SpatialMeanShift, distances, segment

KINDS = {
    "photo": "photograph",
    "noise": "noise",
    "drawing": "drawing",
    "gray16": "16-bit grey",
    "bands": "8 bands",
}
FILE = "reading and writing"


class Work(NamedTuple):
    name: str
    ours: Callable[[], Any]
    peer_name: str = FILE
    peer: Callable[[], Any] | None = None
    peer_up_to: float = math.inf
    """The megapixels beyond which the peer takes minutes, or more memory than there is."""
    is_in_memory: bool = True


def clusters(inputs: Inputs) -> Iterator[Work]:
    for kind, k in [*((kind, 8) for kind in KINDS), ("photo", 2), ("photo", 256), ("noise", 256)]:
        picture = getattr(inputs, kind)
        ours, peer = partial(segment, picture, KMeans(k)), partial(faiss_kmeans, picture, k)
        yield Work(f"k-means, k = {k}, {KINDS[kind]}", ours, "faiss", peer)
    photo = inputs.photo
    for name, options in {
        "position": {"spatial_weight": 0.5},
        "whitening": {"whiten": True},
        "a mask": {"mask": inputs.drawing[..., 0] > 100},
    }.items():
        ours, peer = partial(segment, photo, KMeans(8), **options), partial(faiss_kmeans, photo, 8)
        yield Work(f"k-means, k = 8, with {name}", ours, "faiss, without it", peer)
    for kind, name in KINDS.items():
        yield Work(f"Mean shift, {name}", partial(segment, getattr(inputs, kind), MeanShift()))
    ours = partial(segment, photo, MeanShift(), spatial_weight=0.5)
    yield Work("Mean shift, with position", ours)
    for bandwidth in (0.5, 500):
        yield Work(
            f"Mean shift, bandwidth {bandwidth}", partial(segment, photo, MeanShift(bandwidth))
        )
    sweep = lambda: [faiss_kmeans(photo, k) for k in range(1, 13)]  # noqa: E731
    yield Work("`elbow`", partial(segkit.elbow, photo), "faiss", sweep, 13)
    if inputs.megapixels <= 13:
        yield Work("`crosscheck`, which runs `cv2.kmeans`", partial(segkit.crosscheck, photo, 4))
    lab = lambda: cv2.cvtColor(photo * np.float32(1 / 255), cv2.COLOR_BGR2Lab)  # noqa: E731
    yield Work("`pixel_features`", partial(segkit.pixel_features, photo), "`cv2.cvtColor`", lab)


def objects(inputs: Inputs) -> Iterator[Work]:
    photo = inputs.photo
    for kind, name in KINDS.items():
        picture = getattr(inputs, kind)
        peer = partial(felzenszwalb, np.atleast_3d(picture)[..., :3], 400, 1.5, 2000)
        yield Work(f"Objects, {name}", partial(segment, picture), "felzenszwalb", peer, 2)
    ours = partial(segment, photo, SpatialMeanShift(1, 1))
    peer = partial(felzenszwalb, photo, 400, 1.5, 2000)
    yield Work("Objects, tiny radii", ours, "felzenszwalb", peer, 2)
    radii = photo.shape[1] // 12, 60
    ours = partial(segment, photo, SpatialMeanShift(*radii))
    peer = partial(cv2.pyrMeanShiftFiltering, photo, *radii, maxLevel=0)
    yield Work("Objects, huge radii", ours, "OpenCV's filter at those radii", peer, 0.15)
    yield Work("`cut`", partial(segment(photo).cut, 50))
    for kind in ("photo", "noise", "drawing"):
        picture = getattr(inputs, kind)
        ours = partial(segkit.mean_shift_filter, picture, 8, 16)
        peer = partial(cv2.pyrMeanShiftFiltering, picture, 8, 16, maxLevel=0)
        yield Work(f"`mean_shift_filter`, {KINDS[kind]}", ours, "OpenCV's", peer, 2)


def results(inputs: Inputs, folder: Path) -> Iterator[Work]:
    photo = inputs.photo
    seg = segment(photo, KMeans(8))
    labels, colors = seg.labels, seg.colors.round().clip(0, 255).astype(np.uint8)
    properties = ("area", "centroid", "bbox", "intensity_mean")

    def outlined() -> Any:
        return np.where(find_boundaries(labels)[..., None], np.uint8([0, 255, 255]), photo)

    def encoded() -> Any:
        return [coco.encode(np.asfortranarray(labels == n).view(np.uint8)) for n in range(1, 9)]

    def unmeasured() -> segkit.Segmentation:
        return segkit.Segmentation(seg.image, labels, seg.tally, seg.kind)

    yield Work("`render`", seg.render, "NumPy", partial(colors.take, labels, axis=0))
    yield Work("`overlay`", seg.overlay, "`find_boundaries`", outlined, 13)
    yield Work("`cutout`", partial(seg.cutout, 2))
    peer = partial(regionprops_table, labels, photo, properties)
    yield Work("`table`", lambda: unmeasured().table(), "`regionprops_table`", peer, 13)
    peer = partial(label, labels, connectivity=1)
    yield Work("`regions`", seg.regions, "`skimage.measure.label`", peer)
    yield Work("`regions(min_size=50)`", partial(seg.regions, 50))
    peer = lambda: cv2.imwrite(str(folder / "peer.png"), seg.render())  # noqa: E731
    yield Work(
        "`save`, PNG",
        partial(seg.save, folder / "a.png"),
        "`cv2.imwrite`",
        peer,
        is_in_memory=False,
    )
    peer = lambda: cv2.imwrite(str(folder / "peer.png"), labels.astype(np.uint8))  # noqa: E731
    ours = partial(seg.save_labels, folder / "a.png")
    yield Work("`save_labels`, PNG", ours, "`cv2.imwrite`", peer, is_in_memory=False)
    peer = lambda: list(rasterio.features.shapes(labels))  # noqa: E731
    ours = partial(seg.save_geojson, folder / "a.geojson")
    yield Work("`save_geojson`", ours, "rasterio, not writing", peer, 13)
    ours = partial(seg.save_coco, folder / "a.json")
    yield Work("`save_coco`", ours, "pycocotools, not writing", encoded, 13)
    yield Work("`plot.summary`", lambda: segkit.plot.summary(seg).savefig(BytesIO(), format="png"))
    for suffix in ("jpg", "png", "tif"):
        cv2.imwrite(path := str(folder / f"photo.{suffix}"), photo)
        ours, peer = partial(segkit.read_image, path), partial(cv2.imread, path)
        yield Work(
            f"`read_image`, {suffix.upper()}", ours, "`cv2.imread`", peer, is_in_memory=False
        )


def models(inputs: Inputs) -> Iterator[Work]:
    for kind in ("photo", "noise", "gray16", "bands"):
        picture, name = getattr(inputs, kind), KINDS[kind]
        fit = partial(segkit.fit, picture, KMeans(8))
        if kind == "photo":
            yield Work("`fit`", fit, "faiss", partial(faiss_kmeans, picture, 8))
        fitted = sklearn.cluster.KMeans(8, random_state=0).fit(as_rows(picture[::16, ::16]))
        peer = partial(lambda model, pixels: model.predict(as_rows(pixels)), fitted, picture)
        yield Work(f"`apply`, {name}", partial(fit().apply, picture), "scikit-learn", peer)


def points(inputs: Inputs) -> Iterator[Work]:
    """A point for each pixel."""
    rows = as_rows(inputs.photo)
    ours, peer = KMeans(8), sklearn.cluster.KMeans(8, random_state=0)
    yield Work("`KMeans.fit`", partial(ours.fit, rows), "scikit-learn", partial(peer.fit, rows), 13)
    predictions = partial(ours.predict, rows), "scikit-learn", partial(peer.predict, rows)
    yield Work("`KMeans.predict`", *predictions, 13)
    yield Work("`MeanShift.fit`", partial(MeanShift().fit, rows))
    whiten, pca = segkit.Whitener().fit_transform, PCA(whiten=True).fit_transform
    yield Work("`Whitener`", partial(whiten, rows), "scikit-learn PCA", partial(pca, rows), 13)
    yield Work(
        "`BayesClassifier`",
        lambda: segkit.BayesClassifier().fit(rows, ours.labels_).predict(rows),
        "scikit-learn QDA",
        lambda: QuadraticDiscriminantAnalysis().fit(rows, ours.labels_).predict(rows),
        13,
    )
    center, covariance = rows[:1], np.cov(rows[::100].T)
    distance = partial(distances.euclidean, rows, center)
    yield Work("`euclidean`", distance, "`cdist`", partial(cdist, rows, center))
    distance = partial(distances.mahalanobis, rows, center, covariance)
    scipys = partial(cdist, rows, center, "mahalanobis", VI=np.linalg.inv(covariance))
    yield Work("`mahalanobis`", distance, "`cdist`", scipys)


def measure(inputs: Inputs) -> list[Measurement]:
    def once(work: Callable[[], Any]) -> Timing:
        if inputs.megapixels < 10:
            return timed(work, 0.2)._replace(result=None)
        # A virtual machine is slow to hand out memory that it has not used lately.
        return min(timed(work, 0.2, warm_up=False)._replace(result=None) for _ in range(2))

    with tempfile.TemporaryDirectory() as scratch:
        source, copy = f"{scratch}/in.jpg", f"{scratch}/out.png"
        cv2.imwrite(source, inputs.photo)
        file = once(lambda: cv2.imwrite(copy, cv2.imread(source)))

        def measured(work: Work) -> Measurement:
            ours, peer = once(work.ours), None
            if work.peer is None:
                peer = file
            elif inputs.megapixels <= work.peer_up_to:
                peer = once(work.peer)
            return work.name, work.peer_name, bool(work.peer) and work.is_in_memory, ours, peer

        groups = clusters, objects, partial(results, folder=Path(scratch)), models, points
        return list(map(measured, chain.from_iterable(group(inputs) for group in groups)))


def run(data: Data) -> list[Series]:
    return across_sizes(data, measure)

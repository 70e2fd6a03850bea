"""k-means."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
import sklearn.cluster

import segkit
from bench.harness import Data, Row, mean_timing, timed
from bench.peers import faiss_kmeans, opencv_kmeans, squared_error
from segkit.support.arrays import Array


def ours(picture: Array, k: int, **options: object) -> Array:
    seg = segkit.segment(picture, segkit.KMeans(k), **options)
    assert len(seg.colors) == k + 1
    return seg.labels


def beside_peers(
    name: str, pictures: list[Array], k: int, targets: tuple[float, float]
) -> Iterator[Row]:
    mine = [timed(partial(ours, picture, k, space="rgb"), 0.2) for picture in pictures]
    errors = np.array([squared_error(p, t.result) for p, t in zip(pictures, mine, strict=True)])
    peers = {"cv2.kmeans": opencv_kmeans, "faiss": faiss_kmeans}
    for (peer_name, peer), target in zip(peers.items(), targets, strict=True):
        is_opencv = peer is opencv_kmeans
        theirs = [timed(partial(peer, picture, k), 0.1, not is_opencv) for picture in pictures]
        ratios = errors / [
            squared_error(p, t.result) for p, t in zip(pictures, theirs, strict=True)
        ]
        yield Row(
            f"RGB, k = {k}, {name}",
            mean_timing(mine),
            peer_name,
            mean_timing(theirs),
            target,
            f"error {ratios.mean():.3f} of the peer's, at worst {ratios.max():.3f}",
            not is_opencv or (ratios.max() <= 1.02 and (len(ratios) < 10 or ratios.mean() <= 1)),
        )


def other_inputs(picture: Array, name: str) -> Iterator[Row]:
    rgb = timed(partial(ours, picture, 8, space="rgb"))
    noise = np.random.default_rng(0).integers(0, 256, picture.shape, np.uint16)
    variants = {
        "Lab": picture,
        "Grey": cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY),
        "16-bit, Lab": picture.astype(np.uint16) * 256 + noise,
    }
    for kind, variant in variants.items():
        yield Row(f"{kind}, k = 8, {name}", timed(partial(ours, variant, 8)), "our RGB", rgb, 1 / 3)


def more_features(picture: Array, name: str) -> Iterator[Row]:
    bands = np.dstack([picture, np.roll(picture, 40, axis=1)[::-1]])
    for kind, source, options in (
        ("With position", picture, {"space": "rgb", "spatial_weight": 0.5}),
        ("6 bands", bands, {}),
    ):
        points = np.ascontiguousarray(segkit.pixel_features(source, **options))[:, None]
        mine = timed(partial(ours, source, 8, **options))
        peer = timed(partial(opencv_kmeans, points, 8), warm_up=False)
        ratio = squared_error(points, mine.result) / squared_error(points, peer.result)
        quality = f"error {ratio:.3f} of the peer's"
        yield Row(f"{kind}, k = 8, {name}", mine, "cv2.kmeans", peer, 20, quality, ratio <= 1.02)


def on_points() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for n_dims, k, dtype in (
        (2, 8, "float64"), (2, 64, "float32"), (8, 8, "float32"), (8, 64, "float64"),
        (64, 8, "float64"), (64, 64, "float32"),
    ):  # fmt: skip
        points = rng.normal(size=(1_000_000, n_dims)).astype(dtype)
        options = {"n_clusters": k, "init": points[:k], "n_init": 1, "max_iter": 20, "tol": 0}
        mine = timed(partial(segkit.KMeans(**options).fit, points))
        peer = timed(partial(sklearn.cluster.KMeans(**options).fit, points))
        same = np.mean(mine.result.labels_ == peer.result.labels_)
        work = f"1M points, {n_dims}-D {dtype}, k = {k}, 20 steps"
        yield Row(
            work, mine, "scikit-learn", peer, 3 if n_dims <= 8 else 1, f"{same:.2%} same labels"
        )


def run(data: Data) -> Iterator[Row]:
    medium, large = [data.photo(2, like=8), data.photo(2, like=16)], data.photo(13)
    for k in (8, 64):
        yield from beside_peers("0.15 MP", data.small(50 if k == 8 else 20), k, (40, 1))
        yield from beside_peers("2 MP", medium, k, (100, 5))
        yield from beside_peers("13 MP", [large], k, (100, 5))
    yield from other_inputs(medium[0], "2 MP")
    yield from other_inputs(large, "13 MP")
    yield from more_features(medium[0], "2 MP")
    yield from on_points()

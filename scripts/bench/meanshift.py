"""Mean shift."""

from collections.abc import Iterator
from functools import partial

import mlpack
import numpy as np
import sklearn.cluster
from sklearn.datasets import make_blobs

import segkit
from bench.harness import Data, Row, mean_timing, timed
from bench.peers import agreement
from segkit.cluster.density import Climb, Density, merge_peaks
from segkit.support.arrays import Array

RADIUS = 25.0
N_PROBES = 1000


def agreement_with_exact(seg: segkit.Segmentation, kernel: str) -> float:
    """Compare random pixels with their climbs over every colour, which the tests check."""
    points = segkit.pixel_features(seg.image, seg.feature_space.space)
    codes = seg.image.pixels.reshape(-1, 3) @ np.array([1 << 16, 1 << 8, 1])
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    climb = Climb(seg.bandwidth, kernel, 1000, 1e-4 * seg.bandwidth)
    density = Density(points[first].T, counts.astype(float), climb, exact=True)
    probes = np.random.default_rng(0).choice(len(points), N_PROBES, replace=False)
    peaks = density.peaks(points[probes].T, np.ones(N_PROBES))
    exact = merge_peaks(peaks, seg.bandwidth)[1][peaks.of_start]
    return agreement(seg.labels.reshape(-1)[probes], exact)


def mlpack_mean_shift(picture: Array) -> Array:
    return mlpack.mean_shift(input_=picture.reshape(-1, 3).astype(float), radius=RADIUS)["output"]


def agreement_note(timings: list, kernel: str) -> tuple[str, bool]:
    shares = [agreement_with_exact(timing.result, kernel) for timing in timings]
    note = f"{np.mean(shares):.1%} as the exact climb, at worst {min(shares):.1%}"
    return note, np.mean(shares) >= 0.98


def run(data: Data) -> Iterator[Row]:
    small = data.small(12)
    flat = segkit.MeanShift(RADIUS, "flat")
    mine = [timed(partial(segkit.segment, picture, flat, space="rgb"), 0.1) for picture in small]
    peer = mean_timing([timed(partial(mlpack_mean_shift, p), warm_up=False) for p in small])
    work = f"RGB, flat, radius {RADIUS:g}, 0.15 MP"
    yield Row(work, mean_timing(mine), "mlpack", peer, 100, *agreement_note(mine, "flat"))

    large = data.photo(13)
    kmeans = timed(partial(segkit.segment, large, segkit.KMeans(8)))
    for kernel in ("gaussian", "flat"):
        method = segkit.MeanShift(kernel=kernel)
        mine = [timed(partial(segkit.segment, picture, method), 0.1) for picture in small]
        work = f"Lab, {kernel}, estimated bandwidth"
        yield Row(
            f"{work}, 0.15 MP", mean_timing(mine), "", None, None, *agreement_note(mine, kernel)
        )
        one = timed(partial(segkit.segment, large, method))
        yield Row(
            f"{work}, 13 MP", one, "our k-means", kmeans, 1 / 5, *agreement_note([one], kernel)
        )

    for n_dims in (2, 5):
        points, _ = make_blobs(10_000, n_dims, centers=5, random_state=n_dims)
        radius = n_dims**0.5 * 1.2
        peer = timed(
            partial(sklearn.cluster.MeanShift(bandwidth=radius).fit, points), warm_up=False
        )
        for kernel, bandwidth in (("flat", radius), ("gaussian", radius / 2)):
            one = timed(partial(segkit.MeanShift(bandwidth, kernel).fit, points))
            same = f"{agreement(one.result.labels_, peer.result.labels_):.1%} same labels"
            yield Row(f"10,000 points, {n_dims}-D, {kernel}", one, "scikit-learn", peer, 20, same)

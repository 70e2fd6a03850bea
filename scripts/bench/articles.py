"""The elbow, whitening, Bayes' rule, plots and the figures."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO

import numpy as np
from sklearn.cluster import KMeans as PeerKMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import segkit
from bench.harness import Data, Row, segkit_command, timed, timed_command
from segkit.support.arrays import Array, Floats

KS = range(1, 13)


def run(data: Data) -> Iterator[Row]:
    photo = data.photo(13)
    for space in ("lab", "rgb"):
        sweep = timed(partial(segkit.elbow, photo, KS, space=space))
        single = timed(partial(segkit.segment, photo, segkit.KMeans(8), space=space))
        yield Row(f"Elbow, k = 1 to 12, 13 MP, {space}", sweep, "one run, k = 8", single, 1 / 3)
    yield _elbow_of_points(100_000)
    for n_points, n_dims in ((1_000_000, 3), (200_000, 16)):
        yield from _estimators(n_points, n_dims)

    seg = segkit.segment(photo, segkit.KMeans(8))
    sheet = timed(lambda: segkit.plot.summary(seg).savefig(BytesIO(), format="png"))
    yield Row(
        "`plot.summary` to PNG, 13 MP", sheet, "", None, None, "about 1 s", sheet.seconds < 1.5
    )
    figures = timed_command(segkit_command("figures", "--force"), repeats=1)
    yield Row("`segkit figures`", figures, quality="under 10 s", quality_met=figures.seconds < 10)


def _blobs(n_points: int, n_dims: int, k: int) -> tuple[Floats, Array]:
    rng = np.random.default_rng(0)
    classes = rng.integers(0, k, n_points)
    return rng.normal(size=(n_points, n_dims)) + rng.uniform(0, 50, (k, n_dims))[classes], classes


def _elbow_of_points(n_points: int) -> Row:
    points, _ = _blobs(n_points, 3, 5)
    ours = timed(lambda: segkit.elbow(points, KS))
    peer = timed(lambda: [PeerKMeans(k, random_state=0).fit(points).inertia_ for k in KS])
    quality = f"finds {ours.result.k} of 5 blobs"
    work = f"Elbow, k = 1 to 12, {n_points:,} points"
    return Row(work, ours, "scikit-learn loop", peer, 2, quality, ours.result.k == 5)


def _estimators(n_points: int, n_dims: int) -> Iterator[Row]:
    points, classes = _blobs(n_points, n_dims, 5)
    size = f"{n_points:,} points in {n_dims} dimensions"
    ours = timed(lambda: segkit.Whitener().fit_transform(points))
    peer = timed(lambda: PCA(whiten=True).fit_transform(points))
    yield Row(f"`Whitener.fit_transform`, {size}", ours, "scikit-learn PCA", peer, 2)

    ours = timed(lambda: segkit.BayesClassifier().fit(points, classes).predict(points))
    peer = timed(lambda: QuadraticDiscriminantAnalysis().fit(points, classes).predict(points))
    agreement = float(np.mean(ours.result == peer.result))
    work, quality = f"`BayesClassifier` fit and predict, {size}", f"{agreement:.2%} agree"
    yield Row(work, ours, "scikit-learn QDA", peer, 2, quality, agreement > 0.9999)

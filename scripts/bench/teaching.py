"""Teaching by strokes."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import segkit
from bench.harness import Data, Row, timed
from segkit.support.arrays import Array


def run(data: Data) -> Iterator[Row]:
    small, truth = _weaves(512, 0)
    strokes = strokes_in(truth, 100, np.random.default_rng(0))
    ours = timed(partial(segkit.fit, small, scribbles=strokes))
    peer = timed(partial(forest, [small], [strokes]), warm_up=False)
    yield Row("Teaching five textures, 0.26 MP", ours, "random forest", peer, 2)
    large, truth = _weaves(1414, 1)
    applied = timed(lambda: ours.result.apply(large).labels)
    predicted = timed(partial(peer.result, large), warm_up=False)
    mine, theirs = ((timing.result == truth).mean() for timing in (applied, predicted))
    quality = f"{mine:.1%} right; the peer {theirs:.1%}"
    yield Row("Applying that model, 2 MP", applied, "random forest", predicted, 20, quality)


def strokes_in(truth: Array, length: int, rng: np.random.Generator) -> Array:
    """Return four straight strokes, three pixels wide, in each class. They stop at its borders."""
    strokes = np.zeros(truth.shape, np.uint8)
    for label in np.unique(truth):
        is_class, ink = (truth == label).view(np.uint8), np.zeros_like(strokes)
        inner = np.argwhere(cv2.erode(is_class, None))[:, ::-1]
        for middle in rng.choice(inner, 4) if len(inner) else ():
            turn = rng.uniform(0, np.pi)
            ends = middle + np.outer([-1, 1], [np.cos(turn), np.sin(turn)]) * length / 2
            cv2.line(ink, *ends.astype(int).tolist(), int(label), 3)
        strokes |= ink * is_class
    return strokes


def forest(images: list[Array], strokes: list[Array]) -> Callable[[Array], Array]:
    """Return scikit-image's trainable segmentation, with the forest of its own example."""
    features = partial(multiscale_basic_features, channel_axis=-1)
    points = np.concatenate([features(x)[s > 0] for x, s in zip(images, strokes, strict=True)])
    trees = RandomForestClassifier(50, max_depth=10, n_jobs=-1, random_state=0)
    trees.fit(points, np.concatenate([marks[marks > 0] for marks in strokes]))
    return lambda image: trees.predict(features(image).reshape(-1, points.shape[1])).reshape(
        image.shape[:2]
    )


def _weaves(side: int, seed: int) -> tuple[Array, Array]:
    """Return five stripes of coloured noise, each blurred in its own way, and their classes."""
    noise = np.random.default_rng(seed).standard_normal((side, side, 3), np.float32)
    sigmas = (0.6, 0.6), (4, 0.7), (0.7, 4), (1.2, 1.2), (2.5, 2.5)
    kinds = [cv2.GaussianBlur(noise, (0, 0), x, sigmaY=y) for x, y in sigmas]
    stripes = np.broadcast_to(np.arange(side) * len(kinds) // side, (side, side))
    image = np.choose(stripes[..., None], [128 + 30 * kind / kind.std() for kind in kinds])
    return image.clip(0, 255).astype(np.uint8), stripes + 1

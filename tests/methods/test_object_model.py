"""The parts of SpatialMeanShift, and the scripts that fit and score it."""

import sys
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from scipy.ndimage import correlate
from skimage import data
from skimage.metrics import variation_of_information
from sklearn.metrics import rand_score

from segkit import SpatialMeanShift
from segkit.image import as_image
from segkit.kernels import graph
from segkit.methods.objects.guide import to_lab
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.network import Layer, Network
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scene import Scene
from segkit.methods.objects.steps import DEFAULT_WINDOW, build_tree
from segkit.methods.objects.weights import Weights, shipped_weights


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return import_module


@pytest.fixture(scope="module")
def scene():
    level = Level(np.ascontiguousarray(data.astronaut()[:40, 150:210]), None)
    return Scene.of(level, "rgb", DEFAULT_WINDOW, Network(shipped_weights().layers))


@pytest.mark.parametrize("shape", [(3, 3, 8), (7, 12, 32)])
def test_convolution_is_scipys(shape):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(shape, np.float32)
    weights = rng.standard_normal((3, 3, shape[2], 32), np.float32)
    layer = Layer(weights, rng.standard_normal(32, np.float32))
    ours = Network([]).convolve(np.pad(values, ((1, 1), (1, 1), (0, 0))), layer)
    for out in range(32):
        sums = correlate(values, weights[..., out], mode="constant")[..., shape[2] // 2]
        assert np.allclose(ours[..., out], np.pad((sums + layer.bias[out]).clip(0), 1), atol=1e-4)


def test_border_lengths_are_counts_of_pixel_edges(scene):
    labels = scene.labels
    lengths = np.zeros((labels.max() + 1,) * 2)
    for first, second in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        np.add.at(lengths, (np.minimum(first, second), np.maximum(first, second)), first != second)
    assert len(scene.ends) == np.count_nonzero(lengths)
    assert np.array_equal(scene.borders[:, graph.LENGTH], lengths[*scene.ends.T])
    assert np.array_equal(scene.regions[:, graph.AREA], np.bincount(labels.ravel()))


def test_merging_without_a_model_is_average_linkage(scene):
    borders = scene.borders.copy()
    borders[:, graph.CHANCES] = borders[:, 0] * np.random.default_rng(0).random(len(borders))
    merges = Merges.by_model(scene._replace(borders=borders))
    sums = np.zeros((2, len(scene.regions), len(scene.regions)))
    sums[:, *scene.ends.T] = sums[:, *scene.ends.T[::-1]] = borders[:, :2].T
    assert len(merges.pairs) == len(scene.regions) - 2
    for (kept, gone), height in zip(merges.pairs, merges.heights, strict=True):
        touch = sums[0] > 0
        assert sums[1, kept, gone] / sums[0, kept, gone] == pytest.approx(height, abs=1e-4)
        assert (sums[1][touch] / sums[0][touch]).min() == pytest.approx(height, abs=1e-4)
        sums[:, kept] += sums[:, gone]
        sums[:, :, kept] += sums[:, :, gone]
        sums[:, gone] = sums[:, :, gone] = sums[:, kept, kept] = 0


def test_meeting_heights_on_five_regions():
    merges = Merges(np.int32([[1, 2], [3, 4], [3, 1]]), np.array([0.1, 0.2, 0.3]), 6)
    pairs = np.int32([[1, 2], [4, 3], [2, 4], [2, 2], [1, 5]])
    assert merges.meeting_heights(pairs).tolist() == [0.1, 0.2, 0.3, -np.inf, np.inf]


def test_gradients_match_finite_differences(script):
    rng = np.random.default_rng(0)
    layers = script("objects.fit_network").first_layers(rng)
    lab = to_lab(np.ascontiguousarray(data.astronaut()[:101, :130]), "rgb")
    recording = script("objects.backprop").RecordingNetwork(layers)
    cues = recording.cues(lab)
    slope = np.pad(np.ones_like(cues[1:-1, 1:-1]), ((1, 1), (1, 1), (0, 0)))
    parameters = [values for layer in layers for values in layer]
    for values, gradient in zip(parameters, recording.gradients(cues, slope), strict=True):
        step = 1e-3 * gradient / np.linalg.norm(gradient)
        totals = []
        for change in (step, -2 * step):
            values += change
            totals.append(Network(layers).cues(lab).sum(dtype=np.float64))
        values += step
        assert (totals[0] - totals[1]) / 2 == pytest.approx((gradient * step).sum(), rel=0.05)


def test_scores_match_other_libraries(script):
    bsds = script("objects.bsds")
    ours, truth = np.random.default_rng(0).integers(1, 5, (2, 10, 12)).cumsum(axis=2) // 9
    scores = bsds.compare(bsds.overlaps(ours, truth))
    assert scores.pri == pytest.approx(rand_score(truth.ravel(), ours.ravel()))
    assert scores.vi == pytest.approx(variation_of_information(ours, truth).sum())
    halves = bsds.compare(bsds.overlaps(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1])))
    assert halves.covering == pytest.approx((2 / 3 + 1 / 2) / 2)


def test_refitting_is_repeatable_and_gives_weights_that_segment(script, tmp_path, monkeypatch):
    example = script("objects.variants").drawing(np.random.default_rng(3), 120, 160)
    cv2.imwrite(str(tmp_path / "1.jpg"), example.bgr)
    people = np.array([[{"Segmentation": example.truths[0]}]], object)
    savemat(tmp_path / "1.mat", {"groundTruth": people})
    monkeypatch.setattr(script("objects.fit_cost"), "N_STEPS", 100)
    fits = []
    for output in (tmp_path / "first.npz", tmp_path / "second.npz"):
        monkeypatch.setattr(sys, "argv", ["fit", str(tmp_path), "--steps=3", f"--output={output}"])
        script("fit_objects").main()
        fits.append(Weights.load(output))
    assert np.array_equal(fits[0].models, fits[1].models)
    tree = build_tree(as_image(data.coins()), SpatialMeanShift(), 1, fits[0])
    assert tree.cut(5)[0].max() == 5

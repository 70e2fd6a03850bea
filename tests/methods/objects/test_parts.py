"""The parts of SpatialMeanShift, and the scripts that score it and make its scenes."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from skimage import data
from skimage.metrics import variation_of_information
from sklearn.metrics import rand_score

from segkit.image import as_image
from segkit.image.tiles import Window
from segkit.kernels import graph as rows
from segkit.methods._composites import Composites
from segkit.methods.objects.cues import Cues
from segkit.methods.objects.finder import Finder
from segkit.methods.objects.merge import Merges
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scale import Scale
from segkit.methods.objects.seams import Strip


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "scripts")
    return import_module


@pytest.fixture(scope="module")
def leaves():
    image = as_image(data.astronaut()[:100, 150:270], "rgb")
    finder = Finder(Composites.fit(image, Composites.sample(image)), Scale(1))
    labels, (graph,) = finder.leaves(Level(image.pixels, None))
    return labels, graph


@pytest.mark.parametrize("zoom", [1, 1.5, 3])
@pytest.mark.parametrize("shape", [(66, 97), (90, 130)])
def test_the_chance_of_a_border_peaks_on_the_edge(shape, zoom):
    pixels = np.full((*shape, 1), 60, np.uint8)
    pixels[23:, 42:] = 200
    chances = Cues.of(pixels, "rgb", zoom, is_crowd=True).chances[..., 0]
    assert chances.shape == shape
    assert chances[50].argmax() in (41, 42)
    assert chances[:, 70].argmax() in (22, 23)


def test_border_lengths_are_counts_of_pixel_edges(leaves):
    labels, graph = leaves
    lengths = np.zeros((labels.max() + 1,) * 2)
    for first, second in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        np.add.at(lengths, (np.minimum(first, second), np.maximum(first, second)), first != second)
    assert len(graph.ends) == np.count_nonzero(lengths)
    assert np.array_equal(graph.borders[:, rows.LENGTH], lengths[*graph.ends.T])
    assert np.array_equal(graph.regions[:, rows.AREA], np.bincount(labels.ravel()))


def test_merging_without_a_model_is_average_linkage(leaves):
    _, graph = leaves
    borders = graph.borders.copy()
    borders[:, rows.CHANCES] = borders[:, 0] * np.random.default_rng(0).random(len(borders))
    merges = Merges.by_model(graph._replace(borders=borders))
    sums = np.zeros((2, len(graph.regions), len(graph.regions)))
    sums[:, *graph.ends.T] = sums[:, *graph.ends.T[::-1]] = borders[:, :2].T
    assert len(merges.pairs) == len(graph.regions) - 2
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


def test_merging_by_links_is_single_linkage():
    pairs = np.column_stack(np.triu_indices(30, 1)).astype(np.int32)
    heights = np.random.default_rng(0).random(len(pairs))
    expected = cophenet(linkage(heights, "single"))
    assert np.array_equal(Merges.by_links(pairs, heights, 30).meeting_heights(pairs), expected)


def test_a_border_that_two_tiles_place_apart_joins_nothing_across_it():
    first, second = (np.int32([row] * 4) for row in ([1, 1, 1, 2, 2, 2], [3, 3, 4, 4, 4, 4]))
    second[0, 0] = 5  # Within region 1, but short of the seam.
    strip = Strip(first, second, Window(slice(1, 3), slice(0, 6)))
    assert sorted(strip.same_regions().tolist()) == [[1, 3], [2, 4]]


def test_scores_match_other_libraries(script):
    bsds = script("training.objects.bsds")
    ours, truth = np.random.default_rng(0).integers(1, 5, (2, 10, 12)).cumsum(axis=2) // 9
    scores = bsds.compare(bsds.overlaps(ours, truth))
    assert scores.pri == pytest.approx(rand_score(truth.ravel(), ours.ravel()))
    assert scores.vi == pytest.approx(variation_of_information(ours, truth).sum())
    halves = bsds.compare(bsds.overlaps(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1])))
    assert halves.covering == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert bsds.matches(np.array([1, 1, 2, 0, 3]), np.array([1, 1, 1, 2, 2])) == (1, 3, 2)


def test_every_generated_scene_is_seeded_and_has_its_truth(script):
    lessons, bgr = script("training.objects.lessons"), data.coffee()
    truths = (np.indices(bgr.shape[:2])[:1] // 200).astype(np.uint16)
    sources = lessons.Sources([lessons.Example(bgr, truths)], [], [])
    for kind in lessons.SHARES.keys() - {"photograph", "patches", "nuclei"}:
        scene, again = (sources.scene(kind, np.random.default_rng(1), 96) for _ in range(2))
        assert np.array_equal(scene.bgr, again.bgr)
        assert (scene.bgr.shape, scene.truths.shape) == ((96, 96, 3), (1, 96, 96))
        assert scene.is_crowd == (kind in lessons.LEAST_WIDTHS)

import numpy as np
import pytest
from skimage.measure import label

import segkit
from segkit.image import as_image
from segkit.labels import pieces
from segkit.labels.components import absorb_small, connected_regions


@pytest.fixture(autouse=True)
def thin_bands(monkeypatch):
    """Give small images many seams."""
    monkeypatch.setattr(pieces, "_BAND_PIXELS", 60)
    monkeypatch.setattr(pieces, "_LEAST_BAND_ROWS", 1)


def random_case(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 7, 19, 45], 2)
    valid = rng.random(shape) < rng.choice([1, 0.9, 0.6])
    valid.flat[0] = True
    labels = rng.integers(1, rng.choice([2, 3, 6]), shape, np.int32) * valid
    pixels = rng.integers(0, 256, (*shape, rng.choice([1, 3, 5])), np.uint8)
    return as_image(pixels, mask=valid), labels


def same_partition(first, second):
    pairs = np.unique(np.column_stack([first.ravel(), second.ravel()]), axis=0)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


@pytest.mark.parametrize("seed", range(60))
def test_pieces_are_scikit_images_with_exact_sums(seed):
    image, labels = random_case(seed)
    regions, tally, _ = connected_regions(image, labels)
    assert same_partition(regions, label(labels, connectivity=1))
    assert np.array_equal(regions == 0, labels == 0)
    assert np.array_equal(tally.areas, np.bincount(regions.ravel()))
    assert (np.diff(tally.areas[1:]) <= 0).all()
    sums = np.bincount(regions.ravel(), image.pixels[..., -1].ravel())
    assert np.array_equal(tally.totals[1:, -2], sums[1:])


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("min_size", [2, 9, 10_000])
def test_only_a_small_island_stays_under_the_minimum(seed, min_size):
    image, labels = random_case(seed)
    before = labels.copy()
    absorbed = absorb_small(image, labels, min_size)

    def piece_sizes(values):
        parts = label(values, connectivity=1)
        return np.bincount(parts.ravel())[parts]

    assert (piece_sizes(absorbed) >= np.minimum(piece_sizes(labels > 0), min_size))[
        labels > 0
    ].all()
    assert np.array_equal(absorbed == 0, labels == 0)
    assert (absorbed == labels)[piece_sizes(labels) >= min_size].all()
    assert np.array_equal(labels, before)


def test_a_speck_joins_the_neighbour_most_like_it():
    image = as_image(np.uint8([[0, 0, 0, 0, 180, 200, 200, 200]]))
    labels = np.int32([[1, 1, 1, 1, 3, 2, 2, 2]])
    assert absorb_small(image, labels, 2).tolist() == [[1, 1, 1, 1, 2, 2, 2, 2]]


def test_very_many_regions_are_numbered_by_size():
    labels = np.random.default_rng(0).integers(1, 5, (200, 200), np.int32)
    regions, tally, _ = connected_regions(as_image(labels), labels)
    assert len(tally.areas) > 1 << 14
    assert np.array_equal(tally.areas, np.bincount(regions.ravel()))
    assert (np.diff(tally.areas[1:]) <= 0).all()


def test_two_clusters_can_be_three_regions():
    seg = segkit.segment(np.uint8([[0, 0, 255, 0, 0]]), segkit.KMeans(2))
    assert seg.n_labels == 2
    assert seg.regions().labels.tolist() == [[1, 1, 3, 2, 2]]


@pytest.mark.parametrize("method", [None, segkit.KMeans(2), segkit.MeanShift()])
def test_a_lone_pixel_is_absorbed_by_every_method(method):
    picture = np.pad(np.uint8([[255]]), 4)
    assert segkit.segment(picture, method, min_size=5).areas.tolist() == [0, 81]
    assert segkit.segment(picture, method).regions(min_size=5).areas.tolist() == [0, 81]

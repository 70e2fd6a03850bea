from pathlib import Path

import cv2
import numpy as np
import pytest

import segkit

CENTERS = [(30, 30), (90, 30), (150, 30), (30, 90), (90, 90)]


def ellipses(count):
    labels = np.zeros((120, 180), np.int32)
    for label, center in enumerate(CENTERS[:count], 1):
        cv2.ellipse(labels, center, (18 - label, 10), 30 * label, 0, 360, label, -1)
    return labels


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize(
    ("ground", "ink", "dtype"),
    [(40, 90, np.uint8), (9000, 8950, np.uint16), ((0.2, 0.5, 0.2), (0.5, 0.2, 0.2), np.float32)],
)
def test_a_missed_object_gets_its_own_outline(ground, ink, dtype):
    truth = ellipses(5)
    image = np.where(truth[..., None] > 0, ink, ground)
    noise = np.random.default_rng(0).normal(0, np.ptp(image) / 8, image.shape)
    seg = segkit.Segmentation.from_labels((image + noise).astype(dtype), ellipses(4))
    corrected = segkit.correct_objects(seg, add=(93, 92), remove=[(90, 30)])
    assert overlap(corrected.mask(at=(90, 90)), truth == 5) > 0.9
    assert (corrected.n_labels, corrected.labels[30, 90], seg.labels[30, 90]) == (4, 0, 2)
    assert corrected.areas.tolist() == np.bincount(corrected.labels.ravel()).tolist()
    assert (np.diff(corrected.areas[1:]) <= 0).all()


def test_each_coin_comes_back_much_as_it_was_found():
    seg = segkit.segment(Path(__file__).parents[2] / "images" / "coins.png", segkit.Particles())
    points = [(round(row["centroid_x"]), round(row["centroid_y"])) for row in seg.table()]
    again = segkit.correct_objects(seg, remove=points, add=points)
    assert again.n_labels == seg.n_labels
    assert np.median([overlap(seg.mask(at=p), again.mask(at=p)) for p in points]) > 0.85


def test_where_nothing_stands_out_a_disc_is_added_beside_the_others():
    seg = segkit.Segmentation.from_labels(np.zeros((120, 180), np.uint8), ellipses(3))
    corrected = segkit.correct_objects(seg, add=[(150, 90), (30, 48), (0, 119)])
    assert corrected.mask(at=(150, 90)).sum() == pytest.approx(seg.areas[2], rel=0.1)
    assert (corrected.mask(at=(30, 30)) == seg.mask(1)).all()
    assert corrected.n_labels == 6


def test_two_points_split_a_clump():
    clump = np.zeros((100, 200), np.uint8)
    for x in (40, 62, 160):
        cv2.circle(clump, (x, 50), 12, 200, -1)
    seg = segkit.Segmentation.from_labels(clump, cv2.connectedComponents(clump)[1])
    split = segkit.correct_objects(seg, remove=(40, 50), add=[(40, 50), (62, 50)])
    assert split.areas[1:] == pytest.approx([441] * 3, rel=0.1)


def test_a_point_that_is_already_as_asked_changes_nothing():
    seg = segkit.Segmentation.from_labels(ellipses(3), ellipses(3))
    assert (segkit.correct_objects(seg, add=(30, 30), remove=(0, 0)).labels == seg.labels).all()


def test_bad_points_and_other_kinds_of_result_are_refused():
    labels = ellipses(2)
    seg = segkit.Segmentation.from_labels(labels, labels, mask=np.tri(120, 180, 150))
    for points, cause in (((180, 0), "outside"), ((1, 2, 3), "shape"), ((179, 0), "no data")):
        with pytest.raises(segkit.SegkitError, match=cause):
            segkit.correct_objects(seg, add=points)
    with pytest.raises(segkit.SegkitError, match="only objects"):
        segkit.correct_objects(segkit.segment(labels, segkit.KMeans(2)), add=(0, 0))

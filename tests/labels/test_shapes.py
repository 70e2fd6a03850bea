"""The table's shape and intensity columns, against scikit-image."""

import json

import cv2
import numpy as np
import pytest
from skimage.measure import regionprops

import segkit
from segkit import SegkitError, Segmentation

LENGTHS = "axis_major_length axis_minor_length feret_diameter_max equivalent_diameter_area"


def label_map(seed):
    """Ellipses that cover one another, specks, thin lines, and labels in several pieces."""
    rng = np.random.default_rng(seed)
    labels = np.zeros(rng.integers(20, 70, 2), np.int32)
    for label in range(1, 12):
        center, other = rng.integers(0, labels.shape[::-1], (2, 2)).tolist()
        if label % 4:
            cv2.ellipse(
                labels, center, rng.integers(0, 14, 2), rng.uniform(0, 180), 0, 360, label, -1
            )
        else:
            cv2.line(labels, center, other, label)
    return np.where(
        rng.random(labels.shape) < 0.02 * (seed % 3), rng.integers(12, 30, labels.shape), labels
    )


def same_axis(angle):
    return pytest.approx(np.exp(2j * angle), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_columns_equal_regionprops(seed, monkeypatch):
    monkeypatch.setattr("segkit.labels.shapes._STRIP", 1)
    monkeypatch.setattr("segkit.labels.shapes._LABELS_AT_ONCE", 5)
    labels = label_map(seed)
    image = 1e9 + np.random.default_rng(seed).random((*labels.shape, 3))
    rows = Segmentation.from_labels(image, labels).table()
    for row, region in zip(rows, regionprops(labels, image), strict=True):
        for name in ["label", "area", "perimeter", "eccentricity", "solidity", *LENGTHS.split()]:
            assert row[name] == pytest.approx(region[name], abs=1e-6), name
        if abs(region.inertia_tensor.diagonal() @ [1, -1]) > 1e-9:
            assert np.exp(2j * row["orientation"]) == same_axis(region.orientation)
        if region.perimeter:
            assert row["circularity"] == pytest.approx(
                4 * np.pi * region.area / region.perimeter**2
            )
        for statistic in ("std", "min", "max"):
            bands = [row[f"{statistic}_{band}"] for band in ("blue", "green", "red")]
            assert bands == pytest.approx(region[f"intensity_{statistic}"], abs=1e-5)
        assert row["touches_edge"] == (
            region.label in np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]
        )
    json.dumps(rows, allow_nan=False)


def test_oblong_pixels_give_the_shape_in_the_world():
    labels = label_map(0)
    rows = Segmentation.from_labels(labels, labels, pixel_size=(0.5, 2, "mm")).table()
    for row, region in zip(rows, regionprops(labels, spacing=(2, 0.5)), strict=True):
        for name in ["area", *LENGTHS.split()]:
            assert row[f"physical_{name}"] == pytest.approx(region[name], abs=1e-6), name
        assert row["eccentricity"] == pytest.approx(region.eccentricity, abs=1e-6)
        assert np.exp(2j * row["orientation"]) == same_axis(region.orientation)
    box = np.pad(np.ones((11, 21), int), 1)
    (row,) = Segmentation.from_labels(box, box, pixel_size=(0.5, 2)).table()
    assert (row["perimeter"], row["physical_perimeter"]) == (60, 2 * (20 * 0.5 + 10 * 2))


def test_only_connected_results_have_shapes():
    clusters = segkit.segment(label_map(1), segkit.KMeans(2))
    assert "perimeter" not in clusters.table()[0]
    assert {"perimeter", "cluster"} <= clusters.regions().table()[0].keys()


@pytest.mark.parametrize("ids", [[0, 1, 2], [0, 7, 70_000], [0, 3, 2**40], [0.0, 4.0, 9.0]])
def test_ids_are_kept(ids, tmp_path):
    labels = np.array(ids)[[[0, 1, 1], [2, 0, 1]]]
    seg = Segmentation.from_labels(np.uint8([[0, 10, 20], [50, 0, 30]]), labels)
    assert np.array_equal(seg.labels, labels)
    assert [(r["label"], r["mean_gray"], r["share"]) for r in seg.table()] == [
        (ids[1], 20, 3 / 6),
        (ids[2], 50, 1 / 6),
    ]
    assert seg.render().tolist() == [[0, 20, 20], [50, 0, 20]]
    assert np.array_equal(seg.mask(int(ids[2])), labels == ids[2])
    seg.save_labels(tmp_path / "labels.tif")
    assert np.array_equal(segkit.read_image(tmp_path / "labels.tif").pixels, labels)
    for name, key in (("save_geojson", "features"), ("save_coco", "annotations")):
        getattr(seg, name)(tmp_path / "out.json")
        items = json.loads((tmp_path / "out.json").read_text())[key]
        assert [item.get("properties", item)["label"] for item in items] == ids[1:]


def test_a_map_without_objects_has_every_output(tmp_path):
    seg = Segmentation.from_labels(np.ones((9, 9), np.uint16), np.zeros((9, 9), bool))
    assert (seg.n_labels, seg.table(), seg.regions().n_labels) == (0, [], 0)
    assert (seg.overlay(numbers=True) == 1).all()
    seg.save_geojson(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["features"] == []
    assert segkit.plot.summary(seg).png()


@pytest.mark.parametrize(
    ("labels", "words"),
    [([[1, -1]], "not -1"), ([[1, 0.5]], "not 0.5"), ([[1, np.nan]], "not nan"), ([[1]], "shape")],
)
def test_what_is_no_label_map_is_refused(labels, words):
    with pytest.raises(SegkitError, match=words):
        Segmentation.from_labels([[1, 2]], labels)


def test_numbers_lie_on_their_labels():
    ring = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 70, 8, 40)
    seg = Segmentation.from_labels(ring, ring)
    is_digit = (seg.overlay(numbers=True) == 255).all(axis=2)
    assert is_digit.sum() > 10
    assert (ring[is_digit] == 8).mean() > 0.7


def test_named_bands_have_columns_that_mean_the_same_in_any_order():
    image = segkit.Image(np.uint8([[[1, 2]]]), "bands", band_names=("red", "nir"))
    rows = [Segmentation.from_labels(x, [[1]]).table()[0] for x in (image, image.in_order([1, 0]))]
    assert [(row["mean_band_1"], row["mean_nir"], row["max_red"]) for row in rows] == [
        (1, 2, 1),
        (2, 2, 1),
    ]

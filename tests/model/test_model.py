import json
import pickle
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from slides import BGR, GLASS, PEN, STAIN, TISSUE, slide

import segkit
from segkit import KMeans, MeanShift, Model, SegkitError

IMAGES = Path(__file__).parents[2] / "images"
SAVED = Path(__file__).parents[1] / "fixtures" / "model-v1.json"
SLIDES = [slide(seed)[0] for seed in range(4)]


@pytest.fixture(scope="module")
def model():
    return segkit.fit(SLIDES, KMeans(3))


@pytest.mark.parametrize("method", [KMeans(3), MeanShift(), MeanShift(kernel="flat")])
@pytest.mark.parametrize("options", [{}, {"space": "rgb"}, {"space": "bands"}])
def test_known_shares_with_noise_and_a_pen_mark(method, options):
    fitted = segkit.fit(iter(SLIDES), method, **options)
    for seed in range(10, 14):
        picture, truth = slide(seed, pen=True)
        shares = [row["share"] for row in fitted.apply(picture).table()]
        np.testing.assert_allclose(shares, np.bincount(truth.ravel())[1:] / truth.size, atol=0.001)


def test_a_blank_tile_has_zero_rows(model):
    blank = np.full((8, 10, 3), BGR[GLASS], np.uint8)
    rows = model.apply(blank, pixel_size=0.5, mask=np.arange(80).reshape(8, 10) >= 20).table()
    assert [(row["name"], row["area"], row["share"], row["physical_area"]) for row in rows] == [
        ("cluster 1", 60, 1, 15),
        ("cluster 2", 0, 0, 0),
        ("cluster 3", 0, 0, 0),
        ("unknown", 0, 0, 0),
    ]


def test_a_wholly_masked_picture_has_no_classes(model):
    seg = model.apply(SLIDES[0], mask=np.zeros(SLIDES[0].shape[:2]))
    assert not seg.labels.any()
    assert seg.areas[1:].tolist() == [0] * 4


@pytest.mark.parametrize("name", ["stain.jpg", "coffee.jpg", "rocket.jpg", "coins.png"])
@pytest.mark.parametrize("method", [KMeans(5), MeanShift()])
def test_under_one_percent_of_the_fitted_picture_is_unknown(name, method):
    assert segkit.fit(IMAGES / name, method).apply(IMAGES / name).table()[-1]["share"] < 0.01


def test_a_pen_mark_and_a_black_border_on_a_real_slide_are_unknown():
    picture = cv2.imread(str(IMAGES / "stain.jpg"))
    fitted = segkit.fit(picture, KMeans(5))
    picture[:20], picture[100:110], picture[200:210] = 0, (60, 140, 20), (150, 40, 20)
    assert (fitted.apply(picture).labels[np.r_[:20, 100:110, 200:210]] == 6).all()
    assert fitted.apply(picture, unknown=False).areas[6] == 0


@pytest.mark.parametrize("shape", [(90, 70), (900, 700)])  # The larger one uses the colour table.
@pytest.mark.parametrize("channels", ["bgr", "rgb"])
def test_labels_equal_a_plain_reference(shape, channels):
    fitted = segkit.fit(IMAGES / "coffee.jpg", KMeans(5))
    picture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    points = segkit.pixel_features(picture, channels=channels)
    nearest = cdist(points, fitted.landmarks.points).argmin(axis=1) + 1
    distances = [
        cdist(points, [cluster.mean], "mahalanobis", VI=np.linalg.inv(cluster.covariance))[:, 0]
        for cluster in fitted.clusters
    ]
    expected = np.where(np.min(distances, axis=0) > fitted.unknown_distance, 6, nearest)
    first, again = (fitted.apply(picture, channels=channels).labels for _ in range(2))
    assert np.mean(first.ravel() == expected) > 0.9999
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(first, fitted.apply(picture / 255, channels=channels).labels)


def test_mean_shift_classes_follow_the_climb():
    picture, method = cv2.imread(str(IMAGES / "coffee.jpg")), MeanShift(6)
    labels = segkit.fit(picture, method).apply(picture, unknown=False).labels
    assert np.mean(labels == segkit.segment(picture, method).labels) > 0.97


def test_naming_merges_clusters_and_refits_nothing(model):
    named = model.named({"=tissue": [2, 3], "glass": 1})
    assert named.names == ("", "glass", "=tissue", "unknown")
    picture = slide(9, pen=True)[0]
    expected = np.array([0, 1, 2, 2, 3])[model.apply(picture).labels]
    np.testing.assert_array_equal(named.apply(picture).labels, expected)
    assert named.named({"=tissue": 2}).names == ("", "glass", "=tissue", "cluster 3", "unknown")
    assert model.named({"unknown": 1}).names == ("", "cluster 2", "cluster 3", "unknown")


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ({"a": 4}, "no cluster 4"),
        ({"a": 0}, "at least 1"),
        ({"a": 1, "b": [1]}, "cannot be"),
        ({" ": 1}, "needs a name"),
    ],
)
def test_bad_names(model, classes, message):
    with pytest.raises(SegkitError, match=message):
        model.named(classes)


@pytest.mark.parametrize("convert", [lambda a: a.astype(np.uint16) * 16, lambda a: a / 255])
def test_a_dark_picture_keeps_the_models_scale(convert):
    bright = np.uint8([[10, 50, 250]]).repeat(20, axis=0)
    fitted = segkit.fit([convert(bright[:, :1]), convert(bright)], KMeans(3))
    assert fitted.apply(convert(bright[:, :1])).labels[0].tolist() == [1]
    assert fitted.apply(convert(bright[:, 1:2])).labels[0].tolist() == [2]


def test_another_depth_is_converted_or_refused(model):
    picture, truth = slide(5)
    np.testing.assert_array_equal(model.apply(picture.astype(np.uint16) * 257).labels, truth)
    twelve_bits = picture.astype(np.uint16) * 16
    with pytest.raises(SegkitError, match="--value-range"):
        model.apply(twelve_bits)
    np.testing.assert_array_equal(model.apply(twelve_bits, value_range=(0, 4080)).labels, truth)


@pytest.mark.parametrize("other", [np.zeros((9, 9), np.uint8), np.zeros((9, 9, 5), np.uint8)])
def test_other_bands_are_refused(model, other):
    with pytest.raises(SegkitError, match="the model is for uint8 colour, but this image is"):
        model.apply(other)
    with pytest.raises(SegkitError, match="fit on one kind"):
        segkit.fit([SLIDES[0], other], KMeans(2))


def test_a_rare_class_in_one_of_many_pictures_is_found():
    def pictures():
        for index in range(40):
            picture = np.full((200, 200, 3), (200, 30 + 90 * (index % 2), 0), np.uint8)
            picture[5, 5:8] = (0, 0, 255) if index == 3 else picture[0, 0]
            yield picture

    assert segkit.fit(pictures(), KMeans(3)).clusters[2].mean_color == "#ff0000"


def test_memory_does_not_grow_with_the_number_of_pictures():
    def peak(count):
        tracemalloc.start()
        segkit.fit((SLIDES[index % 4].copy() for index in range(count)), KMeans(3))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(30)
    assert peak(200) < 1.3 * peak(40)


def strokes_over(truth, ground, colors, line_type=cv2.LINE_AA):
    """Draw a line inside each class, and let the first stray into the last."""
    drawing = ground.copy()
    for label, color in zip((GLASS, TISSUE, STAIN), colors, strict=True):
        depth = cv2.distanceTransform((truth == label).astype(np.uint8), cv2.DIST_L2, 3)
        y, x = map(int, np.unravel_index(depth.argmax(), depth.shape))
        cv2.line(drawing, (x - 4, y - 3), (x + 4, y + 3), color, 4, line_type)
    drawing[tuple(np.argwhere(truth == STAIN)[:2].T)] = colors[0]
    return drawing


@pytest.mark.parametrize("ground", ["black", "white", "transparent", "picture", "numbers"])
def test_classes_are_taught_by_scribbles(ground):
    picture, truth = slide(0)
    colors = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    drawing = {
        "black": lambda: strokes_over(truth, np.zeros_like(picture), colors),
        "white": lambda: strokes_over(truth, np.full_like(picture, 255), colors),
        "transparent": lambda: strokes_over(
            truth, np.zeros((*truth.shape, 4), np.uint8), [(*color, 255) for color in colors]
        ),
        "picture": lambda: strokes_over(truth, picture, colors),
        "numbers": lambda: strokes_over(truth, np.zeros_like(truth), [1, 2, 7], cv2.LINE_8),
    }[ground]()
    taught = segkit.fit(picture, scribbles=drawing)
    other, other_truth = slide(7, pen=True)
    assert np.mean(taught.apply(other).labels == other_truth) > 0.995
    assert (taught.apply(other).labels[other_truth == PEN] == 4).all()
    assert ground == "numbers" or taught.clusters[0].color == "#0000ff"


def test_bad_scribbles():
    for drawing, message in ((np.zeros((160, 210)), "2 to 64 classes"), (np.eye(9), "size")):
        with pytest.raises(SegkitError, match=message):
            segkit.fit(SLIDES[0], scribbles=drawing)


@pytest.mark.parametrize("method", [KMeans(4), MeanShift()])
@pytest.mark.parametrize("options", [{}, {"space": "hsv", "spatial_weight": 0.3, "whiten": True}])
def test_saving_changes_nothing(tmp_path, method, options):
    fitted = segkit.fit(SLIDES, method, **options).named({'染色 "[\n1]"': 1})
    fitted.save(tmp_path / "model.json")
    picture = slide(8, pen=True)[0]
    for other in (Model.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert other.names == fitted.names
        np.testing.assert_array_equal(other.apply(picture).labels, fitted.apply(picture).labels)


def test_a_model_of_format_1_still_opens():
    saved = Model.load(SAVED)
    picture, truth = slide(3, pen=True)
    assert saved.names == ("", "glass", "tissue", "stain", "unknown")
    np.testing.assert_array_equal(saved.apply(picture).labels, truth)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_saved_by_a_windows_editor(tmp_path, encoding):
    (tmp_path / "m.json").write_text(SAVED.read_text(), encoding, newline="\r\n")
    assert Model.load(tmp_path / "m.json").names == Model.load(SAVED).names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (SAVED.read_bytes()[:300] if SAVED.exists() else b"", "damaged"),
        (b"\xff\xd8\xff\xe0", "not a model"),
        (b"[1]", "not a segkit model"),
        (b'{"format": "segkit model", "version": 3}', "upgrade segkit"),
    ],
)
def test_files_that_are_no_model(tmp_path, content, message):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(SegkitError, match=message):
        Model.load(tmp_path / "m.json")


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


@pytest.mark.parametrize("junk", [float("nan"), [], {}, [[-1]], "missing"])
def test_damage_to_any_field_is_refused(tmp_path, junk):
    document = json.loads(SAVED.read_text())
    for node, key in list(places_in(document)):
        if junk == "missing" and isinstance(node, list):
            continue
        kept, node[key] = node[key], junk
        if junk == "missing":
            del node[key]
        (tmp_path / "m.json").write_text(json.dumps(document))
        node[key] = kept
        with pytest.raises(SegkitError, match=r"m\.json: "):
            Model.load(tmp_path / "m.json")


def test_the_sheet_has_a_panel_for_each_cluster(model):
    figure = model.named({"$stain": 3}).sheet(SLIDES[:1])
    titles = [ax.get_title().split(":")[0] for ax in figure.axes]
    assert titles == ["Original", "1", "2", "3 $stain"]
    assert figure.png().startswith(b"\x89PNG")

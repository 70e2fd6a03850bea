"""Texture, and what teaching finds out from the strokes."""

import json
from pathlib import Path

import cv2
import dask.array as da
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from slides import slide

import segkit
from segkit import KMeans, Model, SegkitError
from segkit.cli import cli


def weaves(seed, shape=(160, 300)):
    """Return three bands of equal histograms: grain, and fibres in two directions."""
    rng = np.random.default_rng(seed)
    truth = np.broadcast_to(1 + np.arange(shape[1]) * 3 // shape[1], shape).astype(np.uint8)
    noise = rng.normal(size=shape)
    kinds = [
        cv2.GaussianBlur(noise, (0, 0), x, sigmaY=y) for x, y in ((0.5, 0.5), (5, 0.7), (0.7, 5))
    ]
    image = np.choose(truth - 1, [kind / kind.std() for kind in kinds])
    return (128 + 25 * image).clip(0, 255).astype(np.uint8), truth


def strokes_on(truth, step=40):
    rows = np.arange(len(truth))[:, None] % step
    inner = cv2.erode(truth, np.ones((9, 9))) == cv2.dilate(truth, np.ones((9, 9)))
    return truth * ((rows >= 18) & (rows < 21) & inner)


IMAGE, TRUTH = weaves(0)


@pytest.fixture(scope="module")
def taught():
    return segkit.fit(IMAGE, scribbles=strokes_on(TRUTH))


def test_strokes_teach_texture_without_specks(taught):
    other, truth = weaves(1)
    seg = taught.apply(other)
    assert (seg.labels == truth).mean() > 0.95
    assert seg.regions().n_labels == 3
    assert taught.validation.by_color < 0.5 < 0.9 < taught.validation.chosen
    assert [round(cluster.share, 1) for cluster in taught.clusters] == [0.3] * 3


@pytest.mark.parametrize(
    "convert", [np.asarray, lambda a: a / 255, lambda a: np.dstack([a] * 5) * 9.0]
)
def test_clusters_by_texture(convert):
    image = convert(IMAGE)
    fitted = segkit.fit(image, KMeans(3), texture=True).apply(image, unknown=False)
    for seg in (segkit.segment(image, KMeans(3), texture=True), fitted):
        commonest = [np.bincount(TRUTH[seg.mask(label)]).max() for label in (1, 2, 3)]
        assert sum(commonest) > 0.9 * TRUTH.size


def test_texture_features_do_not_depend_on_type_or_order():
    bgr = slide(0)[0]
    expected = segkit.pixel_features(bgr, texture=True)
    assert expected.shape == (bgr.size // 3, 3 + 18)
    other = segkit.pixel_features(bgr[..., ::-1] / 255, texture=True, channels="rgb")
    np.testing.assert_allclose(other, expected, atol=0.02)


def test_hidden_pixels_leave_no_trace(taught):
    mask = np.ones(IMAGE.shape, bool)
    mask[50:90, 20:280] = False
    first, second = (taught.apply(np.where(mask, IMAGE, v), mask=mask) for v in np.uint8([0, 255]))
    assert np.array_equal(first.labels, second.labels)
    assert (first.labels == TRUTH * mask).mean() > 0.95


def test_colour_stays_where_it_is_as_good():
    image, truth = slide(0)
    model = segkit.fit(image, scribbles=strokes_on(truth, 25))
    assert (model.context, model.mixture, model.validation.chosen) == (None, None, 1)
    assert segkit.fit(image, scribbles=strokes_on(truth, 25), texture=True).context.texture


def test_a_classifier_that_is_given_keeps_to_colour():
    model = segkit.fit(IMAGE, segkit.BayesClassifier(), scribbles=strokes_on(TRUTH))
    assert (model.context, model.mixture) == (None, None)


def test_a_class_can_have_several_colours(tmp_path):
    bands = np.repeat(np.arange(4), 50)[None].repeat(80, axis=0)
    image = np.random.default_rng(0).normal(40 + 55 * bands, 3).astype(np.uint8)
    classes = (1 + bands % 2).astype(np.uint8)
    segkit.fit(image, scribbles=strokes_on(classes)).save(tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    assert (model.context, len(model.clusters)) == (None, 2)
    assert (model.apply(image).labels == classes).mean() > 0.999


def test_colour_keeps_its_borders_sharp_where_texture_is_needed_too():
    image, truth = np.dstack([IMAGE] * 3), TRUTH.copy()
    for where in (np.s_[:, 140:160], np.s_[70:73]):
        image[where], truth[where] = (0, 0, 200), 4
    seg = segkit.fit(image, scribbles=strokes_on(truth)).apply(image)
    assert (seg.mask(4) != (truth == 4)).mean() < 0.001
    assert (seg.labels == truth).mean() > 0.9


@pytest.mark.parametrize("is_taught", [True, False])
def test_tiles_give_the_labels_of_the_whole(taught, is_taught, tmp_path, monkeypatch):
    monkeypatch.setattr("segkit.model.blocks._SIDE", 96)
    monkeypatch.setattr("segkit.read.options.TILE_SIDE", 150)
    monkeypatch.setattr("segkit.batch.job._WORTH_TILING", 0)
    monkeypatch.chdir(tmp_path)
    (taught if is_taught else segkit.fit(IMAGE, KMeans(3), texture=True)).save("model.json")
    model, image = Model.load("model.json"), weaves(2, (333, 410))[0]
    mask = image < 230
    lazy = model.apply(da.from_array(image, (70, 101)), mask=mask)
    assert np.array_equal(lazy.labels.compute(), model.apply(image, mask=mask).labels)
    assert lazy.table() == model.apply(image, mask=mask).table()
    tifffile.imwrite("a.tif", image, tile=(48, 48))
    assert CliRunner().invoke(cli, "apply model.json a.tif --labels out.tif").exit_code == 0
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.pages.first.is_tiled
        assert np.array_equal(tiff.asarray(), model.apply(image).labels)


def test_blocks_leave_no_seam(taught, monkeypatch):
    whole = taught.apply(IMAGE).labels
    monkeypatch.setattr("segkit.model.blocks._SIDE", 48)
    assert (taught.apply(IMAGE).labels != whole).mean() < 0.001


def test_a_folder_of_scribbles_need_not_cover_every_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in {
        "in/a": weaves(1)[0],
        "in/b": IMAGE,
        "strokes/b": strokes_on(TRUTH),
        "strokes/misspelt": TRUTH,
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        cv2.imwrite(f"{name}.png", image)
    outcome = CliRunner().invoke(cli, "fit in --scribbles strokes -o m.json")
    assert "misspelt" in outcome.stderr
    assert "by texture" in outcome.stdout
    assert "are right; by colour alone" in outcome.stdout
    same = segkit.fit([weaves(1)[0], IMAGE], scribbles=[None, strokes_on(TRUTH)])
    assert np.array_equal(Model.load("m.json").apply(IMAGE).labels, same.apply(IMAGE).labels)


@pytest.mark.parametrize(
    "change",
    [{"texture": ["energy 1 4"]}, {"texture": ["gabor"]}, {"groups": [1, 3, 3]}, {"mixture": None}],
)
def test_a_damaged_context_is_refused(taught, tmp_path, change):
    taught.save(tmp_path / "model.json")
    document = json.loads((tmp_path / "model.json").read_text())
    document["context"] |= change
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(SegkitError, match="damaged"):
        Model.load(tmp_path / "model.json")


@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (1, 50), (5, 7)])
def test_tiny_images_can_be_taught_and_labelled(shape, taught):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    strokes = np.zeros(shape, np.uint8)
    strokes.flat[[0, -1]] = 1, 2
    for model in (taught, segkit.fit(image, scribbles=strokes, texture=True)):
        assert model.apply(image).labels.all()

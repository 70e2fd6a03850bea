import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

import segkit
from segkit import KMeans, Model, SegkitError
from segkit.model.method import ApplyModel
from segkit.read.options import ReadOptions

NAMES = np.array(["blue", "green", "red", "nir"])
TRUTH = np.ones((48, 64), int)
TRUTH[:, :20] = 2
COVERS = np.array([[0] * 4, [1400, 1700, 1700, 3700], [400, 700, 400, 3500]])
BANDS = np.random.default_rng(0).normal(COVERS[TRUTH], 30).astype("u2")
UNNAMED = segkit.Image(BANDS, "bands")
ORDER = [2, 0, 3, 1]


@pytest.fixture
def write(tmp_path):
    def write(name, order=slice(None), names=None):
        notes = {"axes": "CYX", "Channel": {"Name": names or NAMES[order].tolist()}}
        layout = {"ome": True, "photometric": "minisblack", "tile": (16, 16)}
        tifffile.imwrite(
            tmp_path / name, np.moveaxis(BANDS[..., order], 2, 0), metadata=notes, **layout
        )
        return tmp_path / name

    return write


@pytest.mark.parametrize("whiten", [False, True])
def test_bands_are_matched_in_any_order_and_results_keep_the_inputs(whiten, write, tmp_path):
    segkit.fit(write("a.tif"), KMeans(2), whiten=whiten).save(tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    other = write("b.tif", ORDER, [name.upper() for name in NAMES[ORDER]])
    right, seg = model.apply(UNNAMED), model.apply(other)
    assert np.array_equal(seg.labels, right.labels)
    assert np.array_equal(seg.render(), right.render()[..., ORDER])
    lazy = ApplyModel(model).segment_tiles(ReadOptions().tiled(other))
    assert lazy.table() == seg.table()
    assert np.array_equal(np.asarray(lazy.labels), right.labels)


@pytest.mark.parametrize("names", [["blue", "green", "red", "swir"], ["nir"] * 4])
def test_other_bands_are_refused(names, write):
    first, other = write("a.tif"), write("b.tif", names=names)
    model, cause = segkit.fit(first, KMeans(2)), ", ".join(names)
    with pytest.raises(SegkitError, match=f"red, nir.*{cause}"):
        model.apply(other)
    with pytest.raises(SegkitError, match=cause):
        ApplyModel(model).segment_tiles(ReadOptions().tiled(other))
    with pytest.raises(SegkitError, match=cause):
        segkit.fit([UNNAMED, first, other], KMeans(2))


@pytest.mark.parametrize("scribbles", [None, [TRUTH] * 3])
def test_fitting_on_several_files_matches_their_bands(scribbles, write):
    sources = [UNNAMED, write("a.tif"), write("b.tif", ORDER)]
    model = segkit.fit(sources, None if scribbles else KMeans(2), scribbles=scribbles)
    assert model.kind.band_names == tuple(NAMES)
    for source in sources:
        assert np.array_equal(model.apply(source, unknown=False).labels, TRUTH)


def test_named_bands_that_are_tagged_as_colour(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    place = "EPSG:32633", rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)
    for name, order in (("a.tif", [3, 2, 1]), ("b.tif", [2, 1, 3]), ("c.tif", [2, 1, 0])):
        with rasterio.open(tmp_path / name, "w", "GTiff", 64, 48, 3, *place, "uint8") as file:
            file.write(np.moveaxis(BANDS[..., order] // 16, 2, 0))
            file.descriptions = NAMES[order].tolist()
    model = segkit.fit(tmp_path / "a.tif", KMeans(2))
    assert np.array_equal(model.apply(tmp_path / "b.tif").labels, TRUTH)
    with pytest.raises(SegkitError, match="red, green, blue"):
        model.apply(tmp_path / "c.tif")


def test_version_2_opens_whole(write, tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "model-v2.json"
    model = Model.load(fixture)
    assert model.names == ("", "soil", "crop", "unknown")
    assert np.array_equal(model.apply(write("b.tif", ORDER)).labels, TRUTH)
    document = json.loads(fixture.read_text())
    document["pictures"]["band_names"].pop()
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(SegkitError, match=r"damaged.*4 names"):
        Model.load(tmp_path / "m.json")

import csv
import json
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from skimage import measure

from segkit import SegkitError, SegkitWarning, Segmentation, read_image
from segkit.export import rings
from segkit.export.atomic import atomic_file
from segkit.image import as_image
from segkit.labels.record import Kind, Legend
from segkit.labels.tally import Tally

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

CLASSES = {
    "names": ("", "=stain", "tissue, é", "absent"),
    "palette": np.array([[0, 0, 0], [200, 0, 0], [0, 100, 0], [0, 0, 50]], np.uint8),
    "pixel_size": 0.5,
}


def result(
    labels, picture=None, n_labels=None, channels=None, names=None, palette=None, pixel_size=None
):
    labels = np.array(labels, np.int32, order="C")
    if picture is None:
        picture = np.random.default_rng(0).integers(0, 256, (*labels.shape, 3), np.uint8)
    image = as_image(picture, channels, mask=labels > 0, pixel_size=pixel_size)
    tally = Tally.of(image, labels, int(labels.max()) if n_labels is None else n_labels)
    kind, legend = (Kind.CLASS, Legend(names, palette)) if names else (Kind.CLUSTER, None)
    return Segmentation(image, labels, tally, kind, legend=legend)


def random_labels(seed):
    """Noise, in which most labels touch themselves and each other at corners."""
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 6)
    return rng.choice(count, rng.integers(1, 30, 2), p=rng.dirichlet([3] * count))


def halves(dtype=np.uint8, n_channels=3, scale=1):
    labels = np.ones((8, 10), np.int32)
    labels[:, 6:], labels[0, 0] = 2, 0
    values = np.array([[0] * 5, [10, 20, 30, 40, 50], [120, 110, 100, 90, 80]])[:, :n_channels]
    picture = (values * scale).astype(dtype)[labels]
    return labels, picture[..., 0] if n_channels == 1 else picture


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("n_channels", [1, 2, 3, 5])
def test_pictures_keep_type_and_bands(dtype, n_channels, tmp_path):
    labels, picture = halves(dtype, n_channels)
    seg, valid = result(labels, picture), labels > 0
    assert seg.render().dtype == dtype
    assert np.array_equal(seg.render()[valid], picture[valid])
    seg.save(tmp_path / "a.tif")
    again = read_image(tmp_path / "a.tif")
    assert again.pixels.dtype == dtype
    assert np.array_equal(again.pixels[valid], picture[valid])
    assert np.array_equal(again.valid, valid)
    for colored in (seg.overlay(), seg.render("distinct")):
        assert (colored.shape, colored.dtype) == ((8, 10, 3), dtype)
    for save in (seg.save, seg.save_overlay):
        save(tmp_path / "a.png")
        assert np.array_equal(read_image(tmp_path / "a.png").valid, valid)


def test_render_is_the_rounded_mean():
    seg = result(random_labels(1) + 1)
    for label in np.unique(seg.labels):
        where = seg.labels == label
        assert (seg.render()[where] == np.rint(seg.image.pixels[where].mean(axis=0))).all()


@pytest.mark.parametrize(("suffix", "dtype"), [(".png", "u1"), (".png", "u2"), (".webp", "u1")])
def test_opencv_reads_the_saved_picture(suffix, dtype, tmp_path):
    labels, picture = halves(dtype, scale=1 if dtype == "u1" else 33)
    for channels, stored in ((None, picture), ("rgb", picture[..., ::-1])):
        result(labels, stored, channels=channels).save(tmp_path / f"a{suffix}")
        saved = cv2.imread(str(tmp_path / f"a{suffix}"), cv2.IMREAD_UNCHANGED)
        assert np.array_equal(saved[..., 3] > 0, labels > 0)
        assert np.array_equal(saved[labels > 0, :3], picture[labels > 0])


def test_shallow_formats_scale_by_the_value_range(tmp_path):
    seg = result(np.ones((16, 16)), np.full((16, 16), 3000, np.uint16))
    for name in ("a.jpg", "a.bmp"):
        seg.save(tmp_path / name)
        assert np.abs(np.array(Image.open(tmp_path / name)) - 3000 / 4095 * 255).max() < 1


def test_jpeg_warns_that_it_has_no_transparency(tmp_path):
    with pytest.warns(SegkitWarning, match="transparency"):
        result(*halves()).save(tmp_path / "a.jpg")


def test_overlay_changes_only_the_borders(tmp_path):
    labels = np.ones((700, 800), np.int32)
    labels[100:328, 50:700] = 2  # The lower border lies where two strips meet.
    seg = result(labels, np.random.default_rng(0).integers(0, 200, (700, 800, 3), np.uint8))
    for width in (1, 2, 5):
        drawn = seg.overlay(color=(255, 0, 0), width=width)
        changed = (drawn != seg.image.pixels).any(axis=2)
        assert (drawn[changed] == (0, 0, 255)).all()
        assert changed[:, 300].sum() == changed[200].sum() == 2 * width
        assert changed[[99, 327], 300].all()
    seg.save_overlay(tmp_path / "a.png")
    assert np.array_equal(cv2.imread(str(tmp_path / "a.png")), seg.overlay())


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 12, 45])
def test_wide_overlay_lines_are_the_thin_ones_dilated(width):
    labels = 1 + (np.random.default_rng(width).random((400, 3000)) < 0.1 / width**2)
    labels[0, 0] = labels[-1, -1] = 2
    seg = result(labels.astype(np.int32), np.zeros((400, 3000, 3), np.uint8))
    thin = (np.diff(labels, axis=0, append=labels[-1:]) != 0) | (
        np.diff(labels, axis=1, append=labels[:, -1:]) != 0
    )
    expected = cv2.dilate(thin.astype(np.uint8), np.ones((width, width), np.uint8))
    assert np.array_equal(seg.overlay(width=width).any(axis=2), expected)


def test_classes_show_in_their_palette():
    seg = result(*halves(), n_labels=3, **CLASSES)
    assert seg.render("distinct")[4, 2].tolist() == [0, 0, 200]
    assert seg.overlay()[4, 2].tolist() == [5, 10, 115]


def test_distinct_colours_differ():
    drawn = result(np.arange(1, 501).reshape(20, 25)).render("distinct")
    assert len(np.unique(drawn.reshape(-1, 3), axis=0)) == 500


def test_masks_by_label_and_by_pointing():
    seg = result(np.arange(20).reshape(4, 5))
    assert np.array_equal(seg.mask(3), seg.labels == 3)
    assert np.array_equal(seg.mask(range(5, 18)), np.isin(seg.labels, range(5, 18)))
    assert np.array_equal(seg.mask(1, at=[(4, 1), (0, 3)]), np.isin(seg.labels, [1, 9, 15]))
    for wrong in (
        {},
        {"labels": 20},
        {"labels": 1.5},
        {"at": (5, 0)},
        {"at": (-1, 0)},
        {"at": (0, 0)},
    ):
        with pytest.raises(SegkitError):
            seg.mask(**wrong)


def test_cutout_erases_what_it_hides(tmp_path):
    labels, picture = halves()
    seg = result(labels, picture)
    seg.save_cutout(tmp_path / "a.png", at=(8, 3))
    seg.save_mask(tmp_path / "mask.png", 2)
    expected = np.dstack([picture, np.full(labels.shape, 255)]) * (labels == 2)[..., None]
    assert np.array_equal(seg.cutout(2), expected)
    assert np.array_equal(cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED), expected)
    assert np.array_equal(Image.open(tmp_path / "mask.png"), expected[..., 3])
    with pytest.raises(SegkitError, match="transparency"):
        seg.save_cutout(tmp_path / "a.jpg", 2)


@pytest.mark.parametrize(
    ("count", "name"),
    [
        (255, "a.png"),
        (256, "a.png"),
        (3000, "a.png"),
        (65535, "a.png"),
        (70000, "a.tif"),
        (9, "a.npy"),
    ],
)
def test_label_files_keep_every_id(count, name, tmp_path):
    seg, path = result(np.arange(70200).reshape(270, 260) % (count + 1)), tmp_path / name
    seg.save_labels(path)
    saved = np.load(path) if name == "a.npy" else cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(saved, seg.labels)


@pytest.mark.parametrize(("name", "cause"), [("a.png", "65,535"), ("a.jpg", "lossless")])
def test_label_format_that_loses_ids_is_refused(name, cause, tmp_path):
    with pytest.raises(SegkitError, match=cause):
        result(np.arange(1, 65537).reshape(256, 256)).save_labels(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(8))
def test_table_agrees_with_regionprops(seed):
    labels = random_labels(seed).repeat(90 if seed == 0 else 1, 0).repeat(90 if seed == 0 else 1, 1)
    seg = result(labels)
    rows = seg.table()
    for region in measure.regionprops(labels, seg.image.pixels):
        row, (top, left, bottom, right) = rows[region.label - 1], region.bbox
        blue, green, red = region.intensity_mean
        assert row == pytest.approx(
            {
                "file": "",
                "label": region.label,
                "area": region.area,
                "share": region.area / np.count_nonzero(labels),
                "mean_red": red,
                "mean_green": green,
                "mean_blue": blue,
                "hex": f"#{round(red):02x}{round(green):02x}{round(blue):02x}",
                "centroid_x": region.centroid[1],
                "centroid_y": region.centroid[0],
                "left": left,
                "top": top,
                "width": right - left,
                "height": bottom - top,
            }
        )


def test_table_of_classes(tmp_path):
    seg = result(*halves(), n_labels=3, **CLASSES)
    seg.save_table(tmp_path / "a.json")
    seg.save_table(tmp_path / "a.csv")
    stain, _, absent = rows = json.loads((tmp_path / "a.json").read_text())
    assert rows == seg.table()
    assert (stain["name"], stain["share"], stain["physical_area"]) == ("=stain", 47 / 79, 47 / 4)
    assert (absent["area"], absent["share"], absent["centroid_x"]) == (0, 0, None)
    text = (tmp_path / "a.csv").read_text("utf-8")
    assert text.startswith("\ufefffile,label,name,area")
    names = [row["name"] for row in csv.DictReader(text.splitlines())]
    assert names == ["'=stain", "tissue, é", "absent"]


def test_pieces_keep_their_class():
    seg = result([[1, 1, 1, 2, 2, 1]], n_labels=3, **CLASSES)
    assert [row["name"] for row in seg.regions().table()] == ["=stain", "tissue, é", "=stain"]


def shapes_of(seg, path):
    seg.save_geojson(path)
    features = json.loads(path.read_text())["features"]
    return {f["properties"]["label"]: shapely.geometry.shape(f["geometry"]) for f in features}


@pytest.mark.parametrize("seed", range(150))
def test_polygons_are_valid_and_give_back_the_labels(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(rings, "_CORNERS_PER_BATCH", 5 + seed**2)
    labels = random_labels(seed)
    y, x = np.indices(labels.shape) + 0.5
    drawn = np.zeros_like(labels)
    for label, shape in shapes_of(result(labels), tmp_path / "a.geojson").items():
        assert shape.is_valid, shapely.is_valid_reason(shape)
        assert shape.area == np.count_nonzero(labels == label)
        parts = shapely.get_parts(shape)
        assert len(parts) == measure.label(labels == label, connectivity=1).max()
        assert all(part.exterior.is_ccw for part in parts)
        drawn += label * shapely.contains_xy(shape, x, y)
    assert np.array_equal(drawn, labels)


def test_square_and_ring(tmp_path):
    labels = np.zeros((12, 20), int)
    labels[1:11, 1:11], labels[2:8, 12:18], labels[4:6, 14:16] = 1, 2, 0
    square, ring = shapes_of(result(labels), tmp_path / "a.geojson").values()
    assert square.equals(shapely.box(1, 1, 11, 11))
    assert len(square.exterior.coords) == 5
    assert (ring.area, len(ring.interiors)) == (32, 1)


@pytest.mark.parametrize("seed", range(60))
def test_coco_gives_back_the_labels(seed, tmp_path):
    labels = random_labels(seed).repeat(1 + seed % 3 * 20, axis=0)
    result(labels).save_coco(tmp_path / "a.json")
    coco, drawn = COCO(tmp_path / "a.json"), np.zeros_like(labels)
    for annotation in coco.anns.values():
        mask = coco.annToMask(annotation)
        drawn += annotation["label"] * mask
        n_pieces = measure.label(mask, connectivity=1).max()
        assert [len(polygon) >= 8 for polygon in annotation["segmentation"]] == [True] * n_pieces
        assert annotation["bbox"] == coco_masks.toBbox(coco_masks.encode(mask)).tolist()
        assert annotation["area"] == mask.sum()
    assert np.array_equal(drawn, labels)


def test_classes_are_categories_and_properties(tmp_path):
    seg = result(*halves(), n_labels=3, **CLASSES)
    seg.save_coco(tmp_path / "a.json")
    coco = COCO(tmp_path / "a.json")
    assert {id_: cat["name"] for id_, cat in coco.cats.items()} == dict(enumerate(seg.names[1:], 1))
    assert [annotation["category_id"] for annotation in coco.anns.values()] == [1, 2]
    seg.save_geojson(tmp_path / "a.geojson")
    properties = json.loads((tmp_path / "a.geojson").read_text())["features"][0]["properties"]
    classification = {"name": "=stain", "color": [200, 0, 0]}
    assert properties == seg.table()[0] | {"classification": classification}


@pytest.mark.parametrize("fields", [{"n_labels": 0}, {"n_labels": 3, **CLASSES}])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_wholly_masked_picture_is_exported(fields, dtype, tmp_path):
    seg = result(np.zeros((4, 5)), np.ones((4, 5, 3), dtype), **fields)
    seg.save(tmp_path / "a.png")
    seg.save_overlay(tmp_path / "b.png")
    seg.save_coco(tmp_path / "a.json")
    assert read_image(tmp_path / "a.png").n_valid == read_image(tmp_path / "b.png").n_valid == 0
    assert [row["share"] for row in seg.table()] == [0] * seg.n_labels
    assert shapes_of(seg, tmp_path / "a.geojson") == COCO(tmp_path / "a.json").anns == {}


def geotiff(path, transform, crs="EPSG:32633"):
    rasterio = pytest.importorskip("rasterio")
    layout = {"width": 9, "height": 7, "count": 1, "dtype": "uint16", "crs": crs}
    with rasterio.open(path, "w", **layout, transform=rasterio.Affine(*transform)) as dataset:
        dataset.write(np.arange(63, dtype=np.uint16).reshape(1, 7, 9))
    return path


@pytest.mark.parametrize(
    ("transform", "crs"),
    [
        ((10, 0, 500_000, 0, -10, 4_000_000), "EPSG:32633"),
        ((0.3, 0.1, 500_000.25, 0.1, -0.3, 4_000_000), "EPSG:32633"),
        ((1e-5, 0, 13.4, 0, -1e-5, 52.5), "EPSG:4326"),
        ((2, 0, 5, 0, -2, 9), "+proj=laea +lat_0=12.3 +lon_0=4.5 +ellps=GRS80"),
    ],
)
def test_position_carries_over(transform, crs, tmp_path):
    import rasterio.features
    import rasterio.warp

    source = geotiff(tmp_path / "in.tif", transform, crs)
    labels = np.random.default_rng(0).integers(0, 4, (7, 9))
    seg = result(labels, read_image(source))
    seg.save_labels(tmp_path / "labels.tif")
    seg.save(tmp_path / "mean.tif")
    with rasterio.open(source) as original:
        for name in ("mean.tif", "labels.tif"):
            with rasterio.open(tmp_path / name) as saved:
                assert (saved.transform, saved.crs) == (original.transform, original.crs)
                assert np.array_equal(saved.read_masks(1) > 0, labels > 0)
    shapes = shapes_of(seg, tmp_path / "a.geojson")
    pairs = [(shape, label) for label, shape in shapes.items()]
    drawn = rasterio.features.rasterize(pairs, labels.shape, transform=original.transform)
    assert np.array_equal(drawn, labels)
    assert all(part.exterior.is_ccw for part in shapely.get_parts(list(shapes.values())))
    name = json.loads((tmp_path / "a.geojson").read_text())["crs"]["properties"]["name"]
    corner = [transform[2]], [transform[5]]
    assert np.allclose(rasterio.warp.transform(name, original.crs, *corner), corner, rtol=1e-9)


def test_position_is_not_lost_in_silence(tmp_path, monkeypatch):
    source = geotiff(tmp_path / "in.tif", (10, 0, 5, 0, -10, 9))
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.warns(SegkitWarning, match=r"pip install.*geo"):
        assert np.array_equal(read_image(source).pixels, tifffile.imread(source))


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_failed_write_leaves_the_old_file(failure, tmp_path):
    def write():
        with atomic_file(tmp_path / "a.png") as file:
            file.write(b"half")
            raise failure

    (tmp_path / "a.png").write_bytes(b"old")
    with pytest.raises((KeyboardInterrupt, SegkitError), match=r"^$|a.png: cannot write: no space"):
        write()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.png": b"old"}


def test_saving_keeps_links_and_permissions_but_spares_the_input(tmp_path):
    seg, real, link = result(*halves()), tmp_path / "real.png", tmp_path / "link.png"
    real.touch(0o600)
    link.symlink_to(real)
    seg.save(link)
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, read_image(real).width) == (0o600, 10)
    with pytest.raises(SegkitError, match="this is the input"):
        replace(seg, image=read_image(real)).save_labels(link)

import csv
import json
from pathlib import Path

import cv2
import dask.array as da
import numpy as np
import pytest
import shapely
from click.testing import CliRunner
from pycocotools.coco import COCO

import segkit
from segkit import SegkitError, Segmentation
from segkit.cli import cli

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def blobs(seed):
    """Labels from specks to large shapes, with holes, thin walls and islands in the holes."""
    rng = np.random.default_rng(seed)
    noise = rng.random((*rng.integers(2, 70, 2), rng.integers(2, 5)))
    smooth = cv2.GaussianBlur(noise, (0, 0), rng.choice([0.3, 0.7, 1.2, 2.5]))
    smooth[..., 1] += smooth.std() * rng.choice([0, 1.5])
    labels = np.where(rng.random(noise.shape[:2]) < rng.choice([0, 0.03]), 0, smooth.argmax(axis=2))
    return Segmentation.from_labels(noise[..., 0], labels * 7)


def features_of(path):
    return json.loads(Path(path).read_text())["features"]


def shapes_of(seg, path, **options):
    seg.save_geojson(path, **options)
    return {f["id"]: shapely.geometry.shape(f["geometry"]) for f in features_of(path)}


def coco_of(seg, path, **options):
    seg.save_coco(path, **options)
    return COCO(path)


def run(line, *more):
    return CliRunner().invoke(cli, [*line.split(), *more])


@pytest.mark.parametrize("seed", range(60))
def test_simplified_polygons_are_valid_near_and_still_meet(seed, tmp_path):
    seg, tolerance = blobs(seed), [0.5, 1, 2, 5, 1000][seed % 5]
    exact = shapes_of(seg, tmp_path / "a.json")
    simple = shapes_of(seg, tmp_path / "a.json", simplify=tolerance)
    assert simple.keys() == exact.keys()
    for label, shape in simple.items():
        assert shape.is_valid, shapely.is_valid_reason(shape)
        parts, exact_parts = shapely.get_parts(shape), shapely.get_parts(exact[label])
        for part, exact_part in zip(parts, exact_parts, strict=True):
            assert part.exterior.is_ccw
            assert len(part.interiors) == len(exact_part.interiors)
        assert shape.boundary.hausdorff_distance(exact[label].boundary) <= tolerance + 1e-9
    assert shapely.coverage_is_valid(list(simple.values()))
    filled = Segmentation.from_labels(seg.image, seg.labels + 1)
    shapes = shapes_of(filled, tmp_path / "a.json", simplify=tolerance)
    assert sum(shape.area for shape in shapes.values()) == seg.labels.size


@pytest.mark.parametrize("seed", range(60))
def test_coco_polygons_reach_their_holes_from_within(seed, tmp_path):
    seg, tolerance = blobs(seed), [0, 0, 1, 3][seed % 4]
    shapes = shapes_of(seg, tmp_path / "a.json", simplify=tolerance)
    coco = coco_of(seg, tmp_path / "a.json", simplify=tolerance)
    for annotation in coco.anns.values():
        label, mask = annotation["label"], coco.annToMask(annotation)
        parts = shapely.get_parts(shapes[label])
        for polygon, part in zip(annotation["segmentation"], parts, strict=True):
            ring = shapely.LinearRing(np.reshape(polygon, (-1, 2)))
            assert part.buffer(0.51 if tolerance else 1e-6).covers(ring)
            assert ring.buffer(0.51).covers(part.boundary)
        assert tolerance or np.array_equal(mask, seg.labels == label)


def test_a_simplified_ring_has_few_points_and_its_area(tmp_path):
    labels = cv2.circle(np.zeros((300, 300), np.uint8), (150, 150), 100, 1, 60)
    seg = Segmentation.from_labels(labels, labels)
    coco = coco_of(seg, tmp_path / "a.json", simplify=1.5)
    (polygon,) = coco.anns[1]["segmentation"]
    assert len(polygon) / 2 < 80
    assert np.sum(coco.annToMask(coco.anns[1]) != labels) < 0.02 * labels.sum()
    with pytest.raises(SegkitError, match="simplify"):
        seg.save_geojson(tmp_path / "a.json", simplify=-1)


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Two pale squares on a dark ground, the reverse, and a model for them."""
    monkeypatch.chdir(tmp_path)
    image = np.full((40, 60), 40, np.uint8)
    image[5:15, 5:15] = image[20:25, 30:35] = 200
    cv2.imwrite("a.png", image)
    cv2.imwrite("b.png", 240 - image)
    model = segkit.fit(image, segkit.KMeans(2)).named({"dark, wet": 1, "7": 2})
    model.save("m.json")
    return model


@pytest.mark.parametrize("options", ["", "--pieces", "--pieces --label 7", "--min-size 30"])
@pytest.mark.parametrize("name", "ab")
def test_category_ids_are_the_models(model, name, options):
    assert run(f"apply m.json {name}.png --coco c.json {options}").exit_code == 0
    coco, classes = COCO("c.json"), model.apply(f"{name}.png").labels
    assert {n: c["name"] for n, c in coco.cats.items()} == {1: "dark, wet", 2: "7", 3: "unknown"}
    assert coco.anns
    for annotation in coco.anns.values():
        assert np.median(classes[coco.annToMask(annotation) > 0]) == annotation["category_id"]


@pytest.mark.parametrize(
    ("choice", "areas"),
    [
        (["--label", "7"], [125]),
        (["--label", "dark, wet"], [2275]),
        (["--label", "7, 1"], [2275, 125]),
        (["--label", "7", "--pieces"], [100, 25]),
        (["--label", "3", "--pieces"], [25]),
        (["--label", "unknown", "--pieces"], []),
        (["--at", "6,6", "--pieces"], [100]),
    ],
)
def test_a_choice_limits_the_mask_the_table_and_the_outlines(model, choice, areas):
    outputs = "--table t.csv --geojson g.json --coco c.json --save-mask k.png --simplify 1"
    assert run(f"apply m.json a.png {outputs}", *choice).exit_code == 0
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [(int(r["area"]), float(r["share"])) for r in rows] == [(a, a / 2400) for a in areas]
    assert [shapely.geometry.shape(f["geometry"]).area for f in features_of("g.json")] == areas
    assert [annotation["area"] for annotation in COCO("c.json").anns.values()] == areas
    assert np.count_nonzero(cv2.imread("k.png", 0)) == sum(areas)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("apply m.json a.png --labels l.png --table t.csv --label wet", "the classes are dark"),
        ("kmeans a.png -k 2 --table t.csv --label wet", "only a model's"),
        ("kmeans a.png -k 2 --labels l.png --label 1", "give one of those"),
        ("kmeans a.png -k 2 --table t.csv --simplify 1", "needs --geojson or --coco"),
    ],
)
def test_a_wrong_choice_writes_nothing(model, line, message):
    assert message in run(line).stderr
    assert {path.name for path in Path().glob("[!.]*")} == {"a.png", "b.png", "m.json"}


def test_python_takes_class_names(model):
    seg = model.apply("a.png")
    assert np.array_equal(seg.mask("7"), seg.labels == 2)
    assert np.array_equal(seg.regions().cutout(np.array(["7"])), seg.cutout(2))
    assert [row["label"] for row in seg.table(["unknown", 1])] == [1, 3]


def test_pieces_keep_their_class_or_cluster(model):
    model.apply("a.png").regions(30).regions().save_geojson("g.json")
    classes = [feature["properties"]["classification"] for feature in features_of("g.json")]
    assert [found["name"] for found in classes] == ["dark, wet", "7"]
    pieces = segkit.segment(Path("a.png").absolute(), segkit.KMeans(2)).regions()
    coco = coco_of(pieces, "c.json")
    assert [annotation["cluster"] for annotation in coco.anns.values()] == [1, 2, 2]
    assert coco.imgs[1]["file_name"] == "a.png"
    pieces.save_geojson("g.json")
    classes = [feature["properties"]["classification"] for feature in features_of("g.json")]
    assert classes[1] == classes[2] == {"name": "cluster 2", "color": [0xF2, 0x8C, 0x1E]}


def test_tiles_give_the_same_outlines(model):
    image = cv2.imread("a.png", 0)
    whole, lazy = model.apply(image), model.apply(da.from_array(image, (16, 16)))
    options = {"at": (6, 6), "simplify": 2}
    assert coco_of(lazy, "c.json", **options).anns == coco_of(whole, "c.json", **options).anns
    assert shapes_of(lazy, "g.json", **options) == shapes_of(whole, "g.json", **options)


@pytest.mark.parametrize("color", ["#ff00ff", "#FA05F0", "#3b7dd8"])
def test_no_class_has_the_colour_of_unknown(model, color):
    document = json.loads(Path("m.json").read_text())
    document["clusters"][0]["color"] = color
    Path("m.json").write_text(json.dumps(document))
    palette = segkit.Model.load("m.json").apply("a.png").palette.astype(int)
    assert bytes(palette[1].tolist()) == bytes.fromhex(color[1:])
    assert np.linalg.norm(palette[:-1] - palette[-1], axis=1).min() > 100
    assert (palette[-1].tolist() == [255, 0, 255]) == (color == "#3b7dd8")

import csv

import numpy as np
import pytest
import rasterio
import tifffile
from click import BadParameter
from PIL import Image

import segkit
from segkit.cli.options import pixel_size
from segkit.model.method import ApplyModel
from segkit.read.options import ReadOptions
from segkit.support.signature import is_signed

SQUARE = np.full((64, 80), 200, np.uint16)
SQUARE[20:40, 20:40] = 3000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def imagej(notes, resolution, unit="none"):
    description = f"ImageJ=1.54f\n{notes}\n"
    return {
        "description": description,
        "resolution": resolution,
        "resolutionunit": unit,
        "metadata": None,
    }


def ome(**sizes):
    return {"ome": True, "metadata": {f"PhysicalSize{key}": value for key, value in sizes.items()}}


@pytest.mark.parametrize(
    ("options", "right"),
    [
        (imagej("unit=micron", (5, 4)), (0.2, 0.25, "um")),
        (imagej("unit=\\u00B5m", (5, 5)), (0.2, 0.2, "um")),
        (imagej("unit=um\nyunit=nm", (5, 0.004)), (0.2, 0.25, "um")),
        (imagej("unit=um", (50_000, 50_000), "centimeter"), (0.2, 0.2, "um")),
        (imagej("unit=cm", (40, 40), "centimeter"), (0.025, 0.025, "cm")),
        (imagej("unit=inch", (12.5, 12.5), "inch"), (0.08, 0.08, "inch")),
        (imagej("unit=mm", (1, 1)), (1, 1, "mm")),
        (imagej("unit=inch", (300, 300), "inch"), None),
        (imagej("unit=inch", (600, 600), "inch"), None),
        (imagej("unit=cm", (28.35, 28.35), "centimeter"), None),
        (imagej("unit=pixel", (1, 1)), None),
        (imagej("", (72, 72), "inch"), None),
        (ome(X=0.2, Y=0.25), (0.2, 0.25, "um")),
        (ome(X=200, XUnit="nm", Y=0.25), (200, 250, "nm")),
        (ome(X=352.7778, Y=352.7778), None),
        (ome(X=1, XUnit="pixel", Y=1, YUnit="pixel"), None),
        (ome(), None),
        ({"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}, (0.5, 0.5, "um")),
        ({"resolution": (118.11, 118.11), "resolutionunit": "centimeter"}, None),
        ({"resolution": (4800, 4800)}, None),
    ],
)
def test_pixel_size_in_a_tiff(options, right, path):
    tifffile.imwrite(path, SQUARE, **options)
    assert segkit.read_image(path).pixel_size == right


def test_sides_turn_with_the_image(path):
    tifffile.imwrite(path, SQUARE, extratags=[(274, "H", 1, 6)], **imagej("unit=mm", (5, 4)))
    assert segkit.read_image(path).pixel_size == (0.25, 0.2, "mm")


def write_map(path, crs, transform):
    with rasterio.open(
        path, "w", "GTiff", 80, 64, 1, crs, rasterio.Affine(*transform), "uint16"
    ) as file:
        file.write(SQUARE[None])


@pytest.mark.parametrize(
    ("crs", "transform", "right"),
    [
        ("EPSG:32633", (6, 16, 5e5, 8, -12, 4e6), (10, 20, "m")),
        ("EPSG:2263", (2, 0, 1e6, 0, -2, 2e5), (2, 2, "US survey foot")),
        ("EPSG:4326", (1e-4, 0, 10, 0, -1e-4, 50), None),
        ("EPSG:3857", (2, 0, 0, 0, -2, 8_399_738), (1, 1, "m")),  # At 60 degrees north.
        ("EPSG:3857", (1e5, 0, 0, 0, -1e5, 8e6), None),
    ],
)
def test_pixel_size_on_a_map(crs, transform, right, path):
    write_map(path, crs, transform)
    size = segkit.read_image(path).pixel_size
    assert (size and (round(size.x, 4), round(size.y, 4), size.unit)) == right


@pytest.mark.parametrize(
    "size", [(0.3245, 0.7, "um"), (1 / 300, 1 / 300, "inch"), (2, 2, ""), (1e-11, 1e-11, "Å\n")]
)
@pytest.mark.parametrize("is_map", [False, True])
def test_every_tiff_output_keeps_a_stated_size(size, is_map, path, tmp_path):
    write_map(path, "EPSG:32633", (10, 0, 5e5, 0, -10, 4e6)) if is_map else tifffile.imwrite(
        path, SQUARE
    )
    seg = segkit.segment(path, segkit.KMeans(2), pixel_size=size)
    out = tmp_path / "out.tif"
    for save, *choice in (
        (seg.save,),
        (seg.save_labels,),
        (seg.save_overlay,),
        (seg.save_mask, 2),
        (seg.save_cutout, 2),
    ):
        save(out, *choice)
        assert segkit.read_image(out).pixel_size == seg.image.pixel_size
        assert is_signed(out)
    assert seg.image.pixel_size[:2] == size[:2]


def test_tiled_labels_and_the_table_have_the_files_size(path, tmp_path):
    tifffile.imwrite(path, SQUARE, tile=(32, 32), **ome(X=0.2, Y=0.25))
    lazy = ApplyModel(segkit.fit(path, segkit.KMeans(2))).segment_tiles(ReadOptions().tiled(path))
    lazy.save_labels(tmp_path / "labels.tif")
    lazy.save_table(tmp_path / "t.csv")
    row = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))[1]
    assert (float(row["physical_area"]), row["unit"]) == (pytest.approx(20), "um")
    with Image.open(tmp_path / "labels.tif") as labels:
        assert [labels.tag_v2[tag] for tag in (282, 283)] == [5, 4]
    with tifffile.TiffFile(tmp_path / "labels.tif") as labels:
        assert labels.imagej_metadata["unit"] == "micron"
        assert np.array_equal(labels.asarray(), 1 + (SQUARE > 200))


def test_the_option_takes_a_side_or_two_and_a_unit():
    assert pixel_size("2") == (2, 2, "")
    assert pixel_size("1e-3m") == (0.001, 0.001, "m")
    for text in ("0.5um", "0.5 um", "0.5,um", ".5,0.5um", "0.5,0.5,um", "0.5um,0.5um"):
        assert pixel_size(text) == (0.5, 0.5, "um")
    for text in ("", "0", "-1", "nan", "1e999", "1,2,3", "1um,2mm", "um"):
        with pytest.raises(BadParameter):
            pixel_size(text)

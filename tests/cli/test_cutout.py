from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
from click.testing import CliRunner

from segkit.cli import cli

PHOTO = np.full((60, 90, 3), 240, np.uint8)
PHOTO[20:40, 10:40], PHOTO[10:50, 60:80] = (0, 0, 200), (200, 60, 0)


@pytest.fixture(autouse=True)
def _in_a_folder_of_products(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop").mkdir()
    cv2.imwrite("shop/a.png", PHOTO)
    cv2.imwrite("shop/b.png", PHOTO[:, :50])


def run(line, status=0):
    outcome = CliRunner().invoke(cli, f"cutout {line}", catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def load(name):
    return cv2.imread(name, cv2.IMREAD_UNCHANGED)


def test_a_folder_needs_no_hint_and_resumes():
    run("shop -o out --crop --save-mask masks --table t.csv")
    assert load("out/a.png").shape == (40, 70, 4)
    assert np.array_equal(load("out/b.png"), np.full((20, 30, 4), (0, 0, 200, 255)))
    assert np.array_equal(load("masks/a.png") > 0, PHOTO[..., 0] != 240)
    assert "--crop" in run("shop -o out --skip-existing", 1).output


@pytest.mark.parametrize(
    "hint", ["--box 8,18,42,42", "--keep 20,30", "--keep 15,25,35,35 --drop 70,30", "--scribbles s"]
)
def test_each_hint_chooses_the_left_thing(hint):
    Path("s").mkdir()
    cv2.imwrite("s/a.png", cv2.line(PHOTO.copy(), (15, 30), (35, 30), (0, 255, 0), 3))
    assert "1 object" in run(f"shop/a.png {hint}").stdout
    assert np.array_equal(load("a-cutout.png")[..., 3], 255 * (PHOTO[..., 2] == 200))


@pytest.mark.parametrize("color", ["orange", "#ffa500", "255,165,0"])
def test_a_background_takes_the_place_of_transparency(color):
    run(f"shop/a.png --background {color} -o out.bmp")
    assert np.array_equal(load("out.bmp"), np.where(PHOTO == 240, (0, 165, 255), PHOTO))


def test_a_cropped_map_stays_in_its_place():
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5000, 0, -10, 9000)}
    with rasterio.open("map.tif", "w", "GTiff", 50, 60, 3, dtype="uint16", **place) as file:
        file.write(np.moveaxis(PHOTO[:, :50], 2, 0) * np.uint16(9))
    run("map.tif --crop")
    with rasterio.open("map-cutout.tif") as file:
        assert tuple(file.bounds) == (5100, 8600, 5400, 8800)
        assert (file.read(3) == 1800).all()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("-o x.jpg", 2, "--background white"),
        ("--format jpg", 2, "no transparency"),
        ("--background blurple", 2, "#rrggbb"),
        ("--background 1,2,300", 2, "up to 255"),
        ("--keep 1,2,3", 2, "pairs"),
        ("--box 1,2,3", 2, "L,T,R,B"),
        ("--crop --save-mask m.png", 2, "add -o"),
        ("--keep 90,0", 1, "outside"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(options, status, message):
    assert message in run(f"shop/a.png {options}", status).output
    assert [path.name for path in Path().iterdir()] == ["shop"]

import numpy as np
import pytest
import tifffile
from PIL import Image

from segkit import read_image
from segkit.read.files import is_image

GREY = np.arange(48, dtype=np.uint8).reshape(6, 8)


@pytest.mark.parametrize(
    "suffix",
    ["qptiff", "ndpi", "scn", "ome.tif", "lsm", "stk", "gtiff", "img", "tf8", "flex", "001"],
)
def test_a_tiff_is_an_image_whatever_its_suffix(suffix, tmp_path):
    tifffile.imwrite(path := tmp_path / f"a.{suffix}", GREY)
    assert is_image(path)
    assert np.array_equal(read_image(path).pixels, GREY)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "PPM", "JPEG2000"])
def test_other_pictures_too(kind, tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.scan", kind)
    assert is_image(tmp_path / "a.scan")


@pytest.mark.parametrize(
    "suffix", ["tif.ovr", "tif.msk", "NEF", "dng", "cr2", "arw", "tif.bak", "tif.part"]
)
def test_sidecars_drafts_and_camera_raw_files_are_not(suffix, tmp_path):
    tifffile.imwrite(tmp_path / f"a.{suffix}", GREY)
    assert not is_image(tmp_path / f"a.{suffix}")


@pytest.mark.parametrize("name", ["a.img", "a.scn", "a.dem", "a.txt", "a.csv"])
def test_text_is_not(name, tmp_path):
    (tmp_path / name).write_text("Plate,BMI\n1,2\n")
    assert not is_image(tmp_path / name)

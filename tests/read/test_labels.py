import numpy as np
import png
import pytest
import tifffile
from PIL import Image

from segkit import SegkitError
from segkit.read.files import read_labels

IDS = np.arange(24, dtype=np.uint8).reshape(4, 6) % 4
COLORS = np.random.default_rng(0).integers(0, 256, (256, 3)).tolist()


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
@pytest.mark.parametrize("has_palette", [False, True])
def test_png_gives_its_stored_numbers(bits, has_palette, tmp_path):
    ids, kind = IDS % 2 if bits == 1 else IDS, {"greyscale": True, "transparent": 1}
    if has_palette and bits < 16:
        kind = {"palette": COLORS[: 2**bits]}
    with (tmp_path / "a.png").open("wb") as file:
        png.Writer(6, 4, bitdepth=bits, **kind).write(file, ids.tolist())
    assert read_labels(tmp_path / "a.png").tolist() == ids.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"colormap": np.array(COLORS, "u2").T * 257},
        {"photometric": "miniswhite"},
        {"extratags": [(42113, "s", 0, "1", True)]},
    ],
)
def test_tiff_gives_its_stored_numbers(options, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IDS, **options)
    assert read_labels(tmp_path / "a.tif").tolist() == IDS.tolist()


def test_labels_are_turned_upright_and_grey_colours_are_ids(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    for mode in ("P", "RGB"):
        Image.fromarray(IDS).convert(mode).save(tmp_path / "a.png", exif=exif)
        assert read_labels(tmp_path / "a.png").tolist() == np.rot90(IDS, -1).tolist()


def test_npy_is_read_unless_it_is_cut_short(tmp_path):
    path, ids = tmp_path / "a.npy", IDS.astype("i8") << 40
    np.save(path, ids)
    assert read_labels(path).tolist() == ids.tolist()
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(SegkitError, match="truncated"):
        read_labels(path)

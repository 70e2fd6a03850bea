import cv2
import numpy as np
import pytest
import tifffile

import segkit

BGRA = np.random.default_rng(0).integers(0, 256, (20, 30, 4), np.uint8)


@pytest.mark.parametrize("step", [np.uint8(1), np.uint16(257), np.float32(1 / 255), np.float64(1)])
@pytest.mark.parametrize("faintest", [0, 1])
def test_cutouts_keep_partial_alpha(step, faintest, tmp_path):
    picture = BGRA.clip(faintest) * step
    seg = segkit.segment(picture, segkit.KMeans(2))
    assert np.array_equal(np.asarray(seg.image), picture)
    assert seg.cutout(1).dtype == picture.dtype
    assert np.array_equal(seg.cutout(1)[..., 3], picture[..., 3] * seg.mask(1))
    for name, read in (("a.png", None), ("a.webp", None), ("a.tif", tifffile.imread)):
        seg.save_cutout(tmp_path / name, 1)
        alpha = (read(tmp_path / name) if read else cv2.imread(tmp_path / name, -1))[..., 3]
        right = BGRA.clip(faintest)[..., 3] * seg.mask(1)
        assert np.array_equal(np.rint(alpha / alpha.max() * right.max()), right)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_files_partial_alpha_is_kept_but_an_overlay_is_opaque(name, tmp_path):
    picture = BGRA.clip(1)
    if name == "a.png":
        cv2.imwrite(tmp_path / name, picture)
    else:
        tifffile.imwrite(tmp_path / name, picture[..., [2, 1, 0, 3]])
    assert np.array_equal(segkit.read_image(tmp_path / name), picture)
    segkit.segment(tmp_path / name, segkit.KMeans(2)).save_overlay(tmp_path / "overlay.png")
    assert cv2.imread(tmp_path / "overlay.png", -1).shape == (20, 30, 3)

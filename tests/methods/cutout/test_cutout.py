import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

import segkit
from segkit import Cutout, Cutter, SegkitError

IMAGES = Path(__file__).parents[3] / "images"
CAT, COFFEE = (cv2.imread(str(IMAGES / name)) for name in ("cat.jpg", "coffee.jpg"))
CUP = (70, 10, 485, 392)


def mug(scale=1):
    """A body, a handle around a hole, and a spoon far thinner than the network can see."""
    mask = np.zeros((200 * scale, 260 * scale), np.uint8)
    mask[70 * scale : 170 * scale, 60 * scale : 150 * scale] = 1
    mask[25 * scale : 70 * scale, 80 * scale : 82 * scale] = 1
    cv2.circle(mask, (155 * scale, 120 * scale), 32 * scale, 1, 9 * scale)
    return mask > 0


def painted(mask, color=(30, 30, 200), backdrop=255):
    return np.where(mask[..., None], color, backdrop).astype(np.uint8)


def iou(seg, truth):
    return (seg.mask() & truth).sum() / (seg.mask() | truth).sum()


@pytest.mark.parametrize("hints", [{}, {"box": (55, 20, 200, 175)}, {"keep": (100, 120)}])
def test_a_flat_shape_is_exact(hints):
    seg = segkit.segment(painted(mug()), Cutout(**hints))
    assert np.array_equal(seg.labels, mug())
    assert seg.colors[1].tolist() == [30, 30, 200]
    assert np.array_equal(seg.cutout()[..., 3], 255 * mug())


def test_a_large_shape_gets_its_edge_at_full_size():
    assert iou(segkit.segment(painted(mug(8)), Cutout()), mug(8)) > 0.9995


def test_a_product_leaves_its_shadow_behind():
    truth, rng = mug(2), np.random.default_rng(0)
    shadow = cv2.GaussianBlur(np.roll(truth, (14, 12), (0, 1)).astype("f4"), (0, 0), 8)
    backdrop = np.linspace(228, 248, 400)[:, None] * (1 - 0.3 * shadow)
    photo = np.where(truth[..., None], cv2.resize(CAT, (520, 400)), backdrop[..., None])
    photo = (photo + rng.normal(0, 2, photo.shape)).clip(0, 255).astype(np.uint8)
    assert iou(segkit.segment(photo, Cutout()), truth) > 0.985


@pytest.mark.parametrize("hints", [{"box": (1495, 895, 1585, 965)}, {"keep": [(1540, 930)]}])
def test_a_small_subject_in_a_large_photograph_gets_all_its_detail(hints):
    photo = cv2.resize(CAT, (2400, 1600), interpolation=cv2.INTER_CUBIC)
    truth = cv2.ellipse(np.zeros((1600, 2400), "u1"), (1540, 930), (40, 30), 0, 0, 360, 1, -1) > 0
    photo[truth] = (200, 90, 20)
    assert iou(segkit.segment(photo, Cutout(**hints)), truth) > 0.98


def test_a_box_finds_a_subject_of_many_colours_on_a_photograph():
    truth, photo = mug(2), cv2.resize(COFFEE, (520, 400))
    photo[truth] = cv2.resize(CAT[..., ::-1], (520, 400))[truth]
    assert iou(segkit.segment(photo, Cutout((110, 40, 395, 350))), truth) > 0.93


@pytest.mark.parametrize("box", [CUP, None])
def test_every_click_is_obeyed_however_unreasonable(box):
    rng, cutter = np.random.default_rng(1), Cutter(COFFEE, box)
    clicks = rng.integers((600, 400), size=(12, 2))
    clicks[7] = clicks[6] + 1
    for count in (1, 4, 12):
        keep, drop = clicks[:count:2], clicks[1:count:2]
        seg, preview = cutter.cut(keep, drop), cutter.preview(keep, drop, size=(600, 400))
        for shown in (seg.labels, preview, seg.cutout()[..., 3] / 255):
            assert (shown[*keep.T[::-1]] == 1).all()
            assert (shown[*drop.T[::-1]] == 0).all()


def test_a_click_corrects_its_surroundings_and_no_more():
    left, right = np.zeros((2, 120, 200), bool)
    left[30:90, 30:100], right[30:90, 100:170] = True, True
    image = painted(right, (200, 120, 0), painted(left))
    cutter = Cutter(image, (26, 26, 174, 94))
    assert iou(cutter.cut(), left | right) > 0.99
    assert iou(cutter.cut([(60, 60)], [(140, 60)]), left) > 0.97


def test_a_click_beyond_the_box_widens_it():
    seg = segkit.segment(painted(mug()), Cutout((55, 20, 170, 175), keep=[(187, 120)]))
    assert iou(seg, mug()) > 0.99


def test_strokes_mean_the_same_as_lines_numbers_or_colours():
    numbers = np.zeros((400, 600), np.uint8)
    numbers[200, 250:331], numbers[40:91, 290] = 1, 2
    colors = np.array([(0, 0, 0), (0, 200, 0), (0, 0, 255)], np.uint8)[numbers]
    cutter = Cutter(COFFEE, CUP)
    labels = cutter.cut([[(250, 200), (330, 200)]], [[(290, 40), (290, 60), (290, 90)]]).labels
    assert labels[numbers == 1].all()
    assert not labels[numbers == 2].any()
    for scribbles in (numbers, colors):
        assert np.array_equal(cutter.cut(scribbles=scribbles).labels, labels)


def test_previews_threads_and_pickles_give_the_same_subject():
    method, cutter = Cutout(CUP, drop=[(420, 80)]), Cutter(COFFEE, CUP)
    with segkit.threads(1):
        seg = segkit.segment(COFFEE, pickle.loads(pickle.dumps(method)))
    with ThreadPoolExecutor(2) as pool:
        for other in pool.map(lambda drop: cutter.cut(drop=drop), [method.drop] * 2):
            assert np.array_equal(other.cutout(), seg.cutout())
    half = cutter.preview(drop=method.drop, size=(300, 200))
    assert iou(seg, half.repeat(2, axis=0).repeat(2, axis=1)) > 0.98


@pytest.mark.parametrize(
    ("dtype", "inside", "outside"),
    [
        ("u1", 90, 200),
        ("?", 1, 0),
        ("u2", 1400, 1000),
        (">i2", [-5, 300, 7], [-900, 0, 7]),
        ("f4", [0.5, 0.1], [0.5, 0.4]),
        ("f8", [3, 3, 3, 3, 3, 9e3], [3, 3, 3, 3, 3, 2e3]),
    ],
)
def test_any_depth_and_bands(dtype, inside, outside):
    image = np.array([outside, inside], dtype)[mug().astype(int)]
    seg = segkit.segment(image, Cutout())
    assert iou(seg, mug()) > 0.99
    cut = np.atleast_3d(seg.cutout())[..., : np.size(inside)]
    assert np.allclose(cut[mug()], inside)
    on_black, on_white = (seg.cutout(background=color) for color in ("black", "white"))
    assert np.array_equal((on_black == on_white).all(axis=2), seg.mask())


def test_pixels_without_data_are_never_the_subject():
    image = painted(mug()).astype(np.float32)
    image[:10], image[100:110, 90:100] = np.nan, np.nan
    valid = np.ones((200, 260), bool)
    valid[:, :70] = False
    truth = mug() & valid & np.isfinite(image[..., 0])
    seg = segkit.segment(image, Cutout(), mask=valid)
    assert np.array_equal(seg.labels, truth)
    assert np.array_equal(seg.cutout()[..., 3] > 0, truth)
    assert np.isfinite(seg.cutout(background="white")).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9, 3), (700, 2), (3, 40_000), (20, 20, 4)])
def test_odd_shapes_and_noise(shape):
    image = np.random.default_rng(0).integers(1, 256, shape, np.uint8)
    for box in (None, (0, 0, 1, 1), (-5, -5, 10**6, 10**6)):
        seg = segkit.segment(image, Cutout(box, keep=(0, 0)))
        assert seg.labels[0, 0] == 1
        assert seg.cutout().shape[:2] == shape[:2]


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({}, "no subject stands out"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": (0, 0, np.nan, 3)}, "four numbers"),
        ({"box": (20, 20, 10, 10)}, "not a size"),
        ({"box": (50, 0, 60, 9)}, "outside the image, which is 40x30"),
        ({"keep": [(40, 3)]}, "40,3 is outside"),
        ({"keep": 3}, "list of clicks"),
        ({"drop": [(1, 2, 3)]}, "list of clicks"),
        ({"keep": [(4, 5)], "drop": [(4, 5)]}, "4,5 is both"),
        ({"scribbles": np.eye(30, 40) * 3}, "green to keep"),
        ({"scribbles": np.eye(3)}, "image's size"),
    ],
)
def test_bad_hints_are_named(hints, message):
    with pytest.raises(SegkitError, match=message):
        segkit.segment(np.zeros((30, 40), np.uint8), Cutout(**hints))

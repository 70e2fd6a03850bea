"""Seeded mixtures of shapes, types, layouts, masks and options, held to what is always true."""

import os
import re
import warnings
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from skimage.measure import label as connected

import segkit
from segkit import KMeans, MeanShift, SegkitWarning, SpatialMeanShift
from segkit.cli import cli

SEEDS = range(int(os.environ.get("SEGKIT_TEST_SEEDS", "120")))
TYPES = ["u1", "u1", "u1", "u2", ">u2", "f4", "f8", "f2", "i1", "i2", "i4", "u8", "?"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def any_picture(rng):
    shape = (*rng.choice([1, 2, 3, 7, 33, 70], 2), *pick(rng, (), (1,), (3,), (3,), (4,), (9,)))
    rows, columns = np.indices(shape[:2])
    patches = rng.random((3, 3, *shape[2:]))[rows * 3 // shape[0], columns * 3 // shape[1]]
    values = pick(
        rng, patches, patches + rng.normal(0, 0.03, shape), rng.random(shape), 0 * patches
    )
    dtype = np.dtype(pick(rng, *TYPES))
    if dtype.kind == "f":
        values = values * pick(rng, 1, 255, -3, 1e-3, 5000) + pick(rng, 0, 0, 1000)
        values[rng.random(shape) < pick(rng, 0, 0.02)] = pick(rng, np.nan, np.inf)
    elif dtype.kind == "b":
        values = values > 0.5
    else:
        top = min(np.iinfo(dtype).max, pick(rng, 3, 255, 4095, 2**40))
        values = (values.clip(0, 1) - pick(rng, 0, 0.5) * (dtype.kind == "i")) * top
    picture = values.astype(dtype)
    strided = picture.repeat(2, axis=1)[:, ::2]
    picture = pick(rng, picture, np.asfortranarray(picture), picture[::-1, ::-1], strided)
    picture.flags.writeable = False
    return picture


def any_method(rng, is_plain):
    features = {
        "space": None if is_plain else pick(rng, None, "rgb", "luv", "hsv", "gray", "bands"),
        "spatial_weight": pick(rng, 0, 0, 0.5),
        "whiten": pick(rng, False, False, True),
    }
    kmeans = KMeans(pick(rng, 1, 2, 5, 40, "auto"), pick(rng, "k-means++", "random"))
    meanshift = MeanShift(pick(rng, None, None, 1e-3, 5, 1e6), pick(rng, "gaussian", "flat"))
    objects = SpatialMeanShift(pick(rng, None, 0.1, 3, 500), pick(rng, None, 0.01, 10, 1e4))
    level = {"n_regions": pick(rng, None, 1, 4, 10**6)}
    return pick(rng, (kmeans, features), (meanshift, features), (objects, level))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_array_is_labelled_and_measured_rightly(seed, tmp_path):
    rng = np.random.default_rng(seed)
    picture = any_picture(rng)
    samples = np.atleast_3d(picture).astype(float)
    mask = rng.random(picture.shape[:2]) < pick(rng, 0.5, 0.95, 1, 1)
    valid = mask.copy()
    if samples.shape[2] == 4:
        samples, valid = samples[..., :3], valid & (samples[..., 3] > 0)
    valid &= np.isfinite(samples).all(axis=2)
    method, options = any_method(rng, is_plain=samples.shape[2] == 9)
    min_size = pick(rng, 1, 1, 6)
    if not valid.any():
        with pytest.raises(segkit.SegkitError, match="no pixel is left"):
            segkit.segment(picture, method, mask=mask, **options)
        return
    with warnings.catch_warnings(action="ignore", category=SegkitWarning):
        seg = segkit.segment(picture, method, mask=mask, min_size=min_size, **options)
        with segkit.threads(1):
            packed = picture.astype(picture.dtype.newbyteorder("="), order="C")
            again = segkit.segment(packed, method, mask=mask, min_size=min_size, **options)
    np.testing.assert_array_equal(seg.labels, again.labels)
    np.testing.assert_array_equal(seg.labels > 0, valid)
    np.testing.assert_array_equal(seg.areas, np.bincount(seg.labels.ravel()))
    assert seg.areas[-1] > 0
    assert (np.diff(seg.areas[1:]) <= 0).all()
    for label in {1, seg.n_labels}:
        mean = samples[seg.labels == label].mean(axis=0)
        np.testing.assert_allclose(np.ravel(seg.colors[label]), mean, rtol=1e-9, atol=1e-9)
    pieces, islands = connected(seg.labels, connectivity=1), connected(valid, connectivity=1)
    piece_sizes, island_sizes = (np.bincount(x.ravel())[x][valid] for x in (pieces, islands))
    assert (piece_sizes >= np.minimum(min_size, island_sizes)).all()
    assert seg.regions().n_labels == pieces.max()
    assert seg.tree is None or seg.n_labels == pieces.max()
    assert seg.render().shape == picture.shape
    assert len(seg.table()) == seg.n_labels
    for name in ("mean.png", "mean.tif"):
        seg.save(tmp_path / name)
        seg.save_overlay(tmp_path / name)
    seg.save_labels(tmp_path / "labels.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "labels.tif"), seg.labels)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_model_of_any_array_survives_saving(seed, tmp_path):
    rng = np.random.default_rng(seed)
    picture = any_picture(rng)
    method, options = any_method(rng, is_plain=picture.shape[2:] == (9,))
    if isinstance(method, SpatialMeanShift):
        method, options = KMeans(3), {}
    try:
        with warnings.catch_warnings(action="ignore", category=SegkitWarning):
            model = segkit.fit(picture, method, **options)
    except segkit.SegkitError as error:
        if not re.search("no pixels|at most 1000 clusters", str(error)):
            raise
        return
    model.save(tmp_path / "model.json")
    seg = segkit.Model.load(tmp_path / "model.json").apply(picture)
    np.testing.assert_array_equal(seg.labels, model.apply(picture).labels)
    assert seg.areas[-1] <= 0.01 * seg.areas[1:].sum()


FILES = ["a.png", "a.png", "deep.tif", "folder", "broken.png", "missing.png", "points.csv"]
NUMBERS = ["1", "2", "3", "7", "0", "-1", "0.5", "1e400", "nan", "99999999999999999999", "x", ""]
PAIRS = ["1,2", "2,1", "3,3", "1,2,3", "99,99", "-1,0", "0,255", "1", ","]
NAMES = ["out", "out.png", "out.tif", "out.json", "out.csv", "a.png", "a.png/x.png", "out.mp4", ""]


def any_words(rng, command):
    parameters = cli.get_command(None, command).params
    words = [command, *(["model.json"] if command in ("apply", "name") else [])]
    arguments = ["dark=1", "dark=9", "=", "a=1,1"] if command == "name" else FILES
    words += [pick(rng, *arguments) for _ in range(pick(rng, 1, 1, 1, 2))]
    options = [p for p in parameters if p.opts[0].startswith("-") and p.name != "scheduler"]
    for option in (pick(rng, *options) for _ in range(rng.integers(1, 4))):
        values = getattr(option.type, "choices", PAIRS if "," in option.type.name else NUMBERS)
        if option.type.name == "path":
            values = FILES if option.name in ("mask", "scribbles") else NAMES
        words += [option.opts[0], *([] if option.is_flag else [pick(rng, *values)])]
    return words


@pytest.mark.parametrize("seed", SEEDS)
def test_any_command_line_works_or_says_why_not(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(seed)
    picture = rng.integers(0, 256, (3, 4, 3), np.uint8).repeat(8, axis=0).repeat(8, axis=1)
    Path("folder").mkdir()
    for name in ("a.png", "folder/a.png", "folder/b.jpg"):
        cv2.imwrite(name, picture)
    cv2.imwrite("deep.tif", picture[..., 0] * np.uint16(16))
    Path("broken.png").write_bytes(Path("a.png").read_bytes()[:100])
    np.savetxt("points.csv", rng.random((30, 2)), delimiter=",")
    segkit.fit(picture, KMeans(3)).save("model.json")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for command in (
        "segment",
        "kmeans",
        "meanshift",
        "fit",
        "name",
        "apply",
        "elbow",
        "crosscheck",
    ):
        words = any_words(rng, command)
        outcome = CliRunner().invoke(cli, words, catch_exceptions=False)
        assert outcome.exit_code in (0, 1, 2), words
        assert ("error: " in outcome.stderr) == (outcome.exit_code != 0), words
        assert not re.search(r"[A-Za-z]Error\(|Traceback", outcome.stderr), words
        changed = {path.name for path, data in before.items() if path.read_bytes() != data}
        may_replace = {"model.json", *(["a.png"] if "-f" in words else [])}
        assert changed <= may_replace - set(words[1:2] if command != "name" else []), words
        before = {path: path.read_bytes() for path in before}
    assert not list(Path().rglob(".segkit*"))

"""Dask arrays, tiled files and clusters."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import cv2
import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from click.testing import CliRunner
from distributed import Client, LocalCluster
from slides import slide

import segkit
from segkit import KMeans, SegkitError
from segkit.cli import cli

COFFEE = cv2.imread(str(Path(__file__).parents[2] / "images" / "coffee.jpg"))
# Wider than one tile of work, in neither direction a multiple of anything.
WIDE = cv2.resize(COFFEE, (4300, 333))
POSITION = {"spatial_weight": 0.6, "whiten": True}


def run(*arguments):
    result = CliRunner().invoke(cli, [str(argument) for argument in arguments])
    assert result.exit_code == 0, result.output
    return result


def saved_text(model, path):
    model.save(path)
    return path.read_text()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", [{}, POSITION])
@pytest.mark.parametrize(
    "picture",
    [WIDE, WIDE[..., 0].astype(np.uint16) * 9, np.dstack([WIDE, WIDE[::-1]]) / np.float32(7)],
    ids=["colour", "grey", "bands"],
)
def test_dask_arrays_give_the_in_memory_result(tmp_path, picture, options):
    mask = WIDE[..., 2] > 60
    mask[:, :1100] = False
    lazy = da.from_array(picture, (131, 1013, 2)[: picture.ndim])
    model = segkit.fit(picture, KMeans(5), mask=mask, **options)
    lazy_model = segkit.fit(lazy, KMeans(5), mask=da.from_array(mask, 200), **options)
    assert saved_text(lazy_model, tmp_path / "a.json") == saved_text(model, tmp_path / "b.json")

    seg, lazy_seg = model.apply(picture, mask=mask), model.apply(lazy, mask=mask)
    assert isinstance(lazy_seg.labels, da.Array)
    np.testing.assert_array_equal(lazy_seg.labels.compute(), seg.labels)
    for row, expected in zip(lazy_seg.table(), seg.table(), strict=True):
        for name, value in expected.items():
            # Floats are summed in another order.
            assert row[name] == (
                pytest.approx(value, rel=1e-12) if "mean" in name and value else value
            )


def test_apply_computes_nothing():
    def explode(block):
        raise AssertionError

    lazy = da.zeros((50_000, 50_000, 3), dtype=np.uint8, chunks=5000).map_blocks(
        explode, meta=COFFEE[:0]
    )
    model = segkit.fit(COFFEE, KMeans(3))
    assert model.apply(lazy).labels.shape == (50_000, 50_000)
    with pytest.raises(SegkitError, match="the model is for"):
        model.apply(lazy[..., 0])


def write_tiled(kind):
    rgb = WIDE[..., ::-1]
    if kind == "zarr":
        zarr.create_array("in.zarr", data=WIDE, chunks=(100, 700, 3))
        return "in.zarr"
    if kind == "ome":
        scales = [{"axes": [{"name": n} for n in "tcyx"], "datasets": [{"path": "0"}]}]
        group = zarr.create_group("in.zarr", attributes={"ome": {"multiscales": scales}})
        stack = np.moveaxis(rgb, 2, 0)[None]
        group.create_array("0", shape=stack.shape, dtype="u1", chunks=(1, 1, 256, 256))[:] = stack
        return "in.zarr"
    options = {
        "deflate": {"data": rgb, "compression": "zlib"},
        "jpeg": {"data": rgb, "compression": "jpeg"},
        "planar": {"data": np.moveaxis(rgb, 2, 0), "planarconfig": "separate"},
        "alpha": {
            "data": np.dstack([rgb, (rgb[..., 0] > 99) * np.uint8(255)]),
            "extrasamples": [2],
        },
    }
    tifffile.imwrite("in.tif", **options[kind], photometric="rgb", tile=(240, 240))
    return "in.tif"


@pytest.mark.parametrize("kind", ["deflate", "jpeg", "planar", "alpha", "zarr", "ome"])
def test_tiled_files_give_the_in_memory_result(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("segkit.batch.job._WORTH_TILING", 0)
    monkeypatch.setattr("segkit.read.options.TILE_SIDE", 500)
    path = write_tiled(kind)
    whole = segkit.read_image(path)
    assert kind == "jpeg" or np.array_equal(whole.pixels, WIDE)
    run("fit", path, "-k", 4, "--spatial-weight", 0.6, "-o", "m.json")
    model = segkit.fit(whole, KMeans(4), spatial_weight=0.6)
    assert Path("m.json").read_text() == saved_text(model, tmp_path / "whole.json")

    run("apply", "m.json", path, "--labels", "labels.tif", "--table", "t.json")
    with tifffile.TiffFile("labels.tif") as tiff:
        assert tiff.pages.first.is_tiled
        np.testing.assert_array_equal(tiff.asarray(), model.apply(whole).labels)
    assert json.loads(Path("t.json").read_text()) == model.apply(whole).table()


def test_a_truncated_tiled_file_leaves_no_output(monkeypatch):
    monkeypatch.setattr("segkit.batch.job._WORTH_TILING", 0)
    segkit.fit(COFFEE, KMeans(3)).save("m.json")
    path = Path(write_tiled("deflate"))
    path.write_bytes(path.read_bytes()[:-50_000])
    result = CliRunner().invoke(cli, "apply m.json in.tif --labels l.tif --table t.csv")
    assert (result.exit_code, "truncated" in result.stderr) == (1, True)
    assert {path.name for path in Path().iterdir()} == {"m.json", "in.tif"}


@pytest.fixture(scope="module")
def cluster():
    """Its workers start in another folder than the commands run in."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local


def write_slides(count):
    Path("slides").mkdir()
    for seed in range(count):
        cv2.imwrite(f"slides/{seed:02}.png", slide(seed)[0])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name[0] != "."}


@pytest.mark.xdist_group("cluster")
@pytest.mark.parametrize("command", ["segment", "kmeans -k 3", "meanshift", "apply m.json"])
def test_a_cluster_gives_the_local_result_for_a_folder(cluster, command):
    write_slides(3)
    run("fit", "slides", "-k", 3, "-o", "m.json")
    for name, more in (("local", []), ("spread", ["--scheduler", cluster.scheduler_address])):
        run(*command.split(), "slides", "--labels", name, "--table", f"{name}/t.csv", *more)
    assert contents("spread") == contents("local")


@pytest.mark.xdist_group("cluster")
def test_a_cluster_gives_the_local_result_for_a_large_picture(cluster):
    path, scheduler = write_tiled("deflate"), ["--scheduler", cluster.scheduler_address]
    run("fit", path, "-k", 4, "--spatial-weight", 1, "-o", "m.json", *scheduler)
    run("apply", "m.json", path, "--labels", "labels.tif", *scheduler)
    model = segkit.fit(WIDE, KMeans(4), spatial_weight=1)
    np.testing.assert_array_equal(tifffile.imread("labels.tif"), model.apply(WIDE).labels)
    with Client(cluster):
        lazy = da.from_array(WIDE, (200, 1500, 3))
        labels = segkit.fit(lazy, KMeans(4), spatial_weight=1).apply(lazy).labels.compute()
    np.testing.assert_array_equal(labels, model.apply(WIDE).labels)


@pytest.mark.xdist_group("cluster")
def test_killing_a_worker_midway_loses_nothing(cluster):
    write_slides(60)
    run("kmeans", "slides", "-k", 3, "--labels", "local", "--table", "local/t.csv")
    command = "-m segkit kmeans slides -k 3 --labels spread --table spread/t.csv -q --scheduler"
    with Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))
    with subprocess.Popen([sys.executable, *command.split(), cluster.scheduler_address]) as process:
        while process.poll() is None and len(list(Path().glob("spread/[0-9]*.png"))) < 5:
            time.sleep(0.002)
        os.kill(victim, 9)
        assert len(list(Path().glob("spread/[0-9]*.png"))) < 60
        assert process.wait(120) == 0
    assert contents("spread") == contents("local")


def test_no_scheduler_at_the_address(monkeypatch):
    import socket

    monkeypatch.setattr("segkit.batch.cluster._PATIENCE_SECONDS", 0.3)
    write_slides(1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = CliRunner().invoke(cli, ["kmeans", "slides", "--scheduler", address])
    assert (result.exit_code, "no Dask scheduler answers" in result.stderr) == (1, True)

import os
from pathlib import Path

import numpy as np
import pytest
import zarr
from runs import run, snapshot, stripes

import segkit


@pytest.fixture(autouse=True)
def _a_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stripes("in/a.png", 5, 3)


@pytest.mark.parametrize(
    "line",
    [
        "kmeans a.zarr -k 2 --table a.zarr/zarr.json",
        "kmeans a.zarr -k 2 --labels link/new.png",
        "kmeans group.zarr/0 -k 2 --table group.zarr/zarr.json",
        "kmeans in/a.png -k 2 --table sidecar.csv",
        "kmeans in -r -k 2 -o in/deep",
        "kmeans in -k 2 --mask masks --labels masks",
        "measure in masks --labels masks",
        "apply m.json in --table ./in/../m.json",
        "fit in -k 2 --sheet in/a.png",
        "fit in/a.png --scribbles masks/a.png --sheet masks/a.png",
        "fit a.zarr -k 2 -o a.zarr/zarr.json",
    ],
)
def test_no_command_overwrites_an_input(line):
    zarr.create_array("a.zarr", data=np.eye(4, dtype=np.uint8))
    zarr.create_group("group.zarr").create_array("0", data=np.eye(4, dtype=np.uint8))
    Path("link").symlink_to("a.zarr")
    Path("in/a.prj").write_text("")
    Path("sidecar.csv").symlink_to("in/a.prj")
    stripes("masks/a.png", 1, 7)
    stripes("in/deep/a.png", 1, 7)
    run("fit in/a.png -k 2 -o m.json")
    before = snapshot()
    assert "an input" in run(f"{line} --force", status=1).stderr
    assert snapshot() == before


@pytest.mark.parametrize("read", [str, segkit.read_image])
def test_a_result_knows_its_input_from_any_working_folder(read, monkeypatch):
    seg = segkit.segment(read("in/a.png"), segkit.KMeans(2)).regions()
    os.link("in/a.png", "in/same.png")
    monkeypatch.chdir("in")
    for name in ("a.png", "same.png"):
        with pytest.raises(segkit.SegkitError, match="is the input"):
            seg.save_labels(name)
    stripes("in/a.png", 1, 1)
    seg.save_labels("in/a.png")  # From here, this is another file.


def test_models_and_images_do_not_replace_each_other():
    model = segkit.fit("in/a.png", segkit.KMeans(2))
    model.save("m.json")
    model.save("m.json")
    before = snapshot()
    with pytest.raises(segkit.SegkitError, match="is a model"):
        model.apply("in/a.png").save_table("m.json")
    with pytest.raises(segkit.SegkitError, match="holds images"):
        model.save("in/a.png")
    assert snapshot() == before

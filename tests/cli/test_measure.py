import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner

from segkit.cli import cli

LABELS = np.zeros((20, 30), np.uint16)
LABELS[2:6, 2:7], LABELS[10:, 20:] = 40, 300


@pytest.fixture(autouse=True)
def _in_a_folder_with_two_channels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    channels = np.dstack([LABELS * 2, LABELS * 3])
    for folder in ("images", "maps"):
        Path(folder).mkdir()
    for name, labels in (("a", LABELS), ("b", LABELS * 0)):
        tifffile.imwrite(f"images/{name}.tif", channels, planarconfig="contig")
        cv2.imwrite(f"maps/{name}.png", labels)


def run(line, status=0):
    outcome = CliRunner().invoke(cli, f"measure {line}", catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def column(name):
    return [row[name] for row in csv.DictReader(Path("t.csv").read_text().splitlines())]


def test_one_channel_is_measured_under_the_labels_of_another():
    outcome = run("images/a.tif maps/a.png --bands 2 --table t.csv --overlay o.png --numbers")
    assert "2 objects, median area 60 px" in outcome.stdout
    assert (column("label"), column("mean_gray")) == (["40", "300"], ["120.0", "900.0"])
    assert column("touches_edge") == ["False", "True"]


def test_folders_pair_up_by_stem():
    outcome = run("images maps --table t.csv --plot plots")
    assert [line.split(", ")[1] for line in outcome.stdout.splitlines()] == [
        "2 objects",
        "0 objects",
    ]
    assert column("area") == ["20", "100"]


def test_a_mask_is_measured_in_pieces():
    cv2.imwrite("mask.png", (LABELS > 0) * np.uint8(255))
    run("images/a.tif mask.png --pieces --table t.csv")
    assert column("area") == ["100", "20"]


def test_a_wrong_label_map_is_named_and_never_overwritten():
    cv2.imwrite("small.png", LABELS[:5])
    assert (
        "small.png: labels must have the image's shape" in run("images/a.tif small.png", 1).stderr
    )
    assert "never overwritten" in run("images/a.tif maps/a.png --labels maps/a.png -f", 1).stderr

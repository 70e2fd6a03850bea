import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from discs import discs, f1, shown

from segkit.batch import job
from segkit.cli import cli

TRUTH = discs((160, 200), [14] * 6 + [24] * 5)


@pytest.fixture(autouse=True)
def plates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plates").mkdir()
    cv2.imwrite("plates/full.png", shown(TRUTH))
    cv2.imwrite("plates/none.png", shown(0 * TRUTH))


def run(*words):
    return CliRunner().invoke(cli, ["count", *words], catch_exceptions=False)


def test_the_summary_has_the_count_and_the_size():
    text = run("plates/full.png").stdout
    assert "11 objects, median area" in text
    assert "diameter 1" in text
    assert "diameter 20" in run("plates/full.png", "--diameter", "20").stdout


def test_a_folder_has_a_count_for_every_file():
    records = json.loads(run("plates", "--json", "--table", "t.csv").stdout)
    assert [record["n_labels"] for record in records] == [11, 0]
    assert len([*csv.DictReader(Path("t.csv").read_text().splitlines())]) == 11
    assert "none.png: 200x160, 0 objects" in run("plates", "--counts", "c.csv").stdout
    assert len(Path("c.csv").read_text().splitlines()) == 3


def test_every_output_can_be_written_without_objects():
    names = {"--overlay": "o.png", "--labels": "l.tif", "--plot": "p.png", "--table": "t.csv"}
    names |= {"--geojson": "g.geojson", "--coco": "c.json", "-o": "m.png", "--distinct": "d.png"}
    assert run("plates/none.png", "--numbers", *np.ravel([*names.items()])).exit_code == 0
    assert all(Path(name).stat().st_size for name in names.values())


def test_filters():
    assert "5 objects" in run("plates/full.png", "--min-size", "300").stdout
    assert "6 objects" in run("plates/full.png", "--max-size", "300", "--drop-edge").stdout
    assert run("plates/full.png", "--min-size", "9", "--max-size", "8").exit_code == 2


def test_one_band_can_be_chosen():
    other = discs(TRUTH.shape, [18] * 4, seed=1)
    cv2.imwrite("two.png", np.dstack([shown(TRUTH), shown(0 * TRUTH), shown(other)]))
    assert "4 objects" in run("two.png", "--bands", "1").stdout
    assert "11 objects" in run("two.png", "--bands", "3").stdout


def test_a_large_tiled_file_is_counted_in_tiles(monkeypatch):
    monkeypatch.setattr(job, "_WORTH_TILING", 0)
    monkeypatch.delattr("segkit.pipeline.Segmenter.image")
    tifffile.imwrite("slide.tif", shown(TRUTH), tile=(64, 64))
    assert "11 objects" in run("slide.tif", "--labels", "l.tif", "--table", "t.csv").stdout
    assert f1(tifffile.imread("l.tif"), TRUTH) == 1

import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from runs import areas, rows, run, snapshot, stored_areas, stripes

from segkit.batch.job import Task
from segkit.support.signature import LEDGER

FIRST = "kmeans in -k 2 --labels L --table t.csv --coco c.json --counts n.csv"
AGAIN = f"{FIRST} --skip-existing"


@pytest.fixture(autouse=True)
def _two_pictures(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    stripes("in/a.png", 5, 3)
    stripes("in/b.png", 7, 1)


def assert_in_step(**expected):
    assert areas("t.csv") == {f"in/{name}.png": sizes for name, sizes in expected.items()}
    assert {name: stored_areas(f"L/{name}.png") for name in expected} == expected
    coco = json.loads(Path("c.json").read_text())
    assert [image["file_name"] for image in coco["images"]] == [f"{name}.png" for name in expected]
    assert [one["area"] for one in coco["annotations"]] == [a for x in expected.values() for a in x]
    assert [int(row["total_area"]) for row in rows("n.csv")] == list(map(sum, expected.values()))


def test_one_hidden_file_lies_beside_the_outputs_and_one_picture_needs_none():
    run("kmeans in/a.png -k 2 --labels one.png")
    assert not Path(LEDGER).exists()
    run(FIRST)
    assert [str(path) for path in Path().rglob(".*")] == [LEDGER]


@pytest.mark.parametrize("output", ["--labels L", "--table t.csv", "--coco c.json"])
@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ("kmeans in -k 3", "-k 2, but this run has -k 3"),
        ("kmeans in -k 2 --pixel-size 2", "no --pixel-size"),
        ("kmeans in -k 2 --pieces", "this run has --pieces"),
        ("kmeans in -k 2 --mask in/b.png", "--mask b.png"),
        ("meanshift in", "segkit kmeans, not meanshift"),
    ],
)
def test_other_options_are_refused(output, changed, words):
    run(FIRST)
    stripes("in/c.png", 4, 4)
    before = snapshot()
    assert words in run(f"{changed} {output} --skip-existing", status=1).stderr
    assert snapshot() == before


def test_other_inputs_models_and_versions_are_refused(monkeypatch):
    run(FIRST)
    stripes("day2/a.png", 6, 2)
    assert "not from day2/a.png" in run("kmeans day2 -k 2 --labels L --skip-existing", 1).stderr
    run("fit in -k 2 -o m.json")
    run("apply m.json in --labels M")
    run("name m.json dark=1")
    assert "another model" in run("apply m.json in --labels M --skip-existing", 1).stderr
    monkeypatch.setattr("segkit.cli.recipe.__version__", "99")
    assert "not 99" in run(AGAIN, status=1).stderr


def test_options_without_a_bearing_may_differ():
    run(FIRST)
    assert "2 skipped" in run(f"{AGAIN} -j 1 --seed 0 --max-pixels 99").stderr
    written_at = Path("L/a.png").stat().st_mtime_ns
    run("kmeans in -k 2 --labels L --save-mask M --label 1 --skip-existing")
    assert (Path("M/a.png").exists(), Path("L/a.png").stat().st_mtime_ns) == (True, written_at)


def test_a_changed_input_is_redone_in_its_place_even_with_its_old_size_and_date():
    stripes("in/a.bmp", 5, 3)
    Path("in/a.bmp").replace("in/a.png")
    run(FIRST)
    old = Path("in/a.png").stat()
    stripes("new.bmp", 6, 2)
    Path("in/a.png").write_bytes(Path("new.bmp").read_bytes())
    os.utime("in/a.png", ns=(old.st_atime_ns, old.st_mtime_ns))
    run("kmeans in -k 2 --labels L --skip-existing")
    assert "1 done, 1 skipped" in run(AGAIN).stderr
    assert_in_step(a=[6, 2], b=[7, 1])


def test_a_changed_mask_or_sidecar_redoes_its_image():
    stripes("masks/a.png", 0, 8)
    stripes("masks/b.png", 0, 8)
    run(f"{FIRST} --mask masks")
    stripes("masks/a.png", 1, 7)
    assert "1 done, 1 skipped" in run(f"{AGAIN} --mask masks").stderr
    assert_in_step(a=[4, 3], b=[7, 1])
    Path("in/b.prj").write_text("")
    assert "1 done, 1 skipped" in run(f"{AGAIN} --mask masks").stderr


def test_a_moved_project_and_another_working_folder_resume(tmp_path, monkeypatch):
    run(FIRST)
    monkeypatch.chdir(tmp_path)
    Path("project").rename("moved")
    line = "kmeans moved/in -k 2 --labels moved/L --table moved/t.csv --skip-existing"
    assert "2 skipped" in run(line).stderr
    monkeypatch.chdir("moved")
    Path("in").rename("renamed")
    assert "2 skipped" in run(AGAIN.replace(" in ", " renamed ")).stderr


@pytest.mark.parametrize("ledger", [None, b"damaged" * 999])
def test_without_a_record_files_must_come_out_the_same(ledger):
    run(FIRST)
    stripes("in/b.png", 6, 2)
    Path(LEDGER).write_bytes(ledger) if ledger else Path(LEDGER).unlink()
    assert "no record" in run("kmeans in/a.png -k 2 --table t.csv --skip-existing", 1).stderr
    assert "L/b.png exists, but is not what this run makes" in run(AGAIN, status=1).stderr
    assert stored_areas("L/b.png") == [7, 1]
    Path("L/b.png").write_bytes(b"")
    assert "1 done, 1 skipped" in run(AGAIN).stderr
    assert_in_step(a=[5, 3], b=[6, 2])


def test_a_file_that_another_run_replaced_is_noticed():
    run(FIRST)
    run("kmeans in/a.png -k 1 --labels L/a.png --force")
    assert "not what this run makes" in run(AGAIN, status=1).stderr


def test_an_interrupted_forced_run_resumes(monkeypatch):
    run(FIRST.replace("-k 2", "-k 1"))
    work = Task.run
    with monkeypatch.context() as patch:

        def interrupted(task, job):
            if job.source.name == "b.png":
                raise KeyboardInterrupt
            return work(task, job)

        patch.setattr(Task, "run", interrupted)
        run(f"{FIRST} --force -j 1", status=130)
    assert "-k 2, but" in run(AGAIN.replace("-k 2", "-k 1"), status=1).stderr
    run(AGAIN)
    assert_in_step(a=[5, 3], b=[7, 1])


def test_an_edited_table_keeps_its_notes_and_regains_its_rows():
    run(FIRST)
    header, *lines = Path("t.csv").read_text().splitlines()
    edited = "\n".join([f"{header},note", *(f"{line},seen" for line in lines[:0:-1]), ",,,"])
    Path("t.csv").write_text(edited)
    outcome = run(AGAIN)
    assert "1 done, 1 skipped" in outcome.stderr
    assert [(row["area"], row["note"]) for row in rows("t.csv")] == [
        ("1", "seen"),
        ("7", "seen"),
        ("5", ""),
        ("3", ""),
    ]
    assert Path("t-before.csv").read_text() == edited


def test_a_copied_table_can_be_added_to():
    run(FIRST)
    shutil.copy("t.csv", "copy.csv")
    stripes("c.png", 2, 1)
    run("kmeans c.png -k 2 --table copy.csv --skip-existing")
    assert list(areas("copy.csv")) == ["in/a.png", "in/b.png", "c.png"]


def test_inputs_of_one_name_stay_apart(monkeypatch):
    stripes("more/a.png", 9, 2)
    for folder in ("in", "more"):
        monkeypatch.chdir(folder)
        run("kmeans a.png -k 2 --table ../t.csv --coco ../c.json --skip-existing")
        monkeypatch.chdir("..")
    assert areas("t.csv") == {"a.png": [5, 3], str(Path("more/a.png").resolve()): [9, 2]}
    images = json.loads(Path("c.json").read_text())["images"]
    assert [image["file_name"] for image in images] == ["in/a.png", "more/a.png"]


def test_coco_names_start_at_the_inputs_folder():
    stripes("in/deep/c.png", 2, 1)
    run(f"kmeans {Path('in').resolve()} -r -k 2 --coco c.json")
    images = json.loads(Path("c.json").read_text())["images"]
    assert [image["file_name"] for image in images] == ["a.png", "b.png", "deep/c.png"]


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_an_image_without_objects_is_counted_and_resumes(suffix):
    Path("maps").mkdir()
    cv2.imwrite("maps/a.png", np.zeros((1, 8), np.uint8))
    cv2.imwrite("maps/b.png", np.array([[0, 1, 1, 0, 2, 2, 2, 2]], np.uint8))
    outputs = f"--pixel-size 2 --table t.{suffix} --counts n.{suffix} --skip-existing"
    run(f"measure in/a.png maps {outputs}")
    empty = Path(f"t.{suffix}").read_text()
    assert "1 done, 1 skipped" in run(f"measure in maps {outputs}").stderr
    assert "2 skipped" in run(f"measure in maps {outputs}").stderr
    if suffix == "csv":
        assert empty.splitlines() == Path("t.csv").read_text().splitlines()[:1]
        assert Path("n.csv").read_text().splitlines() == [
            "file,count,median_area,total_area,physical_median_area,physical_total_area",
            "in/a.png,0,,0,,0.0",
            "in/b.png,2,3.0,6,12.0,24.0",
        ]
    else:
        assert [row["median_area"] for row in json.loads(Path("n.json").read_text())] == [None, 3]


def test_counts_give_the_settings():
    run("meanshift in/a.png --bandwidth 3 --counts n.csv")
    assert [(row["count"], row["bandwidth"]) for row in rows("n.csv")] == [("2", "3.0")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"file;label;area\n", "with commas between"),
        (b'file,label,area\nin/a.png,1,"1,437"\n', "the area '1,437' of 'in/a.png'"),
        (b"file,label,area\ncaf\xe9.png,1,5\n", "not in UTF-8"),
        (b"file,label,area\nTotal,0,16\n", "its part for Total"),
    ],
)
def test_a_table_that_a_spreadsheet_reshaped_is_refused_with_the_cause(text, words):
    run(FIRST)
    Path("t.csv").write_bytes(text)
    assert words in run(AGAIN, status=1).stderr
    assert Path("t.csv").read_bytes() == text

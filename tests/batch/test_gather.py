import json
import subprocess
from pathlib import Path

import pytest
from runs import SEGKIT, areas, run, stripes

from segkit.batch.job import Task
from segkit.errors import SegkitError


@pytest.fixture(autouse=True)
def _two_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stripes("A/0.png", 5, 3)
    stripes("B/0.png", 7, 1)


def meanwhile(monkeypatch, happening):
    """Let something happen after the next run has started, and before it writes its table."""
    work = Task.run

    def run_after(task, job):
        monkeypatch.setattr(Task, "run", work)
        happening()
        return work(task, job)

    monkeypatch.setattr(Task, "run", run_after)


@pytest.mark.parametrize("choice", ["", "--force", "--skip-existing"])
def test_overlapping_runs_lose_nothing(choice, monkeypatch):
    line = f"-k 2 --table t.csv --coco c.json {choice}"
    meanwhile(monkeypatch, lambda: run(f"kmeans A {line}"))
    run(f"kmeans B {line}")
    assert areas("t.csv") == {"A/0.png": [5, 3], "B/0.png": [7, 1]}
    run("kmeans A B -k 2 --coco whole.json")
    assert json.loads(Path("c.json").read_text()) == json.loads(Path("whole.json").read_text())


def test_processes_that_end_together_lose_nothing():
    for index in range(4):
        stripes(f"{index}.png", 9, 1 + index)
    line = ["-k", "2", "--table", "t.csv", "--skip-existing", "-q"]
    processes = [subprocess.Popen([*SEGKIT, "kmeans", f"{n}.png", *line]) for n in range(4)]
    assert [process.wait(300) for process in processes] == [0] * 4
    assert areas("t.csv") == {f"{n}.png": [9, 1 + n] for n in range(4)}


def test_overlapping_runs_with_other_options_are_kept_apart(monkeypatch):
    meanwhile(monkeypatch, lambda: run("kmeans A -k 1 --table t.csv"))
    assert "are in t-rescued.csv" in run("kmeans B -k 2 --table t.csv", status=1).stderr
    assert (areas("t.csv"), areas("t-rescued.csv")) == ({"A/0.png": [8]}, {"B/0.png": [7, 1]})


def test_overlapping_runs_keep_each_others_label_maps(monkeypatch):
    meanwhile(monkeypatch, lambda: run("kmeans A -k 2 --labels L"))
    assert "L/0.png exists" in run("kmeans B -k 2 --labels L", status=1).stderr


def test_a_table_that_is_held_open_costs_no_result(monkeypatch):
    run("kmeans A -k 2 --table t.csv")
    replace = Path.replace

    def as_on_windows(draft, target):
        if target.name == "t.csv":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    line = "kmeans B -k 2 --table t.csv --skip-existing"
    errors = run(f"{line} --coco c.json -q", status=1).stderr
    assert errors.endswith("access is denied; the results are in t-rescued.csv instead\n")
    assert (list(areas("t.csv")), Path("c.json").exists()) == (["A/0.png"], True)
    Path("t-rescued.csv").rename("t.csv")
    assert "1 skipped" in run(line).stderr
    assert areas("t.csv") == {"A/0.png": [5, 3], "B/0.png": [7, 1]}


def test_a_table_whose_place_is_taken_costs_no_result(monkeypatch):
    meanwhile(monkeypatch, lambda: Path("out").write_text("no folder"))
    assert "are in t-rescued.csv" in run("kmeans A -k 2 --table out/t.csv", status=1).stderr
    assert areas("t-rescued.csv") == {"A/0.png": [5, 3]}


def test_losing_the_workers_costs_no_finished_result(monkeypatch):
    work = Task.run

    def lost(task, job):
        if job.source.parent.name == "B":
            raise SegkitError("a worker died")
        return work(task, job)

    monkeypatch.setattr(Task, "run", lost)
    run("kmeans A B -k 2 --table t.csv", status=1)
    assert areas("t.csv") == {"A/0.png": [5, 3]}

import threading

import pytest
from distributed import LocalCluster
from runs import run, stripes


@pytest.fixture
def empty_cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("segkit.batch.cluster._LOOK_EVERY_SECONDS", 0.2)
    stripes("in/a.png", 5, 3)
    stripes("in/b.png", 7, 1)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with LocalCluster(n_workers=0, **settings) as cluster:
        yield cluster


@pytest.mark.parametrize("command", ["kmeans", "fit"])
def test_no_workers_take_one_line(empty_cluster, command, monkeypatch):
    monkeypatch.setattr("segkit.batch.cluster._PATIENCE_SECONDS", 1.5)
    outcome = run(f"{command} in --scheduler {empty_cluster.scheduler_address}", status=1)
    (line,) = outcome.output.splitlines()
    assert "has no workers" in line


def test_a_lost_scheduler_takes_one_line(empty_cluster, monkeypatch):
    monkeypatch.setattr("segkit.batch.cluster._PATIENCE_SECONDS", 3)
    closing = threading.Thread(target=empty_cluster.close)
    monkeypatch.setattr("segkit.cli.report.note_passed_over", lambda *_: closing.start())
    outcome = run(f"kmeans in --scheduler {empty_cluster.scheduler_address}", status=1)
    closing.join()
    (line,) = outcome.stderr.splitlines()
    assert "was lost" in line

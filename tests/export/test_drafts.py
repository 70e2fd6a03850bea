import os
import subprocess
import sys
from pathlib import Path

from runs import run, stripes

from segkit.export.atomic import atomic_file

KILLED_WHILE_WRITING = """
import os
from segkit.export.atomic import atomic_file
with atomic_file("out/old.png"):
    os.kill(os.getpid(), 9)
"""


def test_the_next_run_removes_only_the_drafts_of_dead_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stripes("a.png", 5, 3)
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING], check=False)
    assert len(list(Path("out").iterdir())) == 1
    elsewhere = [Path(f"out/.segkit-00000000-1-{digit * 12}.png") for digit in "01"]
    for path in (*elsewhere, Path("out/.segkit-notes")):
        path.touch()
    os.utime(elsewhere[0], (0, 0))
    with atomic_file("out/live.png"):
        run("kmeans a.png -k 2 -o out")
    left = {path.name for path in Path("out").iterdir()}
    assert left == {"a.png", "live.png", ".segkit-notes", elsewhere[1].name}


def test_saving_from_python_removes_them_too(tmp_path):
    (tmp_path / ".segkit-0123456789ab.png").touch()
    with atomic_file(tmp_path / "a.png"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]

"""Each run is a new process, on a copy of the kernels' folder with one small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import segkit

PROBE = """
from segkit.kernels.jit import kernel
from segkit.kernels.step import STEP

@kernel
def advance(x):
    return x + STEP
"""
RUN = (
    "from segkit.kernels.probe import advance; "
    "print(advance(1), sum(advance.stats.cache_hits.values()))"
)


@pytest.fixture
def kernels(tmp_path):
    folder = tmp_path / "segkit" / "kernels"
    folder.mkdir(parents=True)
    for name in ("cache.py", "jit.py"):
        shutil.copy(Path(segkit.__file__).parent / "kernels" / name, folder)
    (tmp_path / "segkit" / "__init__.py").touch()
    (folder / "probe.py").write_text(PROBE)
    (folder / "step.py").write_text("STEP = 1")
    return folder


def answer_and_hits(kernels):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    line = [sys.executable, "-B", "-c", RUN]
    return subprocess.check_output(line, cwd=kernels.parents[1], env=environment, text=True).split()


def test_old_or_damaged_machine_code_never_runs(kernels):
    assert [answer_and_hits(kernels) for _ in range(2)] == [["2", "0"], ["2", "1"]]
    (kernels / "step.py").write_text("STEP = 5")
    assert answer_and_hits(kernels) == ["6", "0"]
    (entry,) = kernels.rglob("*.kernel")
    data = entry.read_bytes()
    entry.write_bytes(data[:1000] + bytes(500) + data[1500:])
    assert [answer_and_hits(kernels) for _ in range(2)] == [["6", "0"], ["6", "1"]]

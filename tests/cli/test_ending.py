import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from runs import SEGKIT, areas, stripes

IN_AN_ENDLESS_CALL = """
import hashlib
from segkit.cli import process
from segkit.export.atomic import atomic_file
process.prepare()
with atomic_file("out.png"):
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_call_that_never_returns_is_ended_and_leaves_no_draft():
    line = [sys.executable, "-c", IN_AN_ENDLESS_CALL]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGTERM)
        try:
            errors = process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert (process.returncode, errors, [*Path().iterdir()]) == (130, b"error: interrupted\n", [])


@pytest.mark.parametrize(
    ("redirection", "status"), [("", 0), (">&- 2>&-", 0), (">/dev/full 2>&1", 1)]
)
def test_output_that_nobody_takes_costs_no_result(redirection, status):
    stripes("in/a.png", 5, 3)
    stripes("in/b.png", 8)
    reader, writer = os.pipe()
    os.close(reader)
    line = ["sh", "-c", f'exec "$@" {redirection}', "sh", *SEGKIT, "kmeans", "in", "-k", "2"]
    done = subprocess.run([*line, "--table", "t.csv"], stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert (done.returncode, areas("t.csv")) == (status, {"in/a.png": [5, 3], "in/b.png": [8]})

"""Small folders of pictures, and commands run on them."""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
from click.testing import CliRunner

from segkit.cli import cli

SEGKIT = [sys.executable, "-m", "segkit"]


def run(line, status=0):
    outcome = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def stripes(name, *widths):
    """Write a picture of one row, whose clusters have these areas."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    values = np.repeat(np.arange(len(widths)) * 60, widths)
    cv2.imwrite(name, values[None].astype(np.uint8))


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def areas(name):
    by_file = {}
    for row in rows(name):
        by_file.setdefault(row["file"], []).append(int(row["area"]))
    return by_file


def stored_areas(name):
    return np.bincount(cv2.imread(name, cv2.IMREAD_UNCHANGED).ravel())[1:].tolist()


def snapshot():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}

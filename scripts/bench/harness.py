"""Timing, peak memory, input images and report rows for the benchmark suites. Linux only."""

import ctypes
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from segkit.support.arrays import Array


class Timing(NamedTuple):
    seconds: float
    peak_bytes: float = math.nan
    result: Any = None


def _memory_status(field: str) -> int:
    match = re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    return int(match[1]) * 1024


def timed(work: Callable[[], Any], budget: float = 0.5, warm_up: bool = True) -> Timing:
    """Return the median time of the runs that fit in `budget` seconds, and the added memory.

    At least three runs are timed after a warm-up. Without one, for slow peers, one may be all.
    """
    if warm_up:
        work()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before, times, peak = _memory_status("VmRSS"), [], 0
    while len(times) < (3 if warm_up else 1) or (sum(times) < budget and len(times) < 50):
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        peak = peak or _memory_status("VmHWM") - before
    return Timing(statistics.median(times), peak, result)


_MEASURE_CHILD = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def timed_command(
    command: Sequence[object], repeats: int = 3, warm_up: bool = True, **options: Any
) -> Timing:
    """Return a command's median wall time and its peak memory. `options` go to `subprocess`."""
    # A child starts with its parent's high-water mark, so a small process must launch it.
    launcher = [sys.executable, "-c", _MEASURE_CHILD, *map(str, command)]
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode; a checkout gets it from the warm-up.
        options = {"cwd": scratch, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": ""}} | options
        runs = [subprocess.check_output(launcher, **options) for _ in range(warm_up + repeats)]
    seconds, peaks = zip(*(map(float, run.split()) for run in runs[warm_up:]), strict=True)
    return Timing(statistics.median(seconds), max(peaks))


def segkit_command(*arguments: object) -> list[object]:
    return [sys.executable, "-m", "segkit", *arguments]


def mean_timing(timings: Sequence[Timing]) -> Timing:
    seconds = statistics.fmean(timing.seconds for timing in timings)
    return Timing(seconds, max(timing.peak_bytes for timing in timings))


@dataclass(frozen=True)
class Data:
    """The images to time on: a folder of large photographs, and a BSDS500 folder."""

    photos: Path
    bsds: Path

    def photo_path(self, megapixels: float) -> Path:
        """Return the photograph nearest to this size."""

        def gap(path: Path) -> float:
            return abs(
                cv2.imread(str(path), cv2.IMREAD_REDUCED_GRAYSCALE_8).size * 64e-6 - megapixels
            )

        return min(sorted(self.photos.glob("*.jpg")), key=gap)

    def photo(self, megapixels: float, like: float | None = None) -> Array:
        """Return the photograph nearest to `like` (or `megapixels`), resized to `megapixels`."""
        picture = cv2.imread(str(self.photo_path(like or megapixels)))
        factor = (megapixels * 1e6 / (picture.size / 3)) ** 0.5
        if 0.95 < factor < 1.05:
            return picture
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=method)

    def small_paths(self, count: int, split: str = "val") -> list[Path]:
        """Return 0.15 MP photographs, spread over a split."""
        paths = sorted((self.bsds / split).glob("*.jpg"))
        return paths[:: max(1, len(paths) // count)][:count]

    def small(self, count: int) -> list[Array]:
        return [cv2.imread(str(path)) for path in self.small_paths(count)]


@dataclass(frozen=True)
class Row:
    """One comparison. `at_least` is the speed-up to reach: 1 / 3 means "within three times"."""

    work: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    at_least: float | None = None
    quality: str = ""
    quality_met: bool = True

    HEADER = (
        "| Work | segkit | Peak | Peer | Its time | Its peak | Speed-up | Target | Quality |\n"
        "|---|--:|--:|---|--:|--:|--:|--:|---|"
    )

    @property
    def speed_up(self) -> float:
        return self.peer.seconds / self.ours.seconds if self.peer else math.nan

    @property
    def is_met(self) -> bool:
        return self.quality_met and (self.at_least is None or self.speed_up >= self.at_least)

    def __str__(self) -> str:
        target = "" if self.at_least is None else f"{self.at_least:.3g}x"
        cells = (
            self.work,
            *_time_and_memory(self.ours),
            self.peer_name,
            *(_time_and_memory(self.peer) if self.peer else ("", "")),
            f"{self.speed_up:.{0 if self.speed_up >= 10 else 2}f}x" if self.peer else "",
            target if self.is_met else f"{target} **missed**".strip(),
            self.quality,
        )
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _time_and_memory(timing: Timing) -> tuple[str, str]:
    peak = timing.peak_bytes
    return duration(timing.seconds), "" if math.isnan(peak) else f"{max(peak, 0) / 1e6:.0f} MB"

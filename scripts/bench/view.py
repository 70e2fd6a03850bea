"""The page of `segkit view`, from a gesture to the frame that shows its result.

It runs in headless Chromium without a GPU, in a window of 1440 x 900, beside the server.
"""

import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.harness import Data, Row, Timing, duration

_BROWSING = runpy.run_path(str(Path(__file__).parents[2] / "tests" / "browsing.py"))
# Notes the time from the last input to each new result, once the frame with it is finished.
_STOPWATCH = """() => {
    const canvas = document.getElementById("canvas");
    let start, shown = canvas.dataset.result;
    for (const type of ["pointerdown", "pointerup", "pointermove"]) {
        addEventListener(type, (event) => { start = event.timeStamp; window.laps = []; }, true);
    }
    new MutationObserver(() => {
        if (canvas.dataset.result === shown) return;
        shown = canvas.dataset.result;
        setTimeout(() => laps.push((performance.now() - start) / 1000));
    }).observe(canvas, { attributeFilter: ["data-result"] });
}"""


def run(data: Data) -> Iterator[Row]:
    path, (height, width) = data.photo_path(13), data.photo(13).shape[:2]
    with _BROWSING["chromium"](_BROWSING["find_browser"]()) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        starts = [_first_picture(page, path) for _ in range(4)][1:]
        yield _row("From the command to the first image, 13 MP", starts, 2)
        with _BROWSING["serving"](path) as address:
            page.goto(address)
            user = _BROWSING["User"](page)
            user.wait()
            page.evaluate(_STOPWATCH)
            yield from _sliders(user)
            yield from _pointing(user, lambda x, y: (x * width, y * height))


def _first_picture(page: Any, path: Path) -> float:
    start = time.perf_counter()
    with _BROWSING["serving"](path) as address:
        page.goto(address, wait_until="commit")
        page.wait_for_selector("#canvas[data-picture='0']")
        seconds = time.perf_counter() - start
        page.goto("about:blank")
    return seconds


def _sliders(user: Any) -> Iterator[Row]:
    def moves(title: str, shares: list[float]) -> list[list[float]]:
        places, times = [user.on_slider(title, share) for share in shares], []
        user.page.mouse.move(*places[0])
        user.page.mouse.down()
        user.wait()
        for place in places[1:]:
            user.page.mouse.move(*place)
            times.append(_laps(user))
        user.page.mouse.up()
        return times

    laps = moves("Regions", [n / 10 for n in range(1, 11)])
    yield _row("Moving the objects' level", [first for first, *_ in laps], 0.1)
    user.push("k-means")
    shares = [(k - 2) / 30 for k in range(2, 17) if k != 8]  # The server still has that one.
    yield _drafted("Changing k, from 3 to 16", moves("Clusters", shares), 0.3)


def _pointing(user: Any, at: Callable[[float, float], tuple[float, float]]) -> Iterator[Row]:
    user.push("Cut out")
    user.drag(at(0.2, 0.2), at(0.8, 0.8))
    clicks = []
    for step in range(9):
        user.click(*at(0.3 + 0.05 * step, 0.35 + 0.15 * (step % 3)))
        clicks.append(_laps(user))
    yield _drafted("A further click in a cut-out", clicks, 0.1)

    user.push("Teach")
    strokes = []
    for step in range(7):
        user.page.get_by_label(f"Paint class {1 + step % 2}").click()
        x, y = (0.45, 0.44 + 0.02 * step) if step % 2 else (0.05 + 0.12 * step, 0.1)
        user.drag(at(x, y), at(x + 0.1, y + 0.03))
        strokes.append(_laps(user))
    yield _drafted("A new stroke", strokes[2:], 0.3)


def _laps(user: Any) -> list[float]:
    user.wait()
    user.page.wait_for_timeout(200)
    return user.page.evaluate("laps")


def _drafted(work: str, laps: list[list[float]], limit: float) -> Row:
    exact = duration(statistics.median(lap[-1] for lap in laps))
    return _row(f"{work}, to its draft", [lap[0] for lap in laps], limit, f"; exact in {exact}")


def _row(work: str, times: list[float], limit: float, more: str = "") -> Row:
    median = statistics.median(times)
    quality = f"At most {duration(limit)}; the slowest took {duration(max(times))}{more}"
    return Row(work, Timing(median), quality=quality, quality_met=median <= limit)

"""Telling what became of each file: a summary or JSON, a progress bar, warnings and errors."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any, Self

import click

from segkit.batch.job import Outcome
from segkit.cli.options import Running
from segkit.cli.terminal import ProgressBar, complain, has_color, say
from segkit.labels.columns import rows_of
from segkit.labels.record import Kind
from segkit.labels.summary import Summary
from segkit.read.inputs import Inputs
from segkit.read.video import is_video
from segkit.support.text import counted, printable, rounded, storable

_BAR_WIDTH = 24


class Report:
    """Prints results as they come, within its `with` block."""

    def __init__(self, inputs: Inputs, running: Running) -> None:
        self._inputs, self._running = inputs, running
        self._is_list = running.as_json and inputs.is_several
        is_long = inputs.is_several or is_video(inputs.found[0].path)
        self._bar = ProgressBar(len(inputs.found), is_long and not running.quiet)
        self._written: list[Path] = []
        self.n_done = self.n_skipped = self.n_failed = 0

    def __enter__(self) -> Self:
        note_passed_over(self._inputs, self._running)
        if self._is_list:
            say("[")
        self._bar.show()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._bar.hide()
        if self._is_list and failure is None:
            say("]")

    def frame_done(self, number: int, n_frames: int) -> None:
        self._bar.set(number, n_frames)

    def add(self, outcome: Outcome) -> None:
        self.n_failed += outcome.error is not None
        self.n_done += outcome.summary is not None
        self.n_skipped += outcome.error is None and outcome.summary is None
        self._written = list(outcome.written.values())
        self._bar.hide()
        for note in outcome.notes:
            complain("warning", f"{outcome.source}: {note}")
        if outcome.error is not None:
            complain("error", outcome.error)
        if self._running.as_json:
            is_last = self.n_done + self.n_skipped + self.n_failed == len(self._inputs.found)
            say(json.dumps(_record(outcome)) + ("" if is_last else ","))
        elif outcome.summary is not None and not self._running.quiet:
            describe = _in_one_line if self._inputs.is_several else in_full
            say(describe(printable(outcome.source), outcome.summary))
        self._bar.advance()

    def conclude(self, places: list[Path], gathered: list[Path]) -> None:
        if self._running.quiet:
            return
        if self._inputs.is_several or self.n_skipped:
            counts = {"done": self.n_done, "skipped": self.n_skipped, "failed": self.n_failed}
            parts = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
            say(f"{counted(sum(counts.values()), 'image')}: {parts}", err=True)
        own = places if self._inputs.is_several and self.n_done else self._written
        if written := dict.fromkeys([*own, *gathered]):
            say(f"Wrote {', '.join(map(printable, written))}", err=True)


def note_passed_over(inputs: Inputs, running: Running) -> None:
    if inputs.passed_over and not running.quiet:
        complain("note", f"passing over {inputs.passed_over}")


def _record(outcome: Outcome) -> dict[str, Any]:
    record: dict[str, Any] = {"file": storable(outcome.source)}
    if (summary := outcome.summary) is None:
        return record | ({"error": outcome.error} if outcome.error else {"skipped": True})
    record |= {"width": summary.width, "height": summary.height, "n_labels": summary.n_labels}
    record |= {name: float(value) for name, value in summary.settings.items()}
    if summary.median_area is not None:
        record["median_area"] = summary.median_area
    if summary.n_frames is None:
        rows = outcome.gathered["table"]
        parts = ({k: v for k, v in columns.items() if k != "file"} for columns in rows)
        labels = [row for columns in parts for row in rows_of(columns)]
    else:
        record["n_frames"] = summary.n_frames
        labels = [{"label": x.label, "name": x.name, "share": x.share} for x in summary.lines]
    return record | {
        "no_data": summary.n_missing,
        "outputs": {kind: storable(path) for kind, path in outcome.written.items()},
        "warnings": list(outcome.notes),
        "labels": labels,
    }


def _headline(name: str, summary: Summary) -> str:
    if summary.n_frames is not None:
        name += f", average of {counted(summary.n_frames, 'frame')}"
    parts = [f"{summary.width}x{summary.height}", counted(summary.n_labels, summary.kind)]
    if (median := summary.median_area) is not None:
        physical = f" ({_physical_area(median, summary)})" if summary.pixel_size else ""
        parts.append(f"median area {median:,.15g} px{physical}")
    parts += [f"{setting} {rounded(value)}" for setting, value in summary.settings.items()]
    if summary.n_missing:
        parts.append(f"{counted(summary.n_missing, 'pixel')} without data")
    return f"{name}: {', '.join(parts)}"


def _physical_area(n_pixels: float, summary: Summary) -> str:
    size = summary.pixel_size
    assert size is not None
    return f"{n_pixels * size.area:,.6g}" + (f" {printable(size.unit)}²" if size.unit else "")


def in_full(name: str, summary: Summary) -> str:
    lines = [_headline(name, summary)]
    digits = max(len(f"{line.area:,}") for line in summary.lines) if summary.lines else 0
    for line in summary.lines:
        look = swatch(line.rgb, 4) + " " if has_color(sys.stdout) else ""
        area = f"  area {_physical_area(line.area, summary):<10}" if summary.pixel_size else ""
        lines.append(
            f"{line.label:>4}  {look}#{bytes(line.rgb).hex()}  {percent(line.share):>6}  "
            f"{line.area:>{digits},} px{area}  {printable(line.name)}".rstrip()
        )
    if summary.lines and (hidden := summary.n_labels - len(summary.lines)):
        rest = percent(max(0, 1 - sum(line.share for line in summary.lines)))
        lines.append(f"      and {hidden:,} more, {rest} in all; --table lists them")
    return "\n".join(lines)


def _in_one_line(name: str, summary: Summary) -> str:
    text = _headline(name, summary)
    if summary.kind is Kind.CLASS:
        shares = (f"{printable(line.name)} {percent(line.share)}" for line in summary.lines)
        text += f": {', '.join(shares)}"
    if not has_color(sys.stdout) or not summary.lines:
        return text
    bar, covered = "", 0.0
    for line in summary.lines:
        bar += swatch(line.rgb, round(covered + line.share * _BAR_WIDTH) - round(covered))
        covered += line.share * _BAR_WIDTH
    return f"{bar}{' ' * (_BAR_WIDTH - round(covered))}  {text}"


def swatch(rgb: tuple[int, int, int], width: int) -> str:
    return click.style(" " * width, bg=rgb)


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"

"""Telling what became of each file: a summary or JSON, a progress bar, warnings and errors."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from segkit.batch.inputs import Inputs
from segkit.batch.job import Result
from segkit.cli.options import Running
from segkit.cli.terminal import ProgressBar, complain, has_color, say
from segkit.io.text import printable, storable

if TYPE_CHECKING:
    from segkit.io.summary import Summary

_BAR_WIDTH = 24


class Report:
    """Prints results as they come, within its `with` block."""

    def __init__(self, inputs: Inputs, running: Running) -> None:
        self._inputs, self._running = inputs, running
        self._is_list = running.as_json and inputs.is_several
        self._bar = ProgressBar(len(inputs.found), inputs.is_several and not running.quiet)
        self._written: list[Path] = []
        self.n_done = self.n_skipped = self.n_failed = 0

    def __enter__(self) -> Self:
        if (count := self._inputs.n_earlier_outputs) and not self._running.quiet:
            complain("note", f"passing over {_counted(count, 'picture')} that segkit wrote")
        if self._is_list:
            say("[")
        self._bar.show()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._bar.hide()
        if self._is_list and failure is None:
            say("]")

    def add(self, result: Result) -> None:
        self.n_failed += result.error is not None
        self.n_done += result.summary is not None
        self.n_skipped += result.error is None and result.summary is None
        self._written = list(result.written.values())
        self._bar.hide()
        for note in result.notes:
            complain("warning", f"{result.source}: {note}")
        if result.error is not None:
            complain("error", result.error)
        if self._running.as_json:
            is_last = self.n_done + self.n_skipped + self.n_failed == len(self._inputs.found)
            say(json.dumps(_record(result)) + ("" if is_last else ","))
        elif result.summary is not None and not self._running.quiet:
            describe = _in_one_line if self._inputs.is_several else in_full
            say(describe(printable(result.source), result.summary))
        self._bar.advance()

    def conclude(self, places: list[Path], gathered: list[Path]) -> None:
        if self._running.quiet:
            return
        if self._inputs.is_several or self.n_skipped:
            counts = {"done": self.n_done, "skipped": self.n_skipped, "failed": self.n_failed}
            parts = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
            say(f"{_counted(sum(counts.values()), 'picture')}: {parts}", err=True)
        own = places if self._inputs.is_several and self.n_done else self._written
        if written := dict.fromkeys([*own, *gathered]):
            say(f"Wrote {', '.join(map(printable, written))}", err=True)


def _record(result: Result) -> dict[str, Any]:
    record: dict[str, Any] = {"file": storable(result.source)}
    if result.summary is None or result.columns is None:
        return record | ({"error": result.error} if result.error else {"skipped": True})
    from segkit.io.columns import rows_of

    summary = result.summary
    record |= {"width": summary.width, "height": summary.height, "n_labels": summary.n_labels}
    if summary.bandwidth is not None:
        record["bandwidth"] = float(summary.bandwidth)
    columns = {name: values for name, values in result.columns.items() if name != "file"}
    return record | {
        "no_data": summary.n_missing,
        "outputs": {kind: storable(path) for kind, path in result.written.items()},
        "warnings": list(result.notes),
        "labels": list(rows_of(columns)),
    }


def _headline(name: str, summary: Summary) -> str:
    parts = [f"{summary.width}x{summary.height}", _counted(summary.n_labels, summary.noun)]
    if summary.bandwidth is not None:
        parts.append(f"bandwidth {summary.bandwidth:.3g}")
    if summary.n_missing:
        parts.append(f"{_counted(summary.n_missing, 'pixel')} without data")
    return f"{name}: {', '.join(parts)}"


def in_full(name: str, summary: Summary) -> str:
    lines = [_headline(name, summary)]
    digits = max(len(f"{line.area:,}") for line in summary.lines) if summary.lines else 0
    for line in summary.lines:
        look = swatch(line.rgb, 4) + " " if has_color(sys.stdout) else ""
        area = "" if line.physical_area is None else f"  area {line.physical_area:<10,.6g}"
        lines.append(
            f"{line.label:>4}  {look}#{bytes(line.rgb).hex()}  {percent(line.share):>6}  "
            f"{line.area:>{digits},} px{area}  {printable(line.name)}".rstrip()
        )
    if hidden := summary.n_labels - len(summary.lines):
        rest = percent(max(0, 1 - sum(line.share for line in summary.lines)))
        lines.append(f"      and {hidden:,} more, {rest} in all; --table lists them")
    return "\n".join(lines)


def _in_one_line(name: str, summary: Summary) -> str:
    text = _headline(name, summary)
    if summary.noun == "class":
        shares = (f"{printable(line.name)} {percent(line.share)}" for line in summary.lines)
        text += f": {', '.join(shares)}"
    if not has_color(sys.stdout):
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


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"

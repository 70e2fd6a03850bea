"""Lines for people. Data goes to stdout; progress, warnings and errors go to stderr."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Self, TextIO, TypeVar

import click

from segkit.support.text import printable

Item = TypeVar("Item")

_lost: dict[TextIO, OSError] = {}


def say(line: str, *, err: bool = False) -> None:
    """Print a line that is already safe. What the terminal cannot encode is spelled out.

    If the stream takes no more, as after `| head`, the work goes on without it.
    """
    stream = sys.stderr if err else sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        _lost[stream] = error
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_stdout_lost() -> bool:
    return sys.stdout in _lost


def failure_of_stdout() -> OSError | None:
    """Return why results could not be printed, unless their reader just had enough."""
    error = _lost.get(sys.stdout)
    return None if isinstance(error, BrokenPipeError) else error


def complain(kind: str, message: object) -> None:
    """Print an "error", a "warning" or a "note" in one line."""
    label = f"{kind}:"
    if has_color(sys.stderr) and kind != "note":
        label = click.style(label, fg="red" if kind == "error" else "yellow", bold=True)
    say(f"{label} {printable(str(message))}", err=True)


def has_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class ProgressBar:
    """A bar on the last line of a terminal, which gives way whenever a line is printed."""

    def __init__(self, total: int, is_wanted: bool) -> None:
        self._progress = None
        if is_wanted and sys.stderr.isatty():
            from rich import console, progress

            self._progress = progress.Progress(
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=console.Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
            )
            self._task = self._progress.add_task("", total=total)

    def show(self) -> None:
        if self._progress is not None:
            self._progress.start()

    def hide(self) -> None:
        if self._progress is not None:
            self._progress.stop()

    def advance(self) -> None:
        if self._progress is not None:
            self._progress.advance(self._task)
            self.show()

    def set(self, done: int, total: int) -> None:
        if self._progress is not None:
            self._progress.update(self._task, completed=done, total=max(done, total))
            self.show()
            self._progress.refresh()

    def track(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, advancing after each."""
        for item in items:
            yield item
            self.advance()

    def __enter__(self) -> Self:
        self.show()
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()

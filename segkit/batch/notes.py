"""Collecting warnings for each file, while several threads work on different files."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from segkit.errors import SegkitWarning

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)
# Python's warning settings are global: the first thread in changes them, the last out restores.
_lock = threading.Lock()
_settings = ExitStack()
_n_collectors = 0


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """Yield a list that receives the SegkitWarnings which this thread raises in the block."""
    global _n_collectors
    notes: list[str] = []
    with _lock:
        if _n_collectors == 0:
            _divert_warnings()
        _n_collectors += 1
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
        with _lock:
            _n_collectors -= 1
            if _n_collectors == 0:
                _settings.close()


def _divert_warnings() -> None:
    show_as_before = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        notes = _notes.get()
        if notes is None or not issubclass(category, SegkitWarning):
            show_as_before(message, category, *place)
        elif str(message) not in notes:
            notes.append(str(message))

    _settings.enter_context(warnings.catch_warnings(action="always", category=SegkitWarning))
    warnings.showwarning = show  # type: ignore[assignment]

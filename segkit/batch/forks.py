"""Worker processes that start with everything loaded.

A small picture spends much of its time in Python, where threads have to take turns.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from segkit.errors import SegkitError


@contextmanager
def forked_workers(count: int) -> Iterator[Executor]:
    """Yield a pool that forks at its first job. No other thread may be running by then."""
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _prepare_worker) as pool:
        try:
            yield pool
        except BrokenExecutor as error:
            raise SegkitError(
                "a worker died, perhaps out of memory; resume with --jobs 1 --skip-existing"
            ) from error


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Unwinding removes unfinished files.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

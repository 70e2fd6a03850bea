"""Worker processes that start with everything loaded.

A small image spends much of its time in Python, where threads have to take turns. And unlike a
thread, a process can be stopped in the middle of a long job.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any

from segkit.errors import SegkitError

_ENDINGS = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)
_work: Callable[[Any], Any]


class ForkedWorkers(ProcessPoolExecutor):
    """A pool that forks at its first job. No other thread may be at work by then.

    Its workers inherit `work` and call it in `inherited_work`. So it is not pickled for each
    job, and keeps what it has learnt.
    """

    def __init__(self, count: int, work: Callable[[Any], Any]) -> None:
        super().__init__(count, multiprocessing.get_context("fork"), _prepare_worker, (work,))

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        # A signal in the middle of a fork would be lost, or reach a worker that is not ready.
        signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
        try:
            job = super().submit(work, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        # Leaving the pool stops all jobs. Before Python 3.11.5, a cancelled one would hang that.
        job.cancel = lambda: False  # type: ignore[method-assign]
        return job

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if failure is not None:
            for worker in multiprocessing.active_children():
                worker.terminate()
        self.shutdown()
        if isinstance(failure, BrokenExecutor):
            raise SegkitError(
                "a worker died, perhaps out of memory; resume with --jobs 1 --skip-existing"
            ) from failure


def inherited_work(item: Any) -> Any:
    return _work(item)


def _prepare_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    for number in (signal.SIGINT, signal.SIGHUP):  # The parent hears these, and ends its workers.
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Even within a kernel. The parent clears up.
    signal.set_wakeup_fd(-1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

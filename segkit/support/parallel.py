"""An ordered map over threads, for kernels that release the GIL.

Work is cut into chunks of a fixed size and results come back in order, so sums do not depend on
the number of threads. Threads last for one call, which keeps forked children safe.
"""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from segkit.support import checks

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one slow item does not idle the other workers; few enough that results do not pile up.
_PENDING_PER_WORKER = 4

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    """Return how many threads a call from here may use."""
    if limit := _limit.get():
        return limit
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Limit segkit's threads within a `with` block. The default is one per core.

    Example:
        >>> with segkit.threads(1):
        ...     seg = segkit.segment("images/cat.jpg", segkit.KMeans(4))
    """
    token = _limit.set(checks.whole_number("the number of threads", count))
    try:
        yield
    finally:
        _limit.reset(token)


def map_items(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `[work(item) for item in items]`, computed on several threads.

    The calling thread takes part, so Ctrl-C is obeyed after one item, and a job of a millisecond
    does not wait for a pool to start.
    """
    if len(items) <= 1 or (n_threads := min(thread_count(), len(items))) == 1:
        return [work(item) for item in items]
    pending = iter(range(len(items)))
    results: dict[int, Result] = {}
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            with threads(1):
                while not failures and (index := next(pending, None)) is not None:
                    results[index] = work(items[index])
        except BaseException as failure:
            failures.append(failure)

    workers = [threading.Thread(target=drain) for _ in range(n_threads - 1)]
    for worker in workers:
        worker.start()
    drain()
    for worker in workers:
        worker.join()
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


def map_chunks(work: Callable[[int, int], Result], total: int, size: int) -> list[Result]:
    """Return `work(start, stop)` for each run of `size` in `range(total)`, in order."""
    if 0 < total <= size:
        return [work(0, total)]
    return map_items(lambda start: work(start, min(start + size, total)), range(0, total, size))


class Workers(NamedTuple):
    """Who works through a long stream of large items: threads here, or an executor's workers."""

    n_at_once: int | None = None
    executor: Executor | None = None
    threads_each: int | None = None
    """By default this machine's cores are shared out."""

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """Yield `work(item)` in order, holding only a few items and results at a time."""
        count, executor = self.n_at_once or thread_count(), self.executor
        if executor is None and count == 1:
            yield from map(work, items)
            return
        pending: deque[Future[Result]] = deque()
        with ExitStack() as stack:
            if executor is None:
                from concurrent.futures import ThreadPoolExecutor

                executor = stack.enter_context(ThreadPoolExecutor(count))
            stack.callback(lambda: [future.cancel() for future in pending])
            share = self.threads_each or max(1, thread_count() // count)
            for item in items:
                pending.append(executor.submit(partial(_with_threads, share, work), item))
                if len(pending) >= _PENDING_PER_WORKER * count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def _with_threads(count: int, work: Callable[[Item], Result], item: Item) -> Result:
    with threads(count):
        return work(item)

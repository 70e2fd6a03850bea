"""An ordered map over threads, for kernels that release the GIL.

Work is cut into chunks of a fixed size and results come back in order, so sums do not depend on
the number of threads. Threads last for one call, which keeps forked children safe.

Python hears Ctrl-C only between kernels, and only on the main thread. So give a kernel at most
a fraction of a second's work, through these maps: they stop all their threads between chunks.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from segkit.support import checks
from segkit.support.cores import usable_cores

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORK_PER_CALL = 1 << 29
"""Simple operations that take a kernel a tenth of a second or so."""
# Enough that one slow item does not idle the other workers; few enough that results do not pile up.
_PENDING_PER_WORKER = 4

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
# For each map that this thread works within, something false while its results are wanted.
_failures: ContextVar[tuple[object, ...]] = ContextVar("failures", default=())


class _Abandoned(BaseException):
    """Unwinds a thread whose result nobody waits for."""


def thread_count() -> int:
    """Return how many threads a call from here may use."""
    return _limit.get() or usable_cores()


def stop_if_abandoned() -> None:
    """End this thread's item if its map has failed or was interrupted."""
    if any(_failures.get()):
        raise _Abandoned


class _Question(NamedTuple):
    ask: Callable[[], bool]

    def __bool__(self) -> bool:
        return self.ask()


@contextmanager
def abandoned_if(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Leave a `with` block at the next chunk of work, on all its threads, once this says so."""
    token = _failures.set((*_failures.get(), _Question(is_unwanted)))
    try:
        with suppress(_Abandoned):
            yield
    finally:
        _failures.reset(token)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Limit segkit's threads within a `with` block.

    The default is one per core, within a container's CPU quota.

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
        return [_unless_abandoned(work, item) for item in items]
    pending = iter(range(len(items)))
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    within = (*_failures.get(), failures)

    def work_through() -> None:
        while (index := next(pending, None)) is not None:
            results[index] = _unless_abandoned(work, items[index])

    def drain() -> None:
        try:
            _as_worker(1, within, work_through)
        except BaseException as failure:
            failures.append(failure)

    workers = [threading.Thread(target=drain) for _ in range(n_threads - 1)]
    try:
        for worker in workers:
            worker.start()
        drain()
        for worker in workers:
            worker.join()
    except BaseException as interruption:
        failures.append(interruption)
        raise
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


def map_chunks(work: Callable[[int, int], Result], total: int, size: int) -> list[Result]:
    """Return `work(start, stop)` for each run of `size` in `range(total)`, in order."""
    if 0 < total <= size:
        stop_if_abandoned()
        return [work(0, total)]
    return map_items(lambda start: work(start, min(start + size, total)), range(0, total, size))


def on_own_thread(work: Callable[[], Result]) -> Result:
    """Return `work()`, for a library's call that cannot be cut up. Ctrl-C leaves it running."""
    from concurrent.futures import Future

    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as failure:
            future.set_exception(failure)

    threading.Thread(target=run, daemon=True).start()
    return future.result()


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
        within: tuple[object, ...] = ()
        with ExitStack() as stack:
            if executor is None:
                from concurrent.futures import ThreadPoolExecutor

                executor = stack.enter_context(ThreadPoolExecutor(count))
                failures: list[BaseException] = []
                within = (*_failures.get(), failures)
                stack.callback(failures.append, _Abandoned())
            stack.callback(lambda: [future.cancel() for future in pending])
            share = self.threads_each or max(1, thread_count() // count)
            for item in items:
                pending.append(executor.submit(partial(_as_worker, share, within, work), item))
                if len(pending) >= _PENDING_PER_WORKER * count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def _unless_abandoned(work: Callable[[Item], Result], item: Item) -> Result:
    stop_if_abandoned()
    return work(item)


def _as_worker(
    n_threads: int,
    within: tuple[object, ...],
    work: Callable[..., Result],
    *arguments: object,
) -> Result:
    token = _failures.set(within)
    try:
        with threads(n_threads):
            return work(*arguments)
    finally:
        _failures.reset(token)

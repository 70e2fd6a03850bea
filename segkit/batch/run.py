"""Running the jobs of many files, and gathering their rows and annotations."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from segkit.batch.gather import Gatherer
from segkit.batch.inputs import Inputs
from segkit.batch.job import Job, Result, Segmenter
from segkit.batch.outputs import Outputs
from segkit.batch.plan import Targets
from segkit.batch.reading import Reading
from segkit.parallel import thread_count

# Enough that one slow file does not idle the others; few enough that results do not pile up.
_PENDING_PER_WORKER = 4

Results = Generator[Result, None, None]


@dataclass(frozen=True)
class Batch:
    """A run over files whose `targets` have been planned and checked."""

    inputs: Inputs
    targets: list[Targets]
    segmenter: Segmenter
    reading: Reading
    outputs: Outputs
    wants_columns: bool = False
    """Whether results carry their rows even when no table needs them."""
    may_fork: bool = False
    """Whether files may go to forked processes, which only a process's owner can tell."""

    def run(
        self,
        report: Callable[[Result], None],
        n_workers: int | None = None,
        executor: Executor | None = None,
    ) -> list[Path]:
        """Report each file's result, in order, and return the gathered files that were written.

        `n_workers` files are worked on at a time: on this machine, or by `executor`.
        """
        with Gatherer(self.outputs) as gatherer:
            jobs = self._jobs(gatherer)
            n_workers = n_workers or thread_count()
            if executor is None:
                results = _local_results(jobs, len(self.targets), n_workers, self.may_fork)
            else:
                results = _results(jobs, executor, n_workers)
            with closing(results):
                for result in results:
                    gatherer.add(result)
                    report(result)
        return gatherer.written

    def _jobs(self, gatherer: Gatherer) -> Iterator[Job]:
        for item, targets in zip(self.inputs.found, self.targets, strict=True):
            if self.outputs.skip_existing:
                targets = {kind: path for kind, path in targets.items() if not path.exists()}
            lacks_rows, lacks_coco = gatherer.lacks(item.path)
            yield Job(
                item.path,
                self.segmenter,
                self.reading,
                self.outputs,
                targets,
                wants_columns=lacks_rows or self.wants_columns,
                wants_coco=lacks_coco,
                is_done=self.outputs.skip_existing and not (targets or lacks_rows or lacks_coco),
            )


def _local_results(jobs: Iterator[Job], n_jobs: int, n_workers: int, may_fork: bool) -> Results:
    if may_fork:  # The first picture loads the libraries and kernels, for all workers to inherit.
        for result in map(Job.run, jobs):
            yield result
            n_jobs -= 1
            if result.summary is not None:
                break
    n_workers = min(n_workers, n_jobs)
    if n_workers <= 1:
        yield from map(Job.run, jobs)
        return
    pool: Callable[[int], Executor] = ThreadPoolExecutor
    if may_fork:
        from segkit.batch.forks import ForkedWorkers

        pool = ForkedWorkers
    n_threads = max(1, thread_count() // n_workers)
    with pool(n_workers) as executor:
        yield from _results((replace(j, n_threads=n_threads) for j in jobs), executor, n_workers)


def _results(jobs: Iterable[Job], executor: Executor, n_workers: int) -> Results:
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(executor.submit(Job.run, job))
            if len(pending) >= _PENDING_PER_WORKER * n_workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()

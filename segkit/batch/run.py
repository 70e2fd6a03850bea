"""Running the jobs of many files, and gathering their rows and annotations."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from segkit.batch.gather import Gatherer
from segkit.batch.inputs import Inputs
from segkit.batch.job import Job, Result, Segmenter
from segkit.batch.outputs import Outputs
from segkit.batch.plan import Targets
from segkit.batch.reading import Reading
from segkit.parallel import Workers, thread_count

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
    job_type: type[Job] = Job

    def run(self, report: Callable[[Result], None], workers: Workers) -> list[Path]:
        """Report each file's result, in order, and return the gathered files that were written."""
        with Gatherer(self.outputs) as gatherer:
            results = self._results(self._jobs(gatherer), workers)
            with closing(results):
                for result in results:
                    gatherer.add(result)
                    report(result)
        return gatherer.written

    def _results(self, jobs: Iterator[Job], workers: Workers) -> Results:
        if workers.executor is not None:
            jobs = (replace(job, folder=Path.cwd()) for job in jobs)
        if len(self.targets) == 1:
            return (replace(job, tile_workers=workers).run() for job in jobs)
        if workers.executor is not None:
            return workers.map(Job.run, jobs)
        return _local_results(
            jobs, len(self.targets), workers.n_at_once or thread_count(), self.may_fork
        )

    def _jobs(self, gatherer: Gatherer) -> Iterator[Job]:
        for item, targets in zip(self.inputs.found, self.targets, strict=True):
            if self.outputs.skip_existing:
                targets = {kind: path for kind, path in targets.items() if not path.exists()}
            lacks_rows, lacks_coco = gatherer.lacks(item.path)
            yield self.job_type(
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
    n_workers = max(1, min(n_workers, n_jobs))
    if n_workers == 1 or not may_fork:
        yield from Workers(n_workers).map(Job.run, jobs)
        return
    from segkit.batch.forks import ForkedWorkers

    with ForkedWorkers(n_workers) as executor:
        yield from Workers(n_workers, executor).map(Job.run, jobs)

"""Running the jobs of many files, and gathering their rows and annotations."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from segkit.batch.gather import Gatherer
from segkit.batch.job import Job, Outcome, Task
from segkit.batch.outputs import Targets
from segkit.read.inputs import Inputs
from segkit.support.parallel import Workers, thread_count

Outcomes = Generator[Outcome, None, None]


@dataclass(frozen=True)
class Batch:
    """A run over files whose `targets` have been planned and checked."""

    inputs: Inputs
    targets: list[Targets]
    task: Task
    wants_rows: bool = False
    """Whether outcomes carry their rows even when no table needs them."""
    may_fork: bool = False
    """Whether files may go to forked processes, which only a process's owner can tell."""

    def run(self, report: Callable[[Outcome], None], workers: Workers) -> list[Path]:
        """Report each file's outcome, in order, and return the gathered files that were written."""
        with Gatherer(self.task.outputs) as gatherer:
            outcomes = self._outcomes(self._jobs(gatherer), workers)
            with closing(outcomes):
                for outcome in outcomes:
                    gatherer.add(outcome)
                    report(outcome)
        return gatherer.written

    def _outcomes(self, jobs: Iterator[Job], workers: Workers) -> Outcomes:
        task = self.task
        if workers.executor is not None:
            task = replace(task, reading=replace(task.reading, folder=Path.cwd()), on_frame=None)
        if len(self.targets) == 1:
            return (replace(task, tile_workers=workers).run(job) for job in jobs)
        if workers.executor is not None:
            return workers.map(task.run, jobs)
        return self._local_outcomes(jobs, workers.n_at_once or thread_count())

    def _local_outcomes(self, jobs: Iterator[Job], n_workers: int) -> Outcomes:
        n_jobs, run = len(self.targets), self.task.run
        if self.may_fork:  # The first image loads the libraries and kernels, for all to inherit.
            for outcome in map(run, jobs):
                yield outcome
                n_jobs -= 1
                if outcome.summary is not None:
                    break
        n_workers = max(1, min(n_workers, n_jobs))
        if n_workers == 1 or not self.may_fork:
            yield from Workers(n_workers).map(run, jobs)
            return
        from segkit.batch.forks import ForkedWorkers, inherited_work

        with ForkedWorkers(n_workers, run) as executor:
            yield from Workers(n_workers, executor).map(inherited_work, jobs)

    def _jobs(self, gatherer: Gatherer) -> Iterator[Job]:
        resumes = self.task.outputs.skip_existing
        for item, targets in zip(self.inputs.found, self.targets, strict=True):
            if resumes:
                targets = {kind: path for kind, path in targets.items() if not path.exists()}
            lacks_rows, lacks_coco = gatherer.lacks(item.path)
            yield Job(
                item.path,
                targets,
                wants_rows=lacks_rows or self.wants_rows,
                wants_coco=lacks_coco,
                is_done=resumes and not (targets or lacks_rows or lacks_coco),
            )

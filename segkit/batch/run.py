"""Running the jobs of many files, and gathering their rows and annotations."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from segkit.batch.job import Job, Outcome, Task
from segkit.batch.outputs import Outputs, Targets
from segkit.batch.recipe import Recipe
from segkit.batch.resume import OwnFiles, Source, Wanted
from segkit.batch.stamps import input_stamps
from segkit.errors import SegkitError
from segkit.export.drafts import remove_stale_drafts
from segkit.read.inputs import Inputs
from segkit.support.parallel import Workers, thread_count

if TYPE_CHECKING:
    from segkit.batch.gather import GatheredFile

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
    recipe: Recipe = field(default_factory=dict)
    aids: Sequence[Path] = ()
    """Files that results depend on, or folders with one for each input, such as masks."""

    def run(self, report: Callable[[Outcome], None], workers: Workers) -> list[Path]:
        """Report each file's outcome, in order, and return the gathered files that were written."""
        outputs = self.task.outputs
        stamps = input_stamps([item.path for item in self.inputs.found], self.aids)
        is_recorded = self.inputs.is_several or outputs.skip_existing or outputs.gathered
        sources = list(map(Source, self.inputs.found, stamps if is_recorded else [""]))
        gathered = _gathered_files(outputs, self.recipe, sources)
        own_files = OwnFiles(self.inputs, outputs, self.recipe)
        jobs = [
            self._job(source, wanted, gathered)
            for source, wanted in zip(sources, own_files.wanted(sources, self.targets), strict=True)
        ]
        try:
            with closing(self._outcomes(iter(jobs), workers)) as outcomes:
                for outcome, source in zip(outcomes, sources, strict=True):
                    own_files.add(source, outcome.written, outcome.stamps)
                    for kind, file in gathered.items():
                        if outcome.summary is not None and file.lacks(source):
                            file.add(source, outcome.gathered[kind])
                    report(outcome)
        except BaseException as failure:
            # Workers that were ended have had no time to remove their own.
            remove_stale_drafts(path for job in jobs for path in job.targets.values())
            if isinstance(failure, SegkitError):  # Losing the workers spoils no finished result.
                _write(gathered.values())
            raise
        finally:
            own_files.record()
        return _write(gathered.values())

    def _job(self, source: Source, wanted: Wanted, gathered: dict[str, GatheredFile]) -> Job:
        lacking = {kind for kind, file in gathered.items() if file.lacks(source)}
        is_done = self.task.outputs.skip_existing and not (wanted.targets or lacking)
        lacking |= {"table"} if self.wants_rows else set()
        return Job(source.item.path, *wanted, frozenset(lacking), is_done)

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


def _gathered_files(
    outputs: Outputs, recipe: Recipe, sources: list[Source]
) -> dict[str, GatheredFile]:
    if not outputs.gathered:
        return {}
    from segkit.batch.gather import GatheredFile

    return {kind: GatheredFile(kind, outputs, recipe, sources) for kind in outputs.gathered}


def _write(files: Iterable[GatheredFile]) -> list[Path]:
    """Write every file, even if one fails."""
    written, failures = [], []
    for file in files:
        try:
            written += [file.path] if file.write() else []
        except SegkitError as failure:
            failures.append(str(failure))
    if failures:
        raise SegkitError(". ".join(failures))
    return written

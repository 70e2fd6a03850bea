"""A Dask cluster as an executor that does not wait for ever."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from typing import Any

import distributed

from segkit.errors import SegkitError
from segkit.support.text import printable

# Enough for a worker to start again, or for a busy scheduler to answer.
_PATIENCE_SECONDS = 10.0
_LOOK_EVERY_SECONDS = 1.0


class Cluster(Executor):
    """Its futures raise a SegkitError once the scheduler is lost, or has had no workers a while."""

    def __init__(self, address: str) -> None:
        self._address = printable(address)
        try:
            self._client = distributed.Client(
                address, timeout=_PATIENCE_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise SegkitError(
                f"no Dask scheduler answers at {self._address}; check the address"
            ) from error

    def n_threads(self) -> int:
        """Return how many threads the workers have now."""
        client: Any = self._client
        with self._naming_failures():
            if client.status != "running":
                raise ConnectionError
            threads = client.sync(client.scheduler.ncores, callback_timeout=_PATIENCE_SECONDS)
        return sum(threads.values())

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with self._naming_failures():
            if self._client.status != "running":
                raise ConnectionError
            # Not pure: the same path may hold another image by the next run.
            return _Job(self, self._client.submit(work, *args, pure=False, **kwargs))

    def result_of(self, job: distributed.Future[Any]) -> Any:
        last_staffed = time.monotonic()
        while not job.done():
            with suppress(TimeoutError, CancelledError):
                job.exception(_LOOK_EVERY_SECONDS)  # Waits, and fetches no result.
            if job.done() or self.n_threads():
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > _PATIENCE_SECONDS:
                raise SegkitError(
                    f"the Dask cluster at {self._address} has no workers; "
                    f"start some, as with `dask worker {self._address}`"
                )
        if job.status == "error":
            with self._naming_failures():
                failure = job.exception(_PATIENCE_SECONDS)
            if not isinstance(failure, distributed.KilledWorker):
                raise failure
            raise SegkitError(f"workers at {self._address} keep dying; give them more memory")
        with self._naming_failures():
            return job.result()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(OSError, CancelledError):  # A lost scheduler says no goodbye.
            self._client.close(timeout=_LOOK_EVERY_SECONDS)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError) as error:
            raise SegkitError(
                f"the Dask scheduler at {self._address} was lost; "
                "start it again, and resume with --skip-existing"
            ) from error


class _Job(Future[Any]):
    def __init__(self, cluster: Cluster, job: distributed.Future[Any]) -> None:
        super().__init__()
        self._cluster, self._job = cluster, job

    def result(self, timeout: float | None = None) -> Any:
        return self._cluster.result_of(self._job)

    def cancel(self) -> bool:
        self._job.release()
        return True

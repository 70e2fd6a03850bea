"""`--scheduler`: handing work to an existing Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from segkit.cli.options import Running
from segkit.errors import MissingExtraError, SegkitError
from segkit.support.parallel import Workers
from segkit.support.text import printable

_CONNECT_SECONDS = 10


@contextmanager
def connected_workers(running: Running) -> Iterator[Workers]:
    """Yield the cluster's workers, or this machine's if no scheduler was named."""
    if running.scheduler is None:
        yield Workers(running.jobs)
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise MissingExtraError.for_job("--scheduler", "dask") from error
    address = printable(running.scheduler)
    try:
        client = Client(running.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SegkitError(f"no Dask scheduler answers at {address}; check the address") from error
    with client:
        try:
            # Not pure: the same path may hold another image by the next run.
            count = running.jobs or max(sum(client.nthreads().values()), 2)
            yield Workers(count, client.get_executor(pure=False), threads_each=1)
        except KilledWorker as error:
            raise SegkitError(f"workers at {address} keep dying; give them more memory") from error

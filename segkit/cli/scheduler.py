"""`--scheduler`: handing work to an existing Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from segkit.cli.options import Running
from segkit.errors import MissingExtraError
from segkit.support.parallel import Workers


@contextmanager
def connected_workers(running: Running) -> Iterator[Workers]:
    """Yield the cluster's workers, or this machine's if no scheduler was named."""
    if running.scheduler is None:
        yield Workers(running.jobs)
        return
    try:
        from segkit.batch.cluster import Cluster
    except ImportError as error:
        raise MissingExtraError.for_job("--scheduler", "dask") from error
    with Cluster(running.scheduler) as cluster:
        yield Workers(running.jobs or max(cluster.n_threads(), 2), cluster, threads_each=1)

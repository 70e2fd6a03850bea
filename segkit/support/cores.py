"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


def usable_cores() -> int:
    """Return the cores that the process may run on, or its CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, cpu_quota() or cores or 1)


@cache
def cpu_quota(root: str = "/") -> int | None:
    """Return the tightest limit of the process's control groups, in whole cores.

    Docker, Kubernetes and systemd grant a share of the time, and leave all cores in view.
    """
    quotas = []
    for group in _control_groups(Path(root)):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # v2, and v1.
            with suppress(OSError, ValueError):  # No such version, or a quota of "max".
                quota, period = " ".join((group / name).read_text() for name in names).split()
                quotas += [math.ceil(int(quota) / int(period))] if int(quota) > 0 else []
    return min(quotas, default=None)


def _control_groups(root: Path) -> Iterator[Path]:
    """Yield the folders of the process's groups and their parents. A container has the top."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount, group = root / "sys/fs/cgroup" / (controllers and "cpu"), Path(name[1:])
                yield from (mount / level for level in (group, *group.parents))

"""Settings for a process that runs one command and ends. A library must not touch these."""

import atexit
import gc
import logging
import os
import sys
from pathlib import Path
from typing import Any

from segkit.cli.ending import obey_signals
from segkit.cli.terminal import complain
from segkit.support.cores import usable_cores

MAY_FORK = "may fork"
"""click's `context.obj` where the command owns its process, and the system forks safely."""


def prepare() -> None:
    # Decoders log each oddity of a file that they read well.
    logging.disable()
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed from the start.
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    obey_signals()
    # Importing Numba makes many objects and no garbage, and none needs collecting at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # No command needs BLAS threads, which spin on the cores that the work needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("VIPS_CONCURRENCY", str(usable_cores()))  # It knows of no CPU quota.


def announce_compiling() -> None:
    """On a terminal, explain the wait when the first kernel has to be compiled."""
    if not sys.stderr.isatty():
        return
    from numba.core import event

    class Announcer(event.Listener):
        has_spoken = False

        def on_start(self, _: Any) -> None:
            if not self.has_spoken:
                self.has_spoken = True
                complain("note", "compiling for this machine; later runs start at once")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())

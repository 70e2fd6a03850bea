"""Settings for a process that runs one command and ends. A library must not touch these."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Any

from segkit.cli.terminal import complain

MAY_FORK = "may fork"
"""click's `context.obj` where the command owns its process, and the system forks safely."""


def prepare() -> None:
    # Decoders log each oddity of a file that they read well.
    logging.disable()
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    # Being told to end removes unfinished files, like Ctrl-C.
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    # Importing Numba makes many objects and no garbage, and none needs collecting at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # No command needs BLAS threads, which spin on the cores that the work needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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

"""Settings for a process that runs one command and ends. A library must not touch these."""

import atexit
import gc
import logging
import signal


def prepare() -> None:
    # Decoders log each oddity of a file that they read well.
    logging.disable()
    # Being told to end removes unfinished files, like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing Numba makes a million objects and no garbage; neither is there any at the end.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)

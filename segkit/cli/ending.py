"""Ctrl-C, and being told to end: within two seconds, whatever is running.

A signal becomes an exception, which removes unfinished files on its way up. But Python raises it
only between calls, so a thread stands by to end a process that stays in a compiler or a library.
"""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from segkit.cli.terminal import complain
from segkit.export import drafts

INTERRUPTED = 130
_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_PATIENCE_SECONDS = 1.0
_is_announced = threading.Event()


def obey_signals() -> None:
    for number in _SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, a hang-up stays ignored.
            signal.signal(number, signal.default_int_handler)
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_stand_by, args=(listener,), daemon=True).start()


def announce_interruption() -> None:
    _is_announced.set()
    complain("error", "interrupted")


def _stand_by(listener: socket.socket) -> None:
    if sys.platform != "win32":  # So that the main thread can put signals off while it forks.
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    while listener.recv(1)[0] not in _SIGNALS:
        pass
    time.sleep(_PATIENCE_SECONDS)
    # Written apart, since a pipe that nobody reads would hold this thread as it holds the main one.
    last_words = threading.Thread(target=_say_last_words, daemon=True)
    last_words.start()
    last_words.join(0.2)
    for draft in drafts.unfinished.copy():
        with suppress(OSError):
            draft.unlink()
    os._exit(INTERRUPTED)


def _say_last_words() -> None:
    if sys.stderr.isatty():
        sys.stderr.write("\r\x1b[K\x1b[?25h")  # Clears a progress bar, and shows the cursor again.
    if not _is_announced.is_set():
        announce_interruption()

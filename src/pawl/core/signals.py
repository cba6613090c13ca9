"""Ctrl-C and SIGTERM end the session like any other stop: the work is saved and the tree left clean."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pawl.core.errors import Ended

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interruptible() -> Iterator[None]:
    def interrupt(number: int, _: object) -> None:
        for each in before:
            signal.signal(each, lambda *_: None)  # a second signal must not cut the clean-up short
        raise Ended("interrupted", f"Stopped by {signal.Signals(number).name}.", exit_code=128 + number)

    ours = SIGNALS if threading.current_thread() is threading.main_thread() else ()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    before = {each: signal.signal(each, interrupt) for each in ours if not (each == signal.SIGHUP and under_nohup)}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)

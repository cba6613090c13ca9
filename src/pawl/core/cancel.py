"""Work in other threads. A signal reaches only the main thread, which cancels the others through an event."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import ParamSpec, TypeVar

from pawl.core.errors import Ended

P = ParamSpec("P")
T = TypeVar("T")
GRACE = 10  # seconds for cancelled threads to save their work


def start(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> Future[T]:
    """Run in a daemon thread. An executor's thread would keep Pawl alive while it waits for the model."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


def check_cancelled(cancelled: threading.Event) -> None:
    if cancelled.is_set():
        raise Ended("interrupted", "The run has stopped.", exit_code=130)


def run_cancellable(cancelled: threading.Event, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Make a call that blocks, and abandon it if the run is cancelled."""
    if threading.current_thread() is threading.main_thread():
        return function(*arguments, **options)
    future = start(function, *arguments, **options)
    while not wait([future], timeout=0.1).done:
        check_cancelled(cancelled)
    return future.result()

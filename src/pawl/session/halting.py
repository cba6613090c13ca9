"""Work in other threads. A signal reaches only the main one, which tells the rest through `Runtime.halted`."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import ParamSpec, TypeVar

from pawl.core.errors import Ended

P = ParamSpec("P")
T = TypeVar("T")
GRACE = 10  # seconds for halted threads to save their work


def start(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> Future[T]:
    """In a daemon thread, unlike an executor's, so that one that is waiting for the model cannot keep Pawl alive."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def check(halted: threading.Event) -> None:
    if halted.is_set():
        raise Ended("interrupted", "The run has stopped.", exit_code=130)


def unless(halted: threading.Event, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Make a call that blocks, and abandon it if the run is halted."""
    if threading.current_thread() is threading.main_thread():
        return function(*arguments, **options)
    future = start(function, *arguments, **options)
    while not wait([future], timeout=0.1).done:
        check(halted)
    return future.result()

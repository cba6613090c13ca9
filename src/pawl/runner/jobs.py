"""The attempts that are under way, each in a thread."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Self

from pawl.core.cancel import GRACE, start
from pawl.core.errors import Ended
from pawl.runner.attempt import Attempt, Result
from pawl.workspace.shell import stop_shells

POLL = 0.2  # seconds between looks for news


class Jobs:
    """Leaving cancels whatever still runs, and raises the `Ended` of a job that met one of the run's limits."""

    def __init__(self, limit: int, cancelled: threading.Event) -> None:
        self._limit, self._cancelled = limit, cancelled
        self._running: dict[Future[Result], Attempt] = {}
        self._stopped: Ended | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._running:
            self._cancelled.set()
        deadline = time.monotonic() + GRACE
        while not all(job.done() for job in self._running) and time.monotonic() < deadline:
            stop_shells()
            wait(self._running, timeout=0.05)
        if self._stopped and not error:
            raise self._stopped

    @property
    def attempts(self) -> list[Attempt]:
        return list(self._running.values())

    @property
    def free(self) -> int:
        return 0 if self._stopped else max(self._limit - len(self._running), 0)

    @property
    def is_stopped(self) -> bool:
        return bool(self._stopped)

    def start(self, worker: Callable[[Attempt], Result], attempt: Attempt) -> None:
        self._running[start(worker, attempt)] = attempt

    def wait(self, has_news: Callable[[], bool]) -> list[Result]:
        """All that have finished, once one has, or none as soon as there is news.

        Work that was sent back comes first, or it could lose every race.
        """
        returned = [job for job, attempt in self._running.items() if attempt.is_returned]
        pending = set(self._running)
        while pending.issuperset(returned or self._running):
            if has_news():
                return []
            pending = wait(pending, POLL, FIRST_COMPLETED).not_done
            self._raise_faults()
        results = []
        for job in [job for job in dict.fromkeys([*returned, *self._running]) if job.done()]:
            del self._running[job]
            if isinstance(error := job.exception(), Ended):
                self._stopped = self._stopped or error  # what the others finish can still land
            else:
                results.append(job.result())
        return results

    def _raise_faults(self) -> None:
        """After a fault no job may spend any more."""
        for error in [job.exception() for job in self._running if job.done()]:
            if error and not (isinstance(error, Ended) and error.exit_code in (3, 4)):
                raise error

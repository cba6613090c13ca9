"""Generous limits, so that a runaway test cannot take the machine down.

Memory is watched and not capped: browsers, Go and the sanitizers reserve far more than they use.
"""

import os
import resource
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MOST_PROCESSES = 2000
MOST_THREADS = 8000  # more than the machine has as the sandbox starts
MEMORY_SHARE = 0.75  # of the machine's
LARGEST_FILE, SMALLEST_LIMIT = 16 << 30, 256 << 20  # bytes
INTERVAL = 1.0  # seconds between two looks


def hard_limits(root: Path) -> dict[int, int]:
    """For setrlimit. One file may take half of the free disk."""
    limits = {resource.RLIMIT_FSIZE: min(max(shutil.disk_usage(root).free // 2, SMALLEST_LIMIT), LARGEST_FILE)}
    with suppress(OSError):  # the kernel counts all of the user's threads against this one
        limits[resource.RLIMIT_NPROC] = int(Path("/proc/loadavg").read_text().split()[3].split("/")[1]) + MOST_THREADS
    return limits


class Watchdog:
    """Kills the processes of one sandbox when they are too many, and the largest when they hold too much memory."""

    def __init__(self, processes: Callable[[], list[int]]) -> None:
        self.reasons: list[str] = []  # one for each time that it stepped in
        self._processes, self._over = processes, threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._over.set()

    def _watch(self) -> None:
        while not self._over.wait(INTERVAL):
            self._look()

    def _look(self) -> None:
        import psutil

        sizes = {}
        for pid in self._processes():
            with suppress(psutil.Error):
                memory = (process := psutil.Process(pid)).memory_info()
                sizes[process] = memory.rss - getattr(memory, "shared", 0)
        most = int(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * MEMORY_SHARE)
        if len(sizes) > MOST_PROCESSES:
            doomed, reason = list(sizes), f"Commands started over {MOST_PROCESSES} processes, so all were killed."
        elif sum(sizes.values()) > most:
            doomed = [max(sizes, key=sizes.__getitem__)]
            reason = f"Commands held over {most >> 20:,} MiB of memory, so the largest process was killed."
        else:
            return
        self.reasons.append(reason)
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()

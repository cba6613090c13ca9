"""Helpers for tests of the shell. Processes are recognised by an argument that no other test uses."""

import time
import uuid

import psutil
import pytest

MODES = ["off", pytest.param("required", marks=pytest.mark.slow)]


def unique_nap():
    return f"300.{uuid.uuid4().int % 10**12}"


def napping(nap):
    return [process.pid for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", nap]]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def escapees(nap):
    """Four background processes, each harder to trace than the last."""
    return f"sleep {nap} & setsid sleep {nap} & (env -i setsid sleep {nap} &); (trap '' TERM HUP; sleep {nap} &) ; "

"""A long-running program that is spoken to on its standard input, such as a language server.

It is the one command of a shell of its own, so it gets a command's environment and sandbox, and ends with Pawl.
"""

import math
import os
import shlex
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from pawl.core.errors import Ended, PawlError
from pawl.core.settings import Sandbox
from pawl.core.text import clip
from pawl.workspace.shell import Shell

GRACE = 1  # seconds to end by itself, once its input has


class Program:
    """Whoever reads `output` closes it. It ends when the program does."""

    def __init__(self, root: Path, command: str, sandbox: Sandbox, env: Mapping[str, str] = {}) -> None:
        self._shell = Shell(root, sandbox, env)
        self._unsent: SimpleQueue[bytes] = SimpleQueue()
        self.ending = ""  # how it ended, with its error output; empty while it runs
        stdin, stdout = self._shell.tmp / "stdin", self._shell.tmp / "stdout"
        (its_input, our_output), (our_input, its_output) = _named_pipe(stdin), _named_pipe(stdout)
        self.output = os.fdopen(our_input, "rb")
        command = f"exec <{shlex.quote(str(stdin))} >{shlex.quote(str(stdout))}\n{command}"
        self._thread = threading.Thread(target=self._run, args=[command, its_input, its_output], daemon=True)
        self._thread.start()
        threading.Thread(target=self._write, args=[our_output], daemon=True).start()

    def send(self, data: bytes) -> None:
        """Never waits, not even for a program that has stopped reading."""
        self._unsent.put(data)

    def close(self) -> None:
        self._unsent.put(b"")
        self._thread.join(GRACE)
        while self._thread.is_alive():  # more than once only if the shell was still starting
            self._shell.stop()
            self._thread.join(0.05)
        self._shell.close()

    def _run(self, command: str, *its_ends: int) -> None:
        try:
            done = self._shell.run(command, math.inf)
            self.ending = f"it ended with exit code {done.code}. {clip(done.output.strip(), 600)}".strip()
        except (PawlError, OSError, Ended) as error:
            self.ending = f"it could not start. {error}"
        finally:
            self._shell.stop()  # a child that it left would hold the pipes open
            for end in its_ends:
                os.close(end)

    def _write(self, descriptor: int) -> None:
        with suppress(OSError), open(descriptor, "wb") as pipe:
            while data := self._unsent.get():
                pipe.write(data)
                pipe.flush()


def _named_pipe(path: Path) -> tuple[int, int]:
    """Both ends are opened here, so that neither side waits for the other to open its own."""
    os.mkfifo(path, 0o600)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(reader, True)
    return reader, os.open(path, os.O_WRONLY)

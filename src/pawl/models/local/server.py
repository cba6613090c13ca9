"""Serving a GGUF model on loopback, where llama.cpp speaks the Messages API."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import IO, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.models.local.download import model_file

CHILD = str(Path(__file__).with_name("child.py"))
LOAD_SECONDS = 600
HEADER_BYTES = 32 << 20  # room for a vocabulary, should it come before the context length
TRAINED_WINDOW = re.compile(rb"\.context_length\x04\0\0\0(.{4})", re.DOTALL)  # the key, the type uint32, the value


class Server(NamedTuple):
    url: str
    context_tokens: int  # the window that is really served


@contextmanager
def serve(name: str, context_tokens: int) -> Iterator[Server]:
    """Serve `local`, `local:OWNER/REPO`, `local:OWNER/REPO/FILE.gguf` or `local:PATH.gguf` until the block ends."""
    program = shutil.which("llama-server")
    if not program:
        require_extra("local", "xllamacpp")
    model = model_file(name)
    window, port = min(context_tokens, trained_window(model)), _free_port()
    command = [sys.executable, "-P", CHILD, str(model), str(port), str(window), program or ""]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True) as child,
    ):
        try:
            deadline = time.monotonic() + LOAD_SECONDS
            while not (served := _served_window(port)):
                if child.poll() is not None or time.monotonic() > deadline:
                    raise _did_not_start(program or "xllamacpp", model, log)
                time.sleep(0.05)
            yield Server(f"http://127.0.0.1:{port}", min(served, window))
        finally:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)


def trained_window(model: Path) -> int:
    """A larger window would only take memory. The gguf library needs seconds to read this one number."""
    with model.open("rb") as file:
        header = file.read(HEADER_BYTES)
    if not header.startswith(b"GGUF") or not (found := TRAINED_WINDOW.search(header)):
        raise PawlError(f"{model} is not a GGUF language model.", "Delete it and download it again, or name another.")
    return int.from_bytes(found[1], "little")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _served_window(port: int) -> int | None:
    """None until the model has loaded."""
    with suppress(OSError, HTTPException, ValueError), closing(HTTPConnection("127.0.0.1", port, timeout=5)) as server:
        server.request("GET", "/props")
        if (response := server.getresponse()).status == 200:
            return int(json.load(response)["default_generation_settings"]["n_ctx"])
    return None


def _did_not_start(program: str, model: Path, log: IO[bytes]) -> PawlError:
    log.seek(0)
    last_lines = "\n".join(log.read().decode(errors="replace").splitlines()[-8:])
    return PawlError(
        f"{program} could not serve {model}. Its log ends:\n{last_lines}",
        "If memory ran out, lower context.max_tokens in agent.yaml. If the file is damaged, delete it. "
        "If the architecture is unknown, put a newer llama-server on PATH.",
    )

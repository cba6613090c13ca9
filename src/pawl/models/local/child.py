"""The model server's process. It runs as a script, leading a process group: MODEL PORT WINDOW [LLAMA_SERVER].

Its standard input is a pipe from the runner, which closes however the runner ends, `kill -9` included.
"""

import os
import signal
import subprocess
import sys
import threading


def die_with_runner() -> None:
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def serve(model: str, port: str, window: str, program: str = "") -> int:
    """The chat page and the view of prompts are off: any page in the user's browser can reach loopback."""
    watcher = threading.Thread(target=die_with_runner, daemon=True)
    watcher.start()
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # on a busy machine, long spins starve the thread they wait for
    if program:
        address = ["--host", "127.0.0.1", "--port", port, "--no-webui", "--no-slots"]
        command = [program, "--model", model, "--ctx-size", window, "--parallel", "1", "--jinja", *address]
        return subprocess.call(command, stdin=subprocess.DEVNULL)
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path, options.n_ctx, options.n_parallel = model, int(window), 1
    options.hostnames, options.port = ["127.0.0.1"], int(port)
    options.ui = options.endpoint_slots = False
    try:
        _running = xllamacpp.Server(options)  # serves from its own threads for as long as it is referenced
    except RuntimeError:
        return 1  # llama.cpp has logged why
    watcher.join()
    return 0


if __name__ == "__main__":
    os._exit(serve(*sys.argv[1:]))

"""Hand one step to the browser, which is started if need be, and print the path of a file that holds its answer."""

import json
import os
import shutil
import socket
import sys
import tempfile
import zlib


def main(setup: str, step: str) -> None:
    os.chdir(os.environ["TMPDIR"])  # a socket's path may be only about 100 bytes long
    name = f"browser-{zlib.crc32(setup.encode()):x}"
    with socket.socket(socket.AF_UNIX) as channel:
        if channel.connect_ex(name):
            start(name, setup)
            channel.connect(name)
        with tempfile.NamedTemporaryFile(dir=os.environ["TMPDIR"], delete=False) as answer:
            try:
                channel.sendall(step.encode() + b"\n")
                shutil.copyfileobj(channel.makefile("rb"), answer)
            except ConnectionError:
                pass
            if not answer.tell():
                with open(f"{name}.log", errors="replace") as log:
                    sys.exit(log.read().strip() or "The page stopped answering. A script may be in an endless loop.")
    print(answer.name)


def start(name: str, setup: str) -> None:
    """The socket listens before the fork, so a step can be sent while the browser starts."""
    if os.path.lexists(name):
        os.unlink(name)
    with socket.create_server(name, family=socket.AF_UNIX) as listener, open(f"{name}.log", "w") as log:
        if os.fork() == 0:
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())
            try:
                from .server import serve

                serve(listener, json.loads(setup))
            except Exception as error:
                print(error, flush=True)
            finally:
                os._exit(1)


main(*sys.argv[1:])

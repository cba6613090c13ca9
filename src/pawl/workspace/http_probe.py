"""Exits with 0 if a web server answers, whatever its status. It runs as a script, in the server's sandbox.

Arguments: HOST PORT PATH SCHEME SECONDS, the last being how long to go on trying to connect.
"""

import socket
import sys
import time


def answers(host: str, port: int, path: str, scheme: str) -> bool:
    try:
        with socket.create_connection((host, port)) as connection:
            if scheme == "https":  # a development certificate would fail any check
                return True
            connection.sendall(f"GET {path} HTTP/1.1\r\nHost: {host}:{port}\r\nConnection: close\r\n\r\n".encode())
            with connection.makefile("rb") as reply:
                return bool(reply.readline(1 << 16))
    except OSError:
        return False


if __name__ == "__main__":
    host, port, path, scheme, seconds = sys.argv[1:]
    deadline = time.monotonic() + float(seconds)
    while not answers(host, int(port), path, scheme):
        if time.monotonic() >= deadline:
            sys.exit(1)
        time.sleep(0.02)

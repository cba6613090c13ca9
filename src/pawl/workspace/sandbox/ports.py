"""sandbox.ports: a socket that listens inside the sandbox is served from outside, by the host's same port."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress


class Forwarder:
    def __init__(self, descriptor: int) -> None:
        self.listener = socket.socket(fileno=descriptor)
        self.listener.set_inheritable(False)
        self.port = self.listener.getsockname()[1]
        in_background(self.serve)

    def serve(self) -> None:
        with suppress(OSError), self.listener:
            while True:
                in_background(self.join, self.listener.accept()[0])

    def join(self, inside: socket.socket) -> None:
        with suppress(OSError), inside, socket.create_connection(("localhost", self.port)) as outside:
            replies = in_background(copy, outside, inside)
            copy(inside, outside)
            replies.join()

    def close(self) -> None:
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)  # unlike close, this wakes accept


def copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def in_background(work: Callable[..., None], *sockets: socket.socket) -> threading.Thread:
    thread = threading.Thread(target=work, args=sockets, daemon=True)
    thread.start()
    return thread

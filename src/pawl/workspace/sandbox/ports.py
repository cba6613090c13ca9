"""A socket that listens inside the sandbox is served from outside: for sandbox.ports, by the host's same port."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress


class Server:
    """Hands each connection to `handle`, in a thread of its own."""

    def __init__(self, descriptor: int) -> None:
        self.listener = socket.socket(fileno=descriptor)
        self.listener.set_inheritable(False)
        self.port = self.listener.getsockname()[1]
        in_background(self._accept)

    def handle(self, client: socket.socket) -> None:
        raise NotImplementedError

    def close(self) -> None:
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)  # unlike close, this wakes accept

    def _accept(self) -> None:
        with suppress(OSError), self.listener:
            while True:
                in_background(self._serve, self.listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client:
            self.handle(client)


class Forwarder(Server):
    def handle(self, client: socket.socket) -> None:
        with socket.create_connection(("localhost", self.port)) as server:
            splice(client, server)


class Decoy(Server):
    """Tells which of the host's ports a test wants, without letting it through."""

    def __init__(self, descriptor: int, knock: Callable[[int], None]) -> None:
        self._knock = knock
        super().__init__(descriptor)

    def handle(self, client: socket.socket) -> None:
        self._knock(self.port)


def splice(client: socket.socket, server: socket.socket) -> None:
    """Copy both ways until both have ended, however long they are silent."""
    client.settimeout(None)
    server.settimeout(None)
    replies = in_background(copy, server, client)
    copy(client, server)
    replies.join()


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

"""The HTTP proxy through which a sandbox reaches sandbox.hosts. It runs outside, and never looks into TLS."""

import base64
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pawl.workspace.sandbox.hosts import LOOPBACK, allows
from pawl.workspace.sandbox.ports import Server, splice

TIMEOUT = 30  # seconds, to connect and to read a request's head
LONGEST_HEAD = 65_536  # bytes
HOP_HEADERS = ("connection", "keep-alive", "proxy-connection", "proxy-authorization")
VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")


class Request(NamedTuple):
    host: str
    port: int
    head: bytes  # as the server is to get it; empty for a tunnel


class Proxy(Server):
    """An HTTP proxy on a listening socket, which reaches only `hosts`. It has `port`, and the hosts `refused`."""

    def __init__(self, descriptor: int, hosts: Sequence[str], upstream: str = "") -> None:
        self.hosts, self._upstream = hosts, upstream
        self.refused: list[str] = []
        super().__init__(descriptor)

    def variables(self) -> dict[str, str]:
        """What makes clients use it."""
        direct = dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(LOOPBACK))
        return dict.fromkeys(VARIABLES, f"http://127.0.0.1:{self.port}") | direct | {"NODE_USE_ENV_PROXY": "1"}

    def handle(self, client: socket.socket) -> None:
        try:
            request = parse(read_head(client))
        except ValueError:
            return reply(client, "400 Bad Request", "This is an HTTP proxy. Send CONNECT, or a whole http:// URL.")
        if not allows(self.hosts, request.host, request.port):  # decided by name, so nothing is even looked up
            self.refused.append(request.host)
            return reply(client, "403 Forbidden", f"{request.host} is not in sandbox.hosts.")
        try:
            server = connect(request.host, request.port, self._upstream)
        except (OSError, ValueError) as error:
            return reply(client, "502 Bad Gateway", f"Cannot reach {request.host}:{request.port}: {error}")
        with server:
            if request.head:
                server.sendall(request.head)
            else:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            return splice(client, server)


def parse(head: str) -> Request:
    """A plain request gets a connection of its own, since the client's next one may be for another host."""
    first, *headers = head.split("\r\n")
    method, target, version = first.split(" ")
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    if not url.hostname or (method != "CONNECT" and url.scheme != "http"):
        raise ValueError(target)
    if method == "CONNECT":
        return Request(url.hostname, url.port or 443, b"")
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [header for header in headers if header.partition(":")[0].lower() not in HOP_HEADERS]
    lines = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
    return Request(url.hostname, url.port or 80, "\r\n".join(lines).encode("latin-1"))


def connect(host: str, port: int, upstream: str = "") -> socket.socket:
    """Through `upstream`, or the user's own proxy if their environment names one."""
    from urllib.request import getproxies, proxy_bypass

    if not (proxy := upstream or getproxies().get("https")) or host in LOOPBACK or proxy_bypass(host):
        return socket.create_connection((host, port), TIMEOUT)
    url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    lines = [f"CONNECT {host}:{port} HTTP/1.1", f"Host: {host}:{port}"]
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}")
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}")
    server = socket.create_connection((url.hostname, url.port or 80), TIMEOUT)
    try:
        server.sendall("\r\n".join([*lines, "", ""]).encode())
        status = read_head(server).partition("\r\n")[0].partition(" ")[2]
        if not status.startswith("200"):
            raise OSError(f"the proxy in HTTPS_PROXY answered {status}")
    except (OSError, ValueError):
        server.close()
        raise
    return server


def read_head(source: socket.socket) -> str:
    """A byte at a time, so that what follows the head stays in the socket."""
    source.settimeout(TIMEOUT)
    head = bytearray()
    while not head.endswith(b"\r\n\r\n"):
        if len(head) > LONGEST_HEAD or not (byte := source.recv(1)):
            raise ValueError("the message has no end")
        head += byte
    return head[:-4].decode("latin-1")


def reply(client: socket.socket, status: str, text: str) -> None:
    body = f"[sandbox] {text}\n".encode(errors="replace")
    client.sendall(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)
    client.shutdown(socket.SHUT_WR)
    with suppress(OSError):
        while client.recv(1 << 16):  # closing with a body unread would reset the connection, and lose the reply
            pass

"""One GET, within limits. The socket is opened here, so the address that was checked is the one that is reached."""

import socket
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from email.message import Message
from http.client import HTTPConnection, HTTPException, IncompleteRead
from typing import Any, NamedTuple
from urllib.parse import quote, urldefrag, urljoin, urlsplit

from pawl import ToolError

from ._extra import extra

PORTS = {"http": 80, "https": 443}
REDIRECTS = (301, 302, 303, 307, 308)
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Pawl)", "Accept": "text/html, */*;q=0.8", "Accept-Encoding": "gzip"}
PLAIN = "!#$%&'()*+,/:;=?@[]"  # in a URL, besides letters and digits
Guard = Callable[[str, str], bool]  # (host, numeric address) -> whether it may be reached


class Response(NamedTuple):
    url: str
    status: int
    headers: Message
    body: bytes


def download(url: str, limits: Mapping[str, Any], guard: Guard, advice: str = "Try another source.") -> Response:
    deadline = time.monotonic() + limits["timeout"]
    try:
        for _ in range(limits["max_redirects"] + 1):
            response = _get(urldefrag(url.strip()).url, limits["max_bytes"], deadline, guard)
            if response.status not in REDIRECTS or not (target := response.headers["Location"]):
                return response
            url = urljoin(url, quote(target, PLAIN, encoding="latin-1"))  # as http.client decoded it
    except TimeoutError:
        raise ToolError(f"The server took over {limits['timeout']:g} seconds. {advice}") from None
    except (OSError, HTTPException, ValueError, zlib.error) as error:
        raise ToolError(f"The address could not be fetched: {error}. {advice}") from None
    raise ToolError(f"The address redirects more than {limits['max_redirects']} times. {advice}")


def _get(url: str, most: int, deadline: float, guard: Guard) -> Response:
    parts = urlsplit(url)
    if parts.scheme not in PORTS or not parts.hostname or parts.username is not None:
        raise ToolError("Only http:// and https:// addresses, with no user name, can be fetched.")
    host, port = parts.hostname, parts.port or PORTS[parts.scheme]
    with closing(HTTPConnection(host, port)) as connection:
        connection.default_port = PORTS[parts.scheme]  # which the Host header leaves out
        connection.sock = _connect(host, port, deadline, guard)
        with _cut_at(deadline, connection.sock):
            if parts.scheme == "https":
                connection.sock = _tls().wrap_socket(connection.sock, server_hostname=host)
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request("GET", quote(target, PLAIN), headers=HEADERS)
            with connection.getresponse() as reply:
                body = reply.read(most + 1) if reply.status == 200 else b""
                if reply.length and reply.status == 200 and len(body) <= most:
                    raise IncompleteRead(body, reply.length)
    if len(body) <= most and "gzip" in reply.headers.get("Content-Encoding", "").lower():
        body = zlib.decompressobj(zlib.MAX_WBITS + 16).decompress(body, most + 1)
    if len(body) > most:
        raise ToolError(f"The page is larger than {most:,} bytes. Try another source.")
    return Response(url, reply.status, reply.headers, body)


def _connect(host: str, port: int, deadline: float, guard: Guard) -> socket.socket:
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not (addresses := [address for address in found if guard(host, address)]):
        raise ToolError(f"{host} is a private address. Only the user can allow it, under `research.allow_private`.")
    for index, address in enumerate(addresses[:-1]):  # each gets its share of the time, in case it never answers
        with suppress(OSError):
            return _open(address, port, (deadline - time.monotonic()) / (len(addresses) - index))
    return _open(addresses[-1], port, deadline - time.monotonic())


def _open(address: str, port: int, seconds: float) -> socket.socket:
    opened = socket.create_connection((address, port), max(seconds, 0.001))
    opened.settimeout(None)
    return opened


@contextmanager
def _cut_at(deadline: float, connection: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts over with each byte, so a slow server could hold it for ever."""

    def cut() -> None:
        with suppress(OSError):
            twin.shutdown(socket.SHUT_RDWR)

    with connection.dup() as twin:  # TLS takes the original over
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.start()
        try:
            yield
        except (OSError, HTTPException):
            if time.monotonic() < deadline:
                raise
        finally:
            timer.cancel()
    if time.monotonic() >= deadline:
        raise TimeoutError


def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(extra("certifi").where())  # some Pythons, on macOS above all, come with no roots
    return context

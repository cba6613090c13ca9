"""A loopback server for Claude Code's hook events, so that an unattended session's hooks run inside the runner."""

import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

from pawl.engines.claude_code.transcript import Json

HOOK_TIMEOUT = 3600  # seconds that Claude Code waits for an answer; a hook may be asking a person


class Listener(TCPServer):
    """`handle_request` serves one event in the caller's thread, so a hook's `Ended` unwinds the session as usual."""

    timeout = 0.05
    request_queue_size = 128

    def __init__(self, answer: Callable[[Json], Json]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.secret = answer, f"/{secrets.token_hex(16)}"
        self.port = self.server_address[1]

    def settings(self, events: Sequence[str]) -> Json:
        url = f"http://127.0.0.1:{self.port}{self.secret}"
        hook = {"type": "http", "url": url, "timeout": HOOK_TIMEOUT, "onFailure": "block"}
        return {"disableAllHooks": False, "hooks": {event: [{"hooks": [hook]}] for event in events}}

    def handle_error(self, *_: object) -> None:
        raise  # a fault in the runner must end the session, not let it go on unguarded


class Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = 10

    def do_POST(self) -> None:
        if not secrets.compare_digest(self.path.encode(), self.server.secret.encode()):
            return self.send_error(404)
        body = json.dumps(self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        head = f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        with suppress(ConnectionError):  # it has stopped waiting
            self.wfile.write((head + body).encode())
        return None

    def log_message(self, *_: object) -> None:
        """The journal is the log."""

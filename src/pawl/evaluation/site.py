"""A folder served on loopback, for scenarios whose agent reads the web."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Pages(SimpleHTTPRequestHandler):
    server: ThreadingHTTPServer

    def do_GET(self) -> None:
        path = Path(self.translate_path(self.path))
        if not (path := path / "index.html" if path.is_dir() else path).is_file():
            return self.send_error(404)
        body = path.read_bytes().replace(b"${port}", b"%d" % self.server.server_port)
        by_content = "application/json" if body.lstrip()[:1] in (b"{", b"[") else "text/html"
        self.send_response(200)
        self.send_header("Content-Type", f"{self.guess_type(path) if path.suffix else by_content}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, format: str, *arguments: object) -> None:
        """The trace has the requests."""


@contextmanager
def serving(folder: Path) -> Iterator[int]:
    """Yields the port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Pages, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()

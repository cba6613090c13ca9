"""A web server for tests of the proxy. 127.0.0.2 is loopback too, but clients send it to a proxy as any other host."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def web_server(address="127.0.0.2", files=None):
    """Serves `files`, or else says what it was asked. The server has `.host`, `.url` and `.requests`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            server.requests.append(self)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = f"{self.command} {self.path} {len(sent)}".encode() if files is None else files.get(self.path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body or b"")

        do_POST = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((address, 0), Handler) as server:
        server.requests, server.host = [], f"{address}:{server.server_port}"
        server.url = f"http://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

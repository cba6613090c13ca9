"""Web sites on loopback. By name, `localhost` and `127.0.0.1` are two."""

import json
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

FILLER = "The harbour board meets each month, and it prints the minutes of every meeting for the town to read. "


def article(words, title="The bridge", head=""):
    return (
        f"<html><head><title>{title}</title>{head}</head><body><nav><a href='/'>Sign up now</a></nav>"
        f"<article><p>{words}</p><p>{FILLER * 3}</p></article><script>track()</script></body></html>"
    )


def self_signed(folder, name):
    """A server's TLS settings for a name such as DNS:localhost. The certificate is `cert` in that folder."""
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run([*make.split(), "-addext", f"subjectAltName={name}"], cwd=folder, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    return tls


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        with suppress(OSError):  # the client hangs up at its limits
            self.server.routes.get(urlsplit(self.path).path, lambda request: request.send_error(404))(self)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.asked = {}, []
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def serve(self, path, body="", status=200, **headers):
        """Returns the address. A dict is sent as JSON, and a header of None is left out."""
        body = json.dumps(body) if isinstance(body, dict) else body
        data = body.encode() if isinstance(body, str) else body

        def answer(request):
            request.send_response(status)
            for name, value in {"Content_Type": "text/html", "Content_Length": len(data), **headers}.items():
                if value is not None:
                    request.send_header(name.replace("_", "-"), value)
            request.end_headers()
            request.wfile.write(data)

        self.routes[path] = answer
        return self.url + path


def elsewhere(url):
    return url.replace("127.0.0.1", "localhost")

"""Rate limits, outages and redirects, from a server on loopback whose replies are scripted."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from web import web_server

from pawl.core.errors import PawlError
from pawl.forge.connect import Address
from pawl.forge.http import Http

TOKEN = "token-0123456789"
OK, OUTAGE, HANG_UP = (200, {"done": True}, {}), (502, {}, {}), None


def http_to(api, token=TOKEN):
    return Http(Address("github", "forge.test", api, "acme/shop"), token, {})


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("pawl.forge.http.time", SimpleNamespace(sleep=waits.append, time=lambda: 1000))
    return waits


@pytest.fixture
def scripted(waits):
    """Has `.replies`, each a status, a body and headers; `.calls`; and `.http`, a client."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.calls.append(f"{self.command} {self.path}")
            if reply := server.replies.pop(0):
                status, body, headers = reply
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_PATCH = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.http = [], http_to(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        ((429, {}, {"Retry-After": "7"}), 7),
        ((429, {}, {"Retry-After": "0"}), 1),
        ((403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1030"}), 31),
        ((403, {"message": "You have exceeded a secondary rate limit."}, {}), 60),
    ],
)
def test_even_a_post_waits_for_a_rate_limit(scripted, waits, limit, seconds):
    scripted.replies = [limit, OK]
    assert scripted.http.post("pulls") == {"done": True}
    assert waits == [seconds]


@pytest.mark.parametrize(("seconds", "waited"), [(3600, []), (80, [80, 80])])
def test_the_wait_is_bounded(scripted, waits, seconds, waited):
    scripted.replies = [(429, {}, {"Retry-After": seconds})] * 9
    with pytest.raises(PawlError, match=f"rate limit of forge.test holds for {seconds} more seconds"):
        scripted.http.get("pulls")
    assert waits == waited


@pytest.mark.parametrize("method", ["get", "patch"])
def test_reads_and_edits_outlast_a_short_outage(scripted, method):
    scripted.replies = [OUTAGE, HANG_UP, OK, *[OUTAGE] * 4]
    assert getattr(scripted.http, method)("pulls/1") == {"done": True}
    with pytest.raises(PawlError, match=r"not answering \(status 502\)"):
        getattr(scripted.http, method)("pulls/1")


@pytest.mark.parametrize("failure", [OUTAGE, HANG_UP])
def test_a_post_that_may_have_been_carried_out_is_not_repeated(scripted, failure):
    scripted.replies = [failure, OK]
    with pytest.raises(PawlError, match="may have carried it out"):
        scripted.http.post("pulls")
    assert len(scripted.calls) == 1


def test_a_post_that_never_left_is_tried_again(waits):
    with pytest.raises(PawlError, match="not answering"):
        http_to("http://127.0.0.1:9").post("pulls")
    assert waits == [1, 2, 4]


def test_a_refusal_gives_its_reason_without_the_token(scripted, waits):
    limits = {"x-ratelimit-remaining": "99", "x-ratelimit-reset": int(time.time())}
    scripted.replies = [(403, {"message": f"{TOKEN} may not"}, limits)]
    with pytest.raises(PawlError, match=r"POST /repos/acme/shop/pulls \(403\): \[token\] may not\nLet the token write"):
        scripted.http.post("pulls")
    assert not waits


def test_the_token_stays_with_its_host(scripted):
    with web_server() as other:
        link = {"Link": f'<{other.url}/elsewhere?after=abc>; rel="next"'}
        scripted.replies = [(200, [1], link), (200, [2], {}), (302, {}, {"Location": f"{other.url}/log"})]
        assert list(scripted.http.pages("pulls")) == [1, 2]
        assert scripted.calls[1] == "GET /repos/acme/shop/pulls?after=abc"
        scripted.http.send("GET", "logs")
        assert [(each.path, each.headers["Authorization"]) for each in other.requests] == [("/log", None)]


def test_a_redirected_post_is_not_taken_for_done(scripted):
    scripted.replies = [(301, {}, {"Location": "/repos/acme/store/pulls"}), OK]
    with pytest.raises(PawlError, match="may have moved"):
        scripted.http.post("pulls")


def test_an_address_that_is_no_api(scripted):
    scripted.replies = [(200, b"<html>Sign in</html>", {})]
    for http in (scripted.http, http_to("forge.test/api")):
        with pytest.raises(PawlError, match=r"`forge\.api`"):
            http.get("")


@pytest.mark.parametrize("token", ["secret\nline", "“secret”"])
def test_a_mangled_token_is_not_shown(token):
    with pytest.raises(PawlError, match="Check GH_TOKEN") as raised:
        http_to("http://127.0.0.1:9", token)
    assert "secret" not in str(raised.value)

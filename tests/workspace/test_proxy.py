"""sandbox.hosts and its proxy. Every address that is tried belongs to a server that the test starts on loopback."""

import base64
import random
import socket
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
from web import web_server

from pawl.core.settings import Sandbox
from pawl.workspace.sandbox import proxy as proxying
from pawl.workspace.sandbox.hosts import allows, entry_for, loopback_ports
from pawl.workspace.sandbox.proxy import Proxy, parse
from pawl.workspace.shell import Shell


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        (
            "api.example.com",
            ["api.example.com:443", "API.example.com.:80"],
            ["example.com:443", "xapi.example.com:443"],
        ),
        ("*.Example.com", ["a.example.com:1", "a.b.example.com:2"], ["example.com:1", "notexample.com:1"]),
        ("example.com:8443", ["example.com:8443"], ["example.com:443", "example.com.other.test:8443"]),
    ],
)
def test_an_entry_allows_its_name_and_port_and_no_other(entry, allowed, refused):
    passed = [each for each in (*allowed, *refused) if allows([entry], each.split(":")[0], int(each.split(":")[1]))]
    assert passed == allowed


def test_a_url_gives_the_entry_for_its_server_alone():
    urls = [
        "https://me:word@Example.com/a",
        "http://localhost:4873",
        "http://[::1]:99/",
        "file:///a",
        "https://*.a",
        "x",
    ]
    entries = ["example.com:443", "localhost:4873", "::1:99"]
    assert list(map(entry_for, urls)) == [*entries, None, None, None]
    assert loopback_ports(entries) == {4873, 99}


def test_any_head_is_parsed_or_refused_and_keeps_no_proxy_login():
    chance, parsed = random.Random(1), 0
    pieces = ["GET ", "CONNECT ", "http://", "a", ":", "8", "/", "@", "[", "?", "é", " ", "\n"]
    for _ in range(3000):
        start = chance.choice(["GET http://", "CONNECT ", ""])
        head = f"{start}{''.join(chance.choices(pieces, k=4))} HTTP/1.1\r\nProxy-Authorization: word"
        try:
            request = parse(head)
        except ValueError:
            continue
        parsed += 1
        assert request.host and 0 < request.port < 65536 and b"word" not in request.head
    assert 100 < parsed < 2900


@contextmanager
def proxy_for(*hosts):
    with closing(Proxy(socket.create_server(("127.0.0.1", 0)).detach(), hosts)) as proxy:
        yield proxy


def ask(proxy, server, tunnel, body=None):
    with closing(HTTPConnection("127.0.0.1", proxy.port, timeout=20)) as client:
        if tunnel:
            client.set_tunnel(server.host)
        try:
            client.request("POST" if body else "GET", "/a?b" if tunnel else f"{server.url}/a?b", body)
        except OSError as error:
            return str(error)
        response = client.getresponse()
        return f"{response.status} {response.read().decode()}"


@pytest.mark.parametrize("tunnel", [False, True])
def test_a_listed_server_is_reached_and_another_never_hears_of_it(tunnel):
    with web_server("127.0.0.1") as listed, web_server("127.0.0.1") as other, proxy_for(listed.host) as proxy:
        assert ask(proxy, listed, tunnel, b"x" * 3_000_000) == "200 POST /a?b 3000000"
        assert "403" in ask(proxy, other, tunnel, b"x" * 3_000_000)
    assert (other.requests, proxy.refused) == ([], ["127.0.0.1"])


def test_a_server_that_is_down_and_a_request_that_is_not_http_are_explained():
    with web_server("127.0.0.1") as server:
        pass
    with proxy_for(server.host) as proxy, socket.create_connection(("127.0.0.1", proxy.port)) as client:
        assert ask(proxy, server, False).startswith(f"502 [sandbox] Cannot reach {server.host}")
        client.sendall(b"hello\r\n\r\n")
        assert client.recv(99).startswith(b"HTTP/1.1 400")


def test_the_users_own_proxy_is_used_with_its_login(monkeypatch):
    """It plays the server too, so the name is never looked up."""
    with socket.create_server(("127.0.0.1", 0)) as theirs, proxy_for("inside.test") as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:w%40rd@127.0.0.1:{theirs.getsockname()[1]}")
        for status, expected in [("200 OK", b"through"), ("407 Who?", b"answered 407 Who?")]:
            with socket.create_connection(("127.0.0.1", proxy.port)) as client, client.makefile("rb") as replies:
                client.sendall(b"CONNECT inside.test:443 HTTP/1.1\r\n\r\n")
                with theirs.accept()[0] as link:
                    head = proxying.read_head(link)
                    link.sendall(f"HTTP/1.1 {status}\r\n\r\nthrough".encode())
                assert expected in replies.read()
    assert head.startswith("CONNECT inside.test:443 ") and base64.b64encode(b"me:w@rd").decode() in head


def fetch(url):
    return f"python -c \"from urllib.request import urlopen; print(urlopen('{url}/').read().decode())\""


@pytest.mark.slow
def test_a_command_reaches_the_listed_hosts_and_its_own_servers_and_nothing_else(tmp_path):
    with web_server() as listed, web_server("127.0.0.3") as other, web_server("127.0.0.1") as local:
        sandbox = Sandbox("required", hosts=(listed.host, local.host))
        with Shell(tmp_path, sandbox) as shell:
            assert [shell.run(fetch(each.url), 60).output for each in (listed, local)] == ["GET / 0\n"] * 2
            refused = shell.run(fetch(other.url), 60).output
            assert refused.endswith("127.0.0.3 may not be reached. sandbox.hosts in agent.yaml opens a host.\n")
            assert shell.run(f"no_proxy='*' {fetch(listed.url)}", 60).code == 1
            assert shell.run("false", 60).output == ""
            shell.run("python -m http.server 8123 --bind 127.0.0.1 &", 30)
            shell.run("until (: </dev/tcp/127.0.0.1/8123); do sleep 0.05; done", 30)
            assert "Directory listing" in shell.run(fetch("http://localhost:8123"), 60).output
    assert (len(listed.requests), other.requests) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize("with_proxy", [False, True])
@pytest.mark.parametrize("command", ["npm install --loglevel http --registry {} a", "pip download --index-url {} a"])
def test_a_package_manager_is_refused_with_a_hint(tmp_path, command, with_proxy):
    with web_server() as listed, web_server("127.0.0.3") as other:
        sandbox = Sandbox("required", hosts=(listed.host,) if with_proxy else ())
        with Shell(tmp_path, sandbox) as shell:
            done = shell.run(command.format(other.url), 120)
    assert done.code == 1 and "[sandbox]" in done.output and not other.requests
    assert "Retrying" not in done.output and "attempt 2" not in done.output


@pytest.mark.slow
def test_without_hosts_no_proxy_is_named_since_that_would_upset_tests_that_mock_http(tmp_path):
    with Shell(tmp_path, Sandbox("required")) as shell:
        assert shell.run("env | grep -i _proxy=", 60)[:2] == (1, "")

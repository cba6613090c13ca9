"""The line added to a failure names the setting that would have let the command through."""

import tempfile

import pytest

from pawl.core.settings import Sandbox
from pawl.workspace.sandbox.hints import sandbox_hint
from pawl.workspace.sandbox.policy import Policy

OFFLINE = [
    "curl: (6) Could not resolve host: example.com",
    "npm error code EAI_AGAIN",
    "socket.gaierror: [Errno -3] Temporary failure in name resolution",
    "dial udp 192.0.2.1:53: connect: network is unreachable",
]


def hint(output, **settings):
    return sandbox_hint(output, Sandbox("auto", **settings), Policy({}))


@pytest.mark.parametrize("output", OFFLINE)
def test_a_network_failure_names_the_setting_unless_it_is_already_open(output):
    assert "sandbox.network" in hint(output)
    assert hint(output, network=True) is None


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Error: connect ECONNREFUSED 127.0.0.1:6379", "sandbox.ports"),
        ("Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", "sockets are hidden"),
        ("EROFS: read-only file system, mkdir '/app/node_modules/left-pad'", "add_dependency"),
        ("at node_modules/a.js:1\nEROFS: read-only file system, open '/home/me/.gitignore'", "opens other paths"),
        ("touch: /Users/me/notes: Operation not permitted", "opens other paths"),
        ("fatal: Unable to create '/p/.git/index.lock': Permission denied", "Pawl does the committing"),
        ("npm error EPERM: operation not permitted, mkdir '/p/node_modules/a'", "add_dependency"),
        ("Error: connect EPERM 192.0.2.1:443 - Local (0.0.0.0:0)", "sandbox.network"),
        ("Error: connect EACCES 127.0.0.1:6379", "sandbox.ports"),
    ],
)
def test_other_failures_name_their_own_way_in(output, expected):
    assert expected in hint(output)


def test_a_file_is_said_to_be_hidden_only_if_the_host_has_it():
    with tempfile.NamedTemporaryFile(dir="/tmp") as file:
        output = f"bash: line 3: {file.name}: No such file or directory"
        assert f"{file.name} exists" in hint(output)
    assert hint(output) is None


def test_an_ordinary_failure_gets_no_hint():
    assert hint("FAILED test_network.py::test_connect - AssertionError") is None

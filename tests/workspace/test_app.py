"""The app's server: a real one, in the real sandbox."""

import socket

import pytest
from repos import make_repo, put
from suites import app_shell

from pawl.workspace.app import AppDown

SERVER = """\
import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    with server.accept()[0] as client:
        client.recv(9999)
        client.sendall(f"HTTP/1.0 404 No\\r\\n\\r\\nfirst {os.getpid()}".encode())
"""
GET = 'exec 3<>/dev/tcp/127.0.0.1/$PORT; printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3; tail -1 <&3'


@pytest.fixture
def root(tmp_path):
    return make_repo(tmp_path / "app", {"server.py": SERVER})


@pytest.mark.parametrize("mode", ["off", pytest.param("required", marks=pytest.mark.slow)])
def test_the_app_restarts_for_new_code_and_a_stopped_shell_and_for_nothing_else(root, mode):
    with app_shell(root, mode) as shell:
        url = shell.serve()
        first = shell.run(GET, 10).output
        assert first.startswith("first") and shell.run("echo $APP_URL", 10).output.strip() == url
        bystander = shell.run("sleep 60 >/dev/null & echo $!", 10).output
        put(root, {"data.sqlite": "a row"})
        assert shell.serve() == url and shell.run(GET, 10).output == first
        put(root, {"server.py": SERVER.replace("first", "second")})
        assert shell.serve() == url and shell.run(GET, 10).output.startswith("second")
        assert shell.run(f"kill {bystander}", 10).code == 0
        shell.stop()
        assert shell.serve() == url and shell.run(GET, 10).output.startswith("second")
        shell.stop_app()
        assert shell.run(GET, 10).code and not shell.processes()


def test_each_job_has_a_port_of_its_own_which_is_free_afterwards(root):
    with app_shell(root) as one, app_shell(root) as other:
        assert one.serve() != other.serve()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(one.env["PORT"])))


def test_a_server_that_dies_gives_its_log_and_is_tried_again_only_on_new_code(root):
    put(root, {"server.py": "open('starts.log', 'a').write('x')\nraise KeyError('a clue')"})
    with app_shell(root) as shell:
        for _ in range(2):
            with pytest.raises(AppDown, match=r"(?s)ended before it answered.*a clue"):
                shell.serve()
        assert (root / "starts.log").read_text() == "x"
        put(root, {"server.py": SERVER})
        assert shell.serve()


def test_a_server_that_never_answers_is_ended(root):
    with app_shell(root, command="echo on 3000; sleep 60", timeout=0.2) as shell:
        with pytest.raises(AppDown, match=r"(?s)did not answer at http://localhost:\d+.*on 3000"):
            shell.serve()
        assert not shell.processes()


def test_another_server_at_a_fixed_address_is_not_taken_for_the_app(root):
    with app_shell(root) as other, app_shell(root, url=other.serve()) as shell:
        assert "Something else answers" in shell.offer_app()

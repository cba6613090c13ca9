"""What differs on macOS. On Linux its code paths are switched on by hand; the workflow also runs this file on a Mac."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from host import solve
from repos import make_repo
from shells import eventually, napping, unique_nap

from pawl.core.settings import Sandbox
from pawl.workspace import connection, leftovers, supervisor
from pawl.workspace.sandbox import policy, seatbelt
from pawl.workspace.shell import Shell

PYTHON = shlex.quote(sys.executable)
RUNNER = """
import sys
from pathlib import Path
from pawl.workspace import connection
from pawl.workspace.shell import Shell

connection.SCRIPT = sys.argv[1]
shell = Shell(Path.cwd())
shell.run(sys.argv[2], 30)
input("started\\n")
"""


@pytest.fixture
def no_adoption(tmp_path, monkeypatch):
    """A supervisor that, as on macOS, loses sight of orphans, and fails on an empty list of descriptors."""
    script = tmp_path / "supervisor.py"
    script.write_text(
        "import ctypes, runpy, shutil, socket, sys\n"
        "send = socket.send_fds\n"
        "socket.send_fds = lambda to, data, fds: send(to, data, fds) if fds else sys.exit('empty SCM_RIGHTS')\n"
        f"sys.platform = 'darwin'\nrunpy.run_path({connection.SCRIPT!r}, run_name='__main__')\n"
    )
    monkeypatch.setattr(connection, "SCRIPT", str(script))
    monkeypatch.setattr(supervisor, "LINUX", False)
    return script


@pytest.fixture
def user_temp(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T"
    folder.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    for module in (leftovers, policy, seatbelt):
        monkeypatch.setattr(module, "darwin_temp_dir", lambda: folder)
    return folder


def test_orphans_with_no_visible_environment_are_listed_and_killed_and_no_bystander(no_adoption, tmp_path):
    nap, other = unique_nap(), unique_nap()
    with Shell(tmp_path) as shell, Shell(tmp_path) as neighbour:
        neighbour.run(f"env -i sleep {other} &", 30)
        shell.run(f"env -i sleep {nap} & set -m; env -i sleep {nap} &", 30)  # the second has a group of its own
        assert eventually(lambda: len(napping(nap)) == 2)
        assert shell.processes() == napping(nap)
        shell.stop()
        assert napping(nap) == []
        assert napping(other)


def test_an_ended_commands_group_dies_with_a_killed_runner(no_adoption, tmp_path):
    nap = unique_nap()
    arguments = [sys.executable, "-c", RUNNER, no_adoption, f"env -i sleep {nap} &"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        assert runner.stdout.readline() == b"started\n"
        assert eventually(lambda: napping(nap))
        os.kill(runner.pid, signal.SIGKILL)
    assert eventually(lambda: not napping(nap))


def test_a_socket_stays_open_until_the_supervisor_has_it(tmp_path):
    link = connection.Connection(tmp_path, {})
    lines = []
    with link.control, link.far, open(os.devnull) as output:
        sender = threading.Thread(target=lambda: lines.append(link.send(["true"], tmp_path, {}, "", output.fileno())))
        sender.start()
        sender.join(0.2)
        assert sender.is_alive()
        _, descriptors, _, _ = socket.recv_fds(link.far, 1, 3)
        os.write(descriptors[0], supervisor.RECEIVED)
        sender.join()
        assert b'["true"]' in os.read(descriptors[0], 1000)
    for descriptor in (*descriptors, lines[0].detach()):
        os.close(descriptor)


def test_tmpdir_leaves_room_for_a_sockets_name(user_temp, tmp_path):
    with Shell(tmp_path) as shell:
        result = shell.run(f"{PYTHON} -c 'import multiprocessing; multiprocessing.Manager().shutdown()'", 60)
        assert (result.code, result.output) == (0, "")
        assert len(f"{shell.tmp}/pymp-12345678/listener-12345678") < 104


def test_the_profile_opens_the_users_temporary_folder_but_not_its_sockets_or_the_home(user_temp, tmp_path):
    root = make_repo(tmp_path / "repo", {}).resolve()
    *words, profile = seatbelt.confine(policy.make_policy(root, [root], Sandbox("auto"), {"PATH": "/bin"}, ()))
    names = {Path(path): name for name, _, path in (word.partition("=") for word in words if "=" in word)}

    def rule(path):
        return next(line for line in profile.splitlines() if f'"{names[path]}"' in line)

    assert rule(user_temp).startswith("(allow file-read-data file-write* ")
    assert "network" not in rule(user_temp)
    assert rule(Path.home()).startswith("(deny file-read-data") and "(deny file-read-data file-write*)" in profile
    assert rule(Path("/usr")).startswith("(allow file-read-data (subpath")
    assert profile.count("(") == profile.count(")")


@pytest.mark.slow
def test_everyday_commands_work_in_this_systems_sandbox_and_writes_elsewhere_fail(tmp_path, backend):
    localhost = "import socket; s = socket.create_server(('localhost', 0)); socket.create_connection(s.getsockname())"
    outside = Path(__file__).with_name("written-from-the-sandbox")
    with Shell(make_repo(tmp_path / "repo", {}), Sandbox("required")) as shell:
        for command in ('echo a >"$(mktemp)"', "cat <<END\na\nEND", f'{PYTHON} -c "{localhost}"', "git status"):
            result = shell.run(command, 60)
            assert result.code == 0, result.output
        assert shell.run(f"touch {shlex.quote(str(outside))}", 60).code == 1
    assert not outside.exists()


@pytest.mark.slow
def test_a_feature_is_proven_where_orphans_cannot_be_adopted(make_host, no_adoption):
    host = make_host(mode="required" if sys.platform == "darwin" else "off")
    host.run(solve())
    assert host.statuses() == {"add": "done"}

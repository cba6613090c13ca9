"""The sandbox's walls and doors. Every file, server and socket that a command tries is made by the test."""

import os
import shlex
import shutil
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from repos import commit, git, make_repo, put

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.workspace.sandbox import layout
from pawl.workspace.sandbox.private import host_sockets
from pawl.workspace.shell import Shell

pytestmark = pytest.mark.slow

CLIENT = """
import socket, sys
where = sys.argv[1]
link = socket.socket(socket.AF_INET if where.isdigit() else socket.AF_UNIX)
link.connect(("127.0.0.1", int(where)) if where.isdigit() else where)
link.sendall(b"x" * 3_000_000)
link.shutdown(socket.SHUT_WR)
print(link.recv(99).decode())
"""


@pytest.fixture
def root(tmp_path):
    files = {
        ".gitignore": ".env*\n!.env.example\n.venv\nnode_modules\nenv/\nlocal/\n",
        ".env.example": "",
        "ask.py": CLIENT,
    }
    return make_repo(tmp_path / "my projé", files | {"web/index.js": ""})


def run(root, command, **settings):
    with Shell(root, Sandbox("required", **settings)) as shell:
        return shell.run(command, 60)


@contextmanager
def counting_server(address):
    """Answers with the number of bytes that it was sent."""

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as link, link.makefile("rb") as reader:
                    link.sendall(b"%d" % len(reader.read()))

    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as server:
        server.bind(address)
        server.listen()
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()
        server.shutdown(socket.SHUT_RDWR)


def test_only_the_workspace_and_temporary_folders_are_writable(root):
    assert run(root, 'touch new "$TMPDIR/new" /dev/shm/new && echo 1 > .env.example').code == 0
    for outside in (Path.home() / "new", root.parent / "new"):
        result = run(root, f"touch {outside}")
        assert result.code == 1 and "sandbox.writable" in result.output and not outside.exists()
    private = Path(f"/tmp/pawl-test-{os.urandom(6).hex()}")
    assert run(root, f"echo mine > {private}; cat {private}").output == "mine\n" and not private.exists()


def test_writable_opens_a_path_and_creates_it_if_need_be(root):
    put(root, {"node_modules/a.js": ""})
    assert (
        run(
            root, "touch ~/data/new ../shared/new node_modules/b", writable=("~/data", "../shared", "node_modules")
        ).code
        == 0
    )
    assert (Path.home() / "data/new").exists() and (root.parent / "shared/new").exists()
    with pytest.raises(PawlError, match=r"sandbox\.writable names ask\.py/x"):
        run(root, "true", writable=("ask.py/x",))


@pytest.mark.parametrize("place", [None, "../linked", ".git/pawl/jobs/one"])
def test_git_can_be_read_but_not_changed(root, place):
    if place:
        git(root, "worktree", "add", "-q", place)
        root = (root / place).resolve()
    head = git(root, "rev-parse", "HEAD")
    result = run(root, "echo 1 > web/index.js; git status --short && git log --format=%s && git diff --name-only")
    assert result[:2] == (0, " M web/index.js\nSet up\nweb/index.js\n")
    assert "git directory is read-only" in run(root, "git commit -am change").output
    for command in ("git branch new", "git config a.b c", "mv .git moved", "rm -rf .git"):
        assert run(root, command).code != 0
    assert git(root, "rev-parse", "HEAD") == head


def test_a_submodules_link_to_its_git_directory_is_read_only(root, tmp_path):
    git(
        root,
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        make_repo(tmp_path / "lib", {"a": ""}),
        "my lib",
    )
    commit(root)
    assert run(root, "echo 1 > 'my lib/a'").code == 0 and run(root, "rm 'my lib/.git'").code == 1


def test_ignored_env_files_and_dependencies_are_read_only(root):
    names = [".env", "web/.env.local", "local/.env", ".venv/lib/a.py", "env/pyvenv.cfg", "web/node_modules/a/index.js"]
    put(root, dict.fromkeys(names, "kept\n"))
    for name in names:
        assert run(root, f"cat {name}; (echo lost > {name}; rm -f {name}) 2>/dev/null")[:2] == (1, "kept\n")
        assert (root / name).read_text() == "kept\n"
    assert "add_dependency" in run(root, "touch .venv/lib/b.py").output
    assert run(root, "touch local/other web/node_modules/.cache/new").code == 0
    assert not (root / "web/node_modules/.cache/new").exists()


def test_a_folder_outside_git_is_guarded_too(tmp_path):
    put(tmp_path, {".env": "kept"})
    assert run(tmp_path, "touch new").code == 0 and run(tmp_path, "rm .env").code == 1


def test_credentials_are_hidden_even_through_a_link_and_other_settings_are_not(root):
    names = [".ssh/id_ed25519", ".aws/credentials", ".netrc", ".config/gh/hosts.yml", ".npmrc"]
    put(Path.home(), dict.fromkeys(names, "_authToken=made-up") | {".config/uv/uv.toml": "# plain"})
    (root / ".env").symlink_to(Path.home() / ".aws/credentials")
    (root / ".venv").mkdir()
    (root / ".venv/bin").symlink_to(Path.home() / ".ssh")
    output = run(root, f"cat .env .venv/bin/*; cd; cat {shlex.join(names)} .config/uv/uv.toml").output
    assert "made-up" not in output and "# plain" in output
    assert "made-up" not in run(Path.home(), "cat .netrc .ssh/*").output
    assert "made-up" in run(root, "cat ~/.aws/credentials", writable=("~/.aws",)).output


def test_toolchains_are_readable_wherever_they_are(root, monkeypatch):
    far = Path(f"/tmp/pawl tööls {os.urandom(6).hex()}")
    try:
        put(far, {"real/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../data"', "data": "linked\n"})
        put(Path.home(), {"bin/near": "#!/bin/sh\necho home", ".docker/bin/boxed": "#!/bin/sh\necho boxed"})
        assert run(root, f"test -e '{far}'").code == 1
        (Path.home() / "bin/tool").symlink_to(far / "real/tool")
        monkeypatch.setenv("PATH", f"{Path.home()}/bin:{Path.home()}/.docker/bin:{os.environ['PATH']}")
        assert run(root, "tool; near; boxed")[:2] == (0, "linked\nhome\nboxed\n")
        assert run(root, f"touch '{far}/new'").code == 1
    finally:
        shutil.rmtree(far)


def test_commands_have_no_capabilities_and_see_no_host_process(root):
    status = dict(line.split(":", 1) for line in run(root, "cat /proc/self/status").output.splitlines())
    assert [int(status[name], 16) for name in ("CapEff", "CapPrm", "CapBnd", "NoNewPrivs")] == [0, 0, 0, 1]
    assert run(root, "readlink /proc/self/ns/pid").output.strip() != os.readlink("/proc/self/ns/pid")


def test_a_host_port_is_closed_until_ports_or_network_opens_it(root):
    with counting_server(("127.0.0.1", 0)) as (_, port), counting_server(("127.0.0.1", 0)) as (_, other):
        closed = run(root, f"python ask.py {port}")
        assert closed.code == 1 and "sandbox.ports" in closed.output.splitlines()[-1]
        assert run(root, f"python ask.py {port}; python ask.py {port}", ports=(port,)).output == "3000000\n" * 2
        assert run(root, f"python ask.py {other}", ports=(port,)).code == 1
        assert run(root, f"python ask.py {other}", network=True).output == "3000000\n"
    with pytest.raises(PawlError, match="below 1024"):
        run(root, "true", ports=(80,))


def test_the_only_network_interface_is_loopback(root):
    assert run(root, "python -c 'import socket; print(socket.if_nameindex())'").output == "[(1, 'lo')]\n"


@pytest.mark.parametrize("network", [False, True])
def test_a_host_socket_is_hidden_until_writable_names_it(root, network):
    path = str(Path.home() / "my app.sock")
    with counting_server(path):
        assert run(root, f"python ask.py '{path}'", network=network).code == 1
        assert run(root, f"python ask.py '{path}'", writable=(path,)).output == "3000000\n"
        assert run(root, f"python ask.py '{path}'", writable=("~",)).output == "3000000\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only bubblewrap mounts over sockets")
def test_a_sandbox_starts_though_host_sockets_vanish_as_it_is_laid_out(root, monkeypatch):
    doomed = [Path.home() / f"{number}.sock" for number in range(3)]

    def list_then_remove_one():
        if not doomed:
            return host_sockets()
        path = doomed.pop()
        with socket.create_server(str(path), family=socket.AF_UNIX):
            listed = host_sockets()
        path.unlink()
        return listed

    monkeypatch.setattr(layout, "host_sockets", list_then_remove_one)
    assert run(root, "echo started").output == "started\n"
    assert not doomed


def test_a_server_started_by_one_command_is_reachable_from_the_next(root):
    with Shell(root, Sandbox("required")) as shell:
        shell.run("python -m http.server 8123 --bind 127.0.0.1 &", 30)
        shell.run("until (: </dev/tcp/127.0.0.1/8123); do sleep 0.05; done", 30)
        fetch = "from urllib.request import urlopen; print(urlopen('http://127.0.0.1:8123/ask.py').status)"
        assert shell.run(f'python -c "{fetch}"', 30).output == "200\n"


def test_a_command_that_succeeds_gets_no_hint(root):
    assert run(root, "echo Read-only file system").output == "Read-only file system\n"

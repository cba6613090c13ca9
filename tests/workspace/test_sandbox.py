"""The sandbox's walls and doors. Every file, server and socket that a command tries is made by the test."""

import os
import shlex
import shutil
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from repos import commit, git, make_repo, put

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.workspace.sandbox import bubblewrap, limits
from pawl.workspace.sandbox.listeners import host_sockets
from pawl.workspace.shell import Shell

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("backend")]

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


def needs_bubblewrap():
    if os.environ["PAWL_SANDBOX"] != "bubblewrap":
        pytest.skip("this takes namespaces")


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


def test_only_the_workspace_and_temporary_folders_are_changed(root):
    assert run(root, 'touch web/new "$TMPDIR/new" /dev/shm/a$$ && rm /dev/shm/a$$ && echo 1 > .env.example').code == 0
    put(Path.home(), {"Documents/thesis": "mine"})
    run(root, f"rm -rf ~/Documents; : > ~/Documents/thesis; touch ~/new {root.parent}/new")
    assert (Path.home() / "Documents/thesis").read_text() == "mine"
    assert not (Path.home() / "new").exists() and not (root.parent / "new").exists()
    assert "sandbox.writable" in run(root, "touch /usr/pawl-test").output


def test_tmp_and_the_home_are_scratch_folders(root):
    needs_bubblewrap()
    for private in (Path(f"/tmp/pawl-test-{os.urandom(6).hex()}"), Path.home() / ".tool"):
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


@pytest.mark.parametrize("place", [None, "../linked"])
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
    needs_bubblewrap()
    assert run(root, "touch local/other web/node_modules/.cache/new").code == 0
    assert not (root / "web/node_modules/.cache/new").exists()


def test_tools_that_look_for_a_cache_are_told_of_the_one_in_node_modules(root):
    put(root, {"node_modules/find-cache-directory/index.js": ""})
    assert run(root, 'touch "$CACHE_DIR/new" && ls node_modules/.cache')[:2] == (0, "new\n")


def test_a_folder_outside_git_is_guarded_too(tmp_path):
    put(tmp_path, {".env": "kept", "a/b": ""})
    assert run(tmp_path, "touch a/new").code == 0 and run(tmp_path, "rm .env").code == 1


def test_the_home_is_hidden_even_through_a_link_until_readable_names_a_part(root):
    names = [".ssh/id_ed25519", ".aws/credentials", "Documents/notes", ".npmrc", ".cargo/credentials.toml"]
    put(Path.home(), dict.fromkeys(names, "_authToken=made-up") | {".config/uv/uv.toml": "# plain"})
    (root / ".env").symlink_to(Path.home() / ".aws/credentials")
    (root / ".venv").mkdir()
    (root / ".venv/bin").symlink_to(Path.home() / ".ssh")
    output = run(root, f"cat .env .venv/bin/*; cd; cat {shlex.join(names)} .config/uv/uv.toml; grep -r up ~").output
    assert "made-up" not in output and "# plain" in output
    assert "made-up" not in run(Path.home(), "cat .npmrc .ssh/*").output
    assert "sandbox.readable" in run(root, "cat ~/Documents/notes").output
    assert run(root, "cat ~/Documents/notes; rm ~/Documents/notes 2>&-", readable=("~/Documents",))[:2] == (
        1,
        "_authToken=made-up",
    )


def test_git_has_the_users_identity_and_not_their_logins(root):
    settings = '[user]\nname = "Ann \\"A\\" Lee"\n[url "https://me:made-up@example.com/"]\ninsteadOf = x:\n'
    put(Path.home(), {".gitconfig": settings + "[github]\ntoken = made-up\n[commit]\ngpgsign = true\n"})
    assert run(root, "git config --global --list; cat ~/.gitconfig 2>&-").output == 'user.name=Ann "A" Lee\n'


# Each manager's folder on PATH, the file that its program needs, and how the one leads to the other.
MANAGERS = {
    "pyenv": (".pyenv/shims", ".pyenv/versions/3.12/bin/tool"),
    "uv": (".local/bin", ".local/share/uv/tools/tool/bin/tool"),
    "pipx": (".local/bin", ".local/share/pipx/venvs/tool/bin/tool"),
    "nvm": (".nvm/versions/node/v22/bin", ".nvm/versions/node/v22/lib/node_modules/tool/cli"),
    "fnm": (".local/state/fnm_multishells/1/bin", ".local/share/fnm/node-versions/v22/installation/bin/tool"),
    "volta": (".volta/bin", ".volta/tools/image/node/22/bin/tool"),
    "asdf": (".asdf/shims", ".asdf/installs/ruby/3/bin/tool"),
    "mise": (".local/share/mise/shims", ".local/share/mise/installs/go/1/bin/tool"),
    "rustup": (".cargo/bin", ".rustup/toolchains/stable/bin/tool"),
    "go": ("go/bin", "go/pkg/mod/golang.org/toolchain/bin/tool"),
    "sdkman": (".sdkman/candidates/java/current/bin", ".sdkman/candidates/java/21/bin/tool"),
    "conda": ("miniforge3/condabin", "miniforge3/envs/app/bin/tool"),
}


def test_a_version_managers_shim_reaches_its_toolchain_in_the_home(root, monkeypatch):
    for name, (on_path, real) in MANAGERS.items():
        put(Path.home(), {f"{on_path}/{name}": f'#!/bin/sh\nexec "$HOME/{real}"', real: f"#!/bin/sh\necho {name}"})
        monkeypatch.setenv("PATH", f"{Path.home() / on_path}:{os.environ['PATH']}")
    assert run(root, ";".join(MANAGERS)).output.split() == list(MANAGERS)


def test_a_login_beside_a_programs_folder_stays_hidden(root, monkeypatch):
    put(Path.home(), {".fly/bin/fly": "#!/bin/sh\necho flies", ".fly/config.yml": "made-up", ".fly/lib/a": ""})
    monkeypatch.setenv("PATH", f"{Path.home()}/.fly/bin:{os.environ['PATH']}")
    assert run(root, "fly; cat ~/.fly/config.yml 2>&-").output == "flies\n"


def test_a_runaway_is_killed_and_told_why(root, monkeypatch):
    monkeypatch.setattr(limits, "INTERVAL", 0.05)
    monkeypatch.setattr(limits, "MOST_PROCESSES", 20)
    monkeypatch.setattr(limits, "LARGEST_FILE", 1 << 20)
    monkeypatch.setattr(limits, "MEMORY_SHARE", 2e8 / os.sysconf("SC_PHYS_PAGES") / os.sysconf("SC_PAGE_SIZE"))
    assert "over 20 processes" in run(root, "for n in {1..30}; do sleep 50 & done; wait; sleep 50").output
    assert "MiB of memory" in run(root, """python -c 'import time; a = b"x" * 300_000_000; time.sleep(50)'""").output
    assert run(root, "head -c 2000000 /dev/zero > web/big").code and (root / "web/big").stat().st_size == 1 << 20


def test_toolchains_are_readable_wherever_they_are(root, monkeypatch):
    far = Path(f"/tmp/pawl tööls {os.urandom(6).hex()}")
    try:
        put(far, {"real/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/data"', "real/data": "linked\n"})
        put(Path.home(), {"bin/near": "#!/bin/sh\necho home", ".docker/bin/boxed": "#!/bin/sh\necho boxed"})
        assert run(root, f"cat '{far}/real/data'").code == 1
        (Path.home() / "bin/tool").symlink_to(far / "real/tool")
        monkeypatch.setenv("PATH", f"{Path.home()}/bin:{Path.home()}/.docker/bin:{os.environ['PATH']}")
        assert run(root, "tool; near; boxed")[:2] == (0, "linked\nhome\nboxed\n")
        assert run(root, f"touch '{far}/real/new'").code == 1
    finally:
        shutil.rmtree(far)


def test_commands_have_no_capabilities_and_see_no_host_process(root):
    status = dict(line.split(":", 1) for line in run(root, "cat /proc/self/status").output.splitlines())
    assert [int(status[name], 16) for name in ("CapEff", "CapPrm", "NoNewPrivs")] == [0, 0, 1]
    assert run(root, f"cat /proc/{os.getpid()}/environ").code == 1
    needs_bubblewrap()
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


def test_a_host_udp_port_is_closed(root):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        run(root, f"echo a > /dev/udp/127.0.0.1/{server.getsockname()[1]}")
        with pytest.raises(BlockingIOError):
            server.recv(9)


def test_the_only_network_interface_is_loopback(root):
    needs_bubblewrap()
    assert run(root, "python -c 'import socket; print(socket.if_nameindex())'").output == "[(1, 'lo')]\n"


@pytest.mark.parametrize("network", [False, True])
def test_a_host_socket_is_hidden_until_writable_names_it(root, network, backend):
    path = str(Path.home() / "my app.sock")
    with counting_server(path):
        assert run(root, f"python ask.py '{path}'", network=network).code == 1
        assert run(root, f"python ask.py '{path}'", readable=("~",)).code == 1
        if backend == "landlock-4":  # which can only refuse every unix socket
            return
        assert run(root, f"python ask.py '{path}'", writable=(path,)).output == "3000000\n"
        assert run(root, f"python ask.py '{path}'", writable=("~",)).output == "3000000\n"


def test_a_sandbox_starts_though_host_sockets_vanish_as_it_is_laid_out(root, monkeypatch):
    needs_bubblewrap()
    doomed = [Path.home() / f"{number}.sock" for number in range(1)]

    def list_then_remove_one():
        if not doomed:
            return host_sockets()
        path = doomed.pop()
        with socket.create_server(str(path), family=socket.AF_UNIX):
            listed = host_sockets()
        path.unlink()
        return listed

    monkeypatch.setattr(bubblewrap, "host_sockets", list_then_remove_one)
    assert run(root, "echo started", readable=("~",)).output == "started\n"
    assert not doomed


def test_a_server_started_by_one_command_is_reachable_from_the_next(root):
    with Shell(root, Sandbox("required")) as shell:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        shell.run(f"python -m http.server {port} --bind 127.0.0.1 &", 30)
        shell.run(f"until (: </dev/tcp/127.0.0.1/{port}); do sleep 0.05; done", 30)
        fetch = f"from urllib.request import urlopen; print(urlopen('http://127.0.0.1:{port}/ask.py').status)"
        assert shell.run(f'python -c "{fetch}"', 30).output == "200\n"


def test_a_command_that_succeeds_gets_no_hint(root):
    assert run(root, "echo Read-only file system").output == "Read-only file system\n"

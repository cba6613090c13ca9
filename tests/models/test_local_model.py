"""`model: local`. The slow tests need the `local` extra, and download a small model once."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from pawl import PawlError
from pawl.models.local.download import choose_gguf, model_file
from pawl.models.local.server import serve, trained_window
from pawl.workspace.places import cache_dir

# Read before each test's environment is cleaned, so that the download is shared.
SHARED_CACHE = str(cache_dir().parent)
SMALL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
HEADER = b"GGUF\3\0\0\0llama.rope.scaling.original_context_length\4\0\0\0\0\1\0\0llama.context_length\4\0\0\0\x0a\2\0\0"


def test_a_gguf_file_is_found_from_the_root_the_current_folder_or_home(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "my models").mkdir()
    model = tmp_path / "my models/é.gguf"
    model.write_bytes(HEADER)
    monkeypatch.chdir(model.parent)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in (model, "é.gguf", "my models/é.gguf", "~/my models/é.gguf"):
        assert model_file(f"local:{name}").samefile(model)
    assert trained_window(model) == 522


@pytest.mark.parametrize("name", ["absent.gguf", "models/absent.gguf", "/a/b/absent.gguf", "a/b/../../c.gguf", "qwen"])
def test_a_name_that_is_no_file_and_no_repository_is_refused_with_the_forms(name):
    with pytest.raises(PawlError, match=r"(?s)neither a file nor.*local:OWNER/REPO"):
        model_file(f"local:{name}")


def test_a_file_that_is_not_a_model_is_refused(tmp_path):
    (tmp_path / "page.gguf").write_text("<html>Sign in</html>")
    with pytest.raises(PawlError, match="not a GGUF"):
        trained_window(tmp_path / "page.gguf")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(PawlError, match=r"(?s)`local` extra.*pip install .*xllamacpp"), serve("local", 1000):
        pass


def test_the_usual_quantisation_is_chosen_and_otherwise_the_choices_are_listed():
    assert choose_gguf("a/b", None, ["README.md", "m-Q8_0.gguf", "m-Q4_K_M.gguf"]) == "m-Q4_K_M.gguf"
    assert choose_gguf("a/b", None, ["mmproj-f16.gguf", "m-Q8_0.gguf"]) == "m-Q8_0.gguf"
    with pytest.raises(PawlError, match=r"It has: x\.gguf, y\.gguf\."):
        choose_gguf("a/b", None, ["x.gguf", "y.gguf", "q4_k_m-00001-of-00002.gguf"])
    with pytest.raises(PawlError, match=r"no whole model in z\.gguf"):
        choose_gguf("a/b", "z.gguf", ["x.gguf"])


class Hub(BaseHTTPRequestHandler):
    """Just enough of huggingface.co for its own client."""

    COMMIT = "0" * 40
    REPOS = {  # noqa: RUF012
        "some/ggufs": {"m-q4_k_m.gguf": HEADER, "big/m-q8_0.gguf": HEADER + b"8"},
        "some/mamba": {
            "config.json": b'{"model_type": "mamba"}',
            "tokenizer.json": b"{}",
            "tokenizer_config.json": b"{}",
            "model.safetensors": b"",
        },
    }

    def do_GET(self):
        self.server.paths.append(self.path)
        owner, name, *rest = self.path.partition("?")[0].removeprefix("/api/models").split("/")[1:]
        files = self.REPOS.get(f"{owner}/{name}", {})
        listing = {"id": name, "sha": self.COMMIT, "siblings": [{"rfilename": file} for file in files]}
        body = files.get("/".join(rest[2:])) or json.dumps(listing).encode()
        self.send_response(200 if files else 404)
        for header in {"content-length": len(body), "etag": f'"{len(body)}"', "x-repo-commit": self.COMMIT}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def fetch(name):
    """The model's path, or the error. In a process of its own: the hub's client reads its address on import."""
    code = f"""
from pawl import PawlError
from pawl.models.local.download import model_file
try: print(model_file({name!r}))
except PawlError as error: print(error)
"""
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.slow
def test_a_gguf_is_downloaded_once_and_kept_once(hub):
    assert Path(fetch("local:some/ggufs/big/m-q8_0.gguf")).read_bytes() == HEADER + b"8"
    usual = fetch("local:some/ggufs")
    assert Path(usual).read_bytes() == HEADER
    hub.paths.clear()
    assert (fetch("local:some/ggufs"), hub.paths) == (usual, [])
    assert len(list(cache_dir().rglob("*.gguf"))) == 2


@pytest.mark.slow
def test_another_architecture_is_refused_before_its_weights_are_fetched(hub):
    assert "its architecture is mamba" in fetch("local:some/mamba")
    assert not any("safetensors" in path for path in hub.paths)


@pytest.mark.slow
def test_an_unknown_repository_and_a_dead_network_are_told_apart(hub):
    assert "does not offer some/typo (HTTP 404)" in fetch("local:some/typo")
    hub.shutdown()
    hub.server_close()
    assert "Check the network" in fetch("local")


@pytest.fixture
def real_model(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", SHARED_CACHE)
    path = Path(fetch(SMALL))
    assert path.is_file()
    return path


@pytest.fixture(params=["xllamacpp", "llama-server"])
def program(request, monkeypatch):
    if request.param == "xllamacpp":
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    return request.param


@pytest.mark.slow
def test_a_real_model_writes_working_code_through_the_sdk(real_model, program):
    import anthropic

    messages = [
        {"role": "user", "content": "Write a Python function add(a, b) that returns their sum."},
        {"role": "assistant", "content": "```python\n"},
    ]
    with serve(SMALL, 150_000) as server:
        names = [child.name() for child in psutil.Process().children(recursive=True)]
        with anthropic.Anthropic(base_url=server.url).messages.stream(
            model="local", max_tokens=80, messages=messages, stop_sequences=["```"], extra_body={"temperature": 0}
        ) as stream:
            code = stream.get_final_text()
    assert subprocess.check_output([sys.executable, "-c", f"{code}\nprint(add(19, 23))"]).split()[-1] == b"42"
    assert server.context_tokens == 8192
    assert ("llama-server" in names) == (program == "llama-server")


@pytest.mark.slow
def test_the_server_dies_with_a_runner_that_is_killed(real_model, program):
    code = """
from pawl.models.local.server import serve
with serve(input(), 1000) as server: input(f"{server.context_tokens}\\n")
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        os.write(runner.stdin.fileno(), f"{SMALL}\n".encode())
        assert runner.stdout.readline() == b"1000\n"
        servers = psutil.Process(runner.pid).children(recursive=True)
        os.kill(runner.pid, 9)
    assert servers
    deadline = time.monotonic() + 20
    while any(alive(server) for server in servers):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_a_damaged_model_is_reported_with_the_servers_words(real_model, program, tmp_path):
    with real_model.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(5_000_000))
    with (
        pytest.raises(PawlError, match=rf"(?s){program} could not serve.*corrupted"),
        serve(f"local:{tmp_path}/cut.gguf", 1000),
    ):
        pass

"""Lookups by name, and an edit's new errors. The slow tests use real language servers; the model is scripted."""

import io
import json
import sys
import uuid
from contextlib import closing
from types import SimpleNamespace

import pytest
from host import ADD, alive, bash, solve, wait_until, write
from hypothesis import given
from hypothesis import strategies as st
from repos import make_repo, put
from strategies import joined, one_of

from pawl.commands.tool import ToolRunner
from pawl.core.tools import Call, Result
from pawl.extras.lsp.rpc import frame, messages
from pawl.extras.lsp.symbols import Spot, mentions, outline
from pawl.kit.hooks import fire
from pawl.kit.load import LOOKUP_SET, Kit
from pawl.testing import call

PYTHON = {
    "shapes.py": (
        "\ufeffclass Square:\r\n    def area(self) -> int:\r\n"
        '        """Side times side."""\r\n        return 4\r\n\r\n\r\n'
        "class Circle:\r\n    def area(self) -> int:\r\n        return 3\r\n\r\n\r\nold: int = 'wrong'\r\n"
    ),
    "my app/main.py": (
        "from shapes import Circle, Square\nfrom json import dumps\n\n"
        "a = Square().area()\nb = Circle().area()\nprint('😀😀😀😀😀😀', dumps(a))\n"
    ),
}
TYPESCRIPT = {
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
    "shapes.ts": (
        "\ufeffexport class Square {\r\n  /** Side times side. */ area(): number {\r\n\r\n    return 4 }\r\n}\r\n\r\n"
        "export class Circle {\r\n  area(): number {\r\n    return 3 }\r\n}\r\n\r\nconst old: number = 'wrong'\r\n"
    ),
    "my app/main.ts": (
        "import { Circle, Square } from '../shapes'\n\n\n"
        "const a = new Square().area()\nconst b = new Circle().area()\nconsole.log('😀😀😀😀😀😀', parseInt('1'))\n"
    ),
}
REAL = {
    "ty": ("ty server", ".py", PYTHON, "dumps"),
    "pyright": ("pyright-langserver --stdio", ".py", PYTHON, "dumps"),
    "typescript": ("typescript-language-server --stdio", ".ts", TYPESCRIPT, "parseInt"),
}


def desk_for(root, files, mode="off", **server):
    settings = {"language_servers": {"it": {"extensions": [".py"], **server}}, "sandbox": {"mode": mode}}
    kit = Kit(make_repo(root, {"agent.yaml": json.dumps(settings), **files}))
    return closing(ToolRunner(kit, kit.offered()))


def use(desk, name, **arguments):
    return desk.use(Call("id", name, arguments, "To see.")).text


def places(text):
    return [":".join(line.strip().split(":")[:2]) for line in text.splitlines()]


@pytest.fixture(params=REAL)
def real(request, tmp_path):
    command, x, files, library_name = REAL[request.param]
    root, mode = tmp_path / "my prøject", request.config.getoption("sandbox")
    with desk_for(root, files, mode, command=command, extensions=[x]) as desk:
        yield desk, root, x, library_name


@pytest.mark.slow
def test_a_real_server_answers_by_name_and_keeps_step_with_changes(real):
    desk, root, x, library_name = real
    assert places(use(desk, "find_definition", symbol="Square")) == [f"shapes{x}:1"]
    assert places(use(desk, "find_definition", symbol="area")) == [f"shapes{x}:2", f"shapes{x}:8"]
    assert places(use(desk, "find_definition", symbol="Circle", path="my app")) == [f"shapes{x}:7"]
    assert places(use(desk, "find_references", symbol="Circle.area")) == [f"shapes{x}:8", f"my app/main{x}:5"]
    assert "Side times side." in use(desk, "get_hover_info", symbol="Square.area")
    assert "str" in use(desk, "get_hover_info", symbol=library_name)
    found = use(desk, "find_symbols", query="ARE", path=f"shapes{x}").splitlines()
    assert found == [
        f"shapes{x}:1: class Square",
        f"shapes{x}:2: method Square.area",
        f"shapes{x}:8: method Circle.area",
    ]
    assert "No symbol Triangle" in use(desk, "find_definition", symbol="Triangle")

    use(desk, "bash", command=f"(echo; cat 'my app/main{x}') > 'my app/other{x}'; rm 'my app/main{x}'")
    assert places(use(desk, "find_references", symbol="Circle.area")) == [f"shapes{x}:8", f"my app/other{x}:6"]
    put(root, {f"shapes{x}": (root / f"shapes{x}").read_text("utf-8-sig").replace("Circle", "Triangle")})
    assert places(use(desk, "find_definition", symbol="Triangle")) == [f"shapes{x}:7"]


@pytest.mark.slow
def test_an_edits_result_has_its_new_errors_and_no_old_ones(real):
    desk, root, x, _ = real
    comment = "#" if x == ".py" else "//"
    put(root, {f"bystander{n}{x}": f"{comment} shapes\n" for n in range(25)})  # they must not crowd out the importer

    def errors(old, new):
        text = use(desk, "edit_file", path=f"shapes{x}", old_string=old, new_string=new)
        assert text.startswith("Edited") and "not checked" not in text
        return places(text.partition("New errors:\n")[2])

    assert errors("return 4", "return missing") == [f"shapes{x}:4"]
    assert errors("return missing", "\n        return 5") == []  # the old error has only moved
    assert errors("class Circle", "class Round") == [f"my app/main{x}:1"]
    assert f"New errors:\nnew{x}:1:" in use(desk, "write_file", path=f"new{x}", content="nowhere()\n")


@pytest.mark.slow
def test_in_a_run_the_server_starts_on_first_use_and_ends_with_the_session(make_host):
    server = {"command": "echo started >> starts.ignored; ty server", "extensions": ["py"]}
    host = make_host(language_servers={"python": server})
    turns = [bash("cat starts.ignored"), write("sums.py", ADD + "oops()\n"), call("find_references", symbol="add")]
    assert host.run([*turns, bash("cat starts.ignored"), *solve()]).exit_code == 0
    results = [host.model.result(n)["content"] for n in range(4)]
    assert "No such file" in results[0] and results[3].count("started") == 1
    assert "New errors:\nsums.py:7:" in results[1] and "tests/test_add.py:7" in results[2]
    assert host.clean()


@pytest.mark.slow
def test_a_server_does_not_survive_a_killed_runner(make_host):
    marker = f"marker-{uuid.uuid4()}"
    command = f"python -c 'import time; time.sleep(300)' {marker}"
    host = make_host(language_servers={"mute": {"command": command, "extensions": [".py"]}})
    host.script([call("find_definition", symbol="add")])
    runner = host.start()
    wait_until(lambda: alive(marker))
    runner.kill()
    wait_until(lambda: not alive(marker))


@pytest.mark.slow
def test_a_server_runs_in_the_sandbox_without_keys(tmp_path):
    command = 'echo "key=$ANTHROPIC_API_KEY." >&2; touch .git/escaped'
    with desk_for(tmp_path, PYTHON, "required", command=command) as desk:
        said = use(desk, "find_symbols")
    assert "key=.\n" in said and "Read-only file system" in said and not (tmp_path / ".git/escaped").exists()


def test_a_missing_server_is_an_error_to_read_and_edits_go_on(tmp_path):
    with desk_for(tmp_path, PYTHON, command="echo >> starts; no-such-server") as desk:
        assert set(LOOKUP_SET) <= desk.session.tools.keys()
        assert "was not checked" in use(desk, "write_file", path="a.py", content="a = 1\n")
        assert "was not checked" not in use(desk, "write_file", path="a.py", content="a = 2\n")
        assert (tmp_path / "a.py").read_text() == "a = 2\n" and (tmp_path / "starts").read_text() == "\n"
        assert "no-such-server: command not found" in use(desk, "find_definition", symbol="Square")
        assert "no .py file at notes.md" in use(desk, "find_symbols", path="notes.md")
        assert "outside the workspace" in use(desk, "find_symbols", path="..")
        assert "Give a symbol's name" in use(desk, "get_hover_info", symbol=" ")


def test_a_server_that_hangs_is_ended(tmp_path):
    marker = f"marker-{uuid.uuid4()}"
    command = f"'{sys.executable}' -c 'import time; time.sleep(300)' {marker}"
    with desk_for(tmp_path, PYTHON, command=command, timeout=0.3) as desk:
        assert "no answer in 0.3 seconds" in use(desk, "find_references", symbol="Square")
        assert not alive(marker)


@pytest.mark.parametrize(
    "ctx",
    [SimpleNamespace(), SimpleNamespace(hold=None, settings={"language_servers": {}})],
    ids=["a plain context", "no server"],
)
def test_the_hook_does_nothing_without_a_server_to_hold(tmp_path, ctx):
    [hook] = [hook for hook in Kit(tmp_path).hooks if hook.name == "edit_errors"]
    edit, result = Call("id", "write_file", {"path": "a.py", "content": "("}), Result("Wrote it.")
    assert [*fire([hook], "before_tool", ctx, edit), *fire([hook], "after_tool", ctx, edit, result)] == []
    assert result.text == "Wrote it."


NOISE = one_of(b"", b"Starting...\n", b"no newline", b"\n\n", b"Content-Length: 2\r\n\r\n[]", b"Content-Length: x\r\n")
RESULTS = joined(["\r\n", "é", "😀", "Content-Length: 3", "a", "\ud800"], 4)


@given(st.lists(st.tuples(NOISE, RESULTS), min_size=1, max_size=3), st.integers(0, 29))
def test_messages_survive_framing_and_noise_between_them(drawn, cut):
    sent = [{"jsonrpc": "2.0", "result": result} for _, result in drawn]
    data = b"".join(noise + frame(message) for (noise, _), message in zip(drawn, sent, strict=True))
    assert list(messages(io.BytesIO(data + frame(sent[0])[:cut]))) == sent


def test_positions_count_utf_16_units_and_only_real_line_ends():
    assert list(mentions("a", "😀 x xx\x0c$x\r\nx\rx", "x")) == [Spot("a", 0, 3), Spot("a", 1, 0), Spot("a", 2, 0)]


def test_a_flat_outline_is_pointed_at_the_names():
    item = {"name": "f", "kind": 6, "containerName": "C", "location": {"range": {"start": {"line": 1, "character": 0}}}}
    assert list(outline("a", "f\n@g\ndef f(): f", [item])) == [(Spot("a", 2, 4), ("C", "f"), "method")]

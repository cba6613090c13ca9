"""What a command gives back, with the sandbox off and on."""

import os
import random
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from repos import make_repo
from shells import MODES, eventually

from pawl.core.settings import Sandbox
from pawl.workspace.capture import LOGS
from pawl.workspace.shell import Shell


@pytest.fixture(params=MODES)
def shell(request, tmp_path):
    root = make_repo(tmp_path / "my projé", {"sub/file.txt": "text\n"})
    with Shell(root, Sandbox(request.param), {"ADDED": "shell"}) as shell:
        yield shell


def test_output_is_merged_in_order_and_the_exit_code_is_kept(shell):
    assert shell.run("echo one; echo two >&2; echo three; exit 3", 30)[:3] == (3, "one\ntwo\nthree\n", False)
    assert shell.run("kill -TERM $$", 30).code == 143
    assert shell.run("printf 'caf\\xc3\\xa9 \\xff'", 30).output == "café \ufffd"


def test_a_command_gets_its_folder_variables_and_input(shell):
    result = shell.run('pwd; echo "$ADDED $MORE"; cat', 30, cwd="sub", env={"MORE": "é"}, stdin="input")
    assert result.output == f"{shell.root}/sub\nshell é\ninput"
    assert shell.run('cat; echo "[$MORE]"', 30).output == "[]\n"


def test_large_commands_and_inputs_are_passed_whole(shell):
    assert shell.run(f"wc -c <<'END'\n{'é' * 300_000}\nEND", 30).output.strip() == "600001"
    assert shell.run("wc -c", 30, stdin="x" * 3_000_000).output.strip() == "3000000"
    assert shell.run("true", 30, stdin="x" * 3_000_000).code == 0


def test_a_command_that_cannot_start_is_a_result(shell):
    missing, null = shell.run("true", 30, cwd="missing"), shell.run("echo \0", 30)
    assert (missing.code, null.code) == (126, 126)
    assert "missing" in missing.output and "null byte" in null.output


def test_a_command_inherits_no_descriptor_or_ignored_signal(shell):
    assert shell.run("for n in {3..40}; do test -e /dev/fd/$n && echo $n; done", 30).output == ""
    assert shell.run("yes | head -1; echo ${PIPESTATUS[0]}", 30).output == "y\n141\n"


def test_the_temporary_folder_is_private_shared_with_commands_and_removed(shell):
    tmp = shell.tmp
    shell.run('cd "$TMPDIR"; echo report > report; mkdir -p a/b; touch a/b/c; chmod 0 a/b a', 30)
    assert (tmp / "report").read_text() == "report\n" and tmp.stat().st_mode & 0o777 == 0o700
    shell.stop()
    assert shell.run('cat "$TMPDIR/report"', 30).output == "report\n"
    shell.close()
    assert not tmp.exists()


def test_keys_are_absent_and_a_failure_that_names_one_says_how_to_allow_it(shell, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    seen = shell.run("env; cat /proc/$PPID/environ", 30).output
    assert "PATH=" in seen and os.environ["ANTHROPIC_API_KEY"] not in seen and "hunter2" not in seen
    assert "sandbox.env" in shell.run("set -u; echo $SHOP_TOKEN", 30).output
    with Shell(shell.root, shell.sandbox._replace(env=("SHOP_TOKEN",))) as opened:
        assert opened.run("echo $SHOP_TOKEN", 30).output == "hunter2\n"


def test_a_flood_keeps_its_ends_in_bounded_memory_and_disk(shell):
    tracemalloc.start()
    output = shell.run("echo FIRST; yes | head -c 200000000; echo LAST", 120).output
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert output.startswith("FIRST\n") and output.endswith("LAST\n") and len(output) <= 15_000
    assert peak < 10 * 2**20 and "200,000,011 bytes" in output
    assert sum(path.stat().st_size for path in shell.tmp.iterdir()) < 3 * 2**20


def test_a_later_command_can_read_what_was_left_out_and_old_logs_go(shell):
    for _ in range(LOGS + 3):
        output = shell.run("seq 20000", 30).output
    log = re.search(r"All of it is in (\S+)", output)[1]
    assert "\n12345\n" not in output and shell.run(f"sed -n 12345p {log}", 30).output == "12345\n"
    assert len(list(shell.tmp.iterdir())) == LOGS


def test_any_output_comes_back_whole_or_as_its_two_ends(shell):
    rng = random.Random(4)
    for size in [0, 14_500, 14_501, 500_000, 1_200_000, *rng.choices(range(60_000), k=10)]:
        text = "".join(rng.choices(rng.choice(["a\n", "é\n", "😀", "a é😀\n"]), k=size))
        output = shell.run("cat", 30, stdin=text).output
        if size <= 14_500:
            assert output == text
        else:
            assert output.startswith(text[:7000]) and output.endswith(text[-7000:]) and len(output) <= 15_000
        if 14_500 < size <= 500_000:
            assert Path(re.search(r"is in (\S+)", output)[1]).read_text() == text


def test_a_background_writer_neither_holds_the_command_nor_dies_of_a_closed_pipe(shell):
    result = shell.run("(until test -e go; do sleep 0.02; done; seq 500000 && touch survived) & echo started", 30)
    assert result[:3] == (0, "started\n", False)
    assert shell.run("touch go; echo next", 30).output == "next\n"
    assert eventually((shell.root / "survived").exists)


def test_commands_from_several_threads_run_side_by_side(shell):
    meet = "touch {0}.here; until test $(ls *.here | wc -l) = 4; do sleep 0.02; done; echo {0}"
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda number: shell.run(meet.format(number), 30).output, range(4)))
    assert outputs == ["0\n", "1\n", "2\n", "3\n"]

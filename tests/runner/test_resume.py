"""Signals, kill -9 and a full disk."""

import errno
import json
import os
import shutil
import signal
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile

import pytest
from host import ADD, BOTH, PRICE, alive, bash, claim, solve, wait_until, write

from pawl.core.events import FORMAT, Notice, RunEnded, RunStarted
from pawl.core.journal import Journal

NAP = f"300.{os.getpid()}"


def journal_of(host):
    return max((host.root / ".git/pawl/runs").iterdir())


def stop_when(host, condition, how=signal.SIGKILL, arguments=()):
    process = host.start(*arguments)
    wait_until(condition)
    process.send_signal(how)
    return process.wait(30)


def test_a_killed_command_is_not_repeated_and_the_users_later_edit_stays_theirs(make_host):
    host = make_host()
    model = host.script([write("sums.py", ADD), bash(f"echo ran >> log.txt; sleep {NAP}"), claim()])
    stop_when(host, lambda: alive(NAP))
    wait_until(lambda: not alive(NAP))
    assert host.clean()
    host.put({"notes.txt": "mine\n"})
    with journal_of(host).open("a") as journal:
        journal.write('{"type": "tool_fin')
    assert host.run().exit_code == 0 and host.read("log.txt") == "ran\n"
    assert len(model.requests) == 3 and "outcome is unknown" in model.told(1)
    assert host.read("notes.txt") == "mine\n" and "notes.txt" not in host.kept()
    assert all(json.loads(line) for line in journal_of(host).read_text().splitlines())


@pytest.mark.slow
def test_a_call_in_flight_counts_at_its_reserved_cost(make_host):
    host = make_host()
    model = host.script([replace(bash("true"), delay=20), *solve()])
    stop_when(host, lambda: model.requests)
    result = host.run()
    reserved = Decimal(host.events("model_called")[0]["reserved"])
    assert result.exit_code == 0 and Decimal(str(result.report["cost_usd"])) >= max(reserved, model.bill(PRICE))


@pytest.mark.slow
def test_a_kill_in_a_commit_hook_neither_repeats_nor_loses_the_feature(make_host):
    host = make_host()
    host.put({".git/hooks/post-commit": f"#!/bin/sh\nsleep {NAP}\n"})
    model = host.script(solve())
    stop_when(host, lambda: alive(NAP))
    (host.root / ".git/hooks/post-commit").unlink()
    result = host.run()
    assert (result.exit_code, len(model.requests)) == (0, 2) and host.clean()
    assert host.git("log", "--format=%H", "--grep=^Proof: ") == result.features["add"]["commit"]


@pytest.mark.slow
def test_a_kill_between_moving_the_branch_and_its_entry_loses_neither(make_host):
    host = make_host()
    host.run(solve())
    lines = journal_of(host).read_text().splitlines(keepends=True)
    journal_of(host).write_text("".join(takewhile(lambda line: '"feature_ended"' not in line, lines)))
    assert host.run().features["add"]["commit"] == host.git("rev-parse", "HEAD") and len(host.model.requests) == 2


@pytest.mark.slow
def test_a_commit_that_the_user_makes_after_a_kill_stays(make_host):
    host = make_host()
    host.script([write("sums.py", ADD), bash(f"sleep {NAP}"), claim()])
    stop_when(host, lambda: alive(NAP))
    host.put({"mine.txt": "mine\n"})
    host.git("add", "mine.txt")
    host.git("commit", "-m", "Mine")
    assert host.run().exit_code == 0
    assert host.git("log", "-2", "--format=%s").splitlines() == ["Write add", "Mine"]


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_work_cleans_up_and_can_be_continued(make_host, tmp_path, how):
    ending = f"def session_end(ctx):\n    open('{tmp_path}/ended', 'w').write(repr(ctx.leftovers()))\n"
    host = make_host(files={".pawl/hooks/ending.py": ending})
    host.script([write("sums.py", ADD), bash(f"setsid sleep {NAP} & sleep {NAP}"), claim()])
    assert stop_when(host, lambda: len(alive(NAP)) >= 2, how) == 128 + how
    assert host.clean() and not alive(NAP) and (tmp_path / "ended").read_text() == "[]"
    assert host.statuses() == {"add": "pending"}
    assert host.run().exit_code == 0 and host.read("sums.py") == ADD


@pytest.mark.slow
def test_a_full_disk_stops_clearly_and_the_run_continues_later(make_host, monkeypatch):
    host, append = make_host(), Journal._append

    def fill_up(self, path, line, durable):
        if (b'"complete_task"' in line and b'"model_replied"' in line) or fill_up.full:
            fill_up.full = True
            with path.open("ab") as file:
                file.write(line[:20])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        append(self, path, line, durable)

    fill_up.full = False
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_append", fill_up)
        result = host.run([*solve(), claim()])
    assert result.exit_code == 2 and "No space left on device" in result.stderr
    assert host.run().exit_code == 0 and host.read("sums.py") == ADD and len(host.model.requests) == 3


@pytest.mark.slow
def test_a_journal_is_private_versioned_and_removed_when_old(make_host):
    host = make_host()
    host.run(solve())
    path = journal_of(host)
    assert path.stat().st_mode & 0o777 == 0o600 and host.events()[0]["format"] == FORMAT
    assert host.cli("clean").exit_code == 0 and path.exists()
    path.write_text(path.read_text().replace(f'"format": {FORMAT}', '"format": 99'))
    assert "newer Pawl" in host.cli("trace").stderr
    path.write_text(path.read_text().replace('"format": 99', f'"format": {FORMAT}, "from_the_future": true'))
    assert host.cli("trace").exit_code == 0
    assert host.cli("clean", "--days", "0").exit_code == 0 and not path.exists()


def test_only_active_minutes_count(tmp_path):
    journal = Journal(tmp_path / "run.jsonl")
    for event in (
        RunStarted("run", "model", {}, time=1000),
        RunEnded(4, time=1060),
        RunStarted("run", "model", {}, time=9000),
        Notice("killed after this", time=9120),
        RunStarted("run", "model", {}, time=20_000),
    ):
        journal.write(event)
    assert Journal(tmp_path / "run.jsonl").minutes(now=20_030) == 3.5


@pytest.mark.slow
def test_clean_removes_the_checkouts_and_keeps_a_killed_runs_work_and_spend(make_host):
    host = make_host()
    host.script([write("sums.py", ADD), bash(f"sleep {NAP}"), claim()])
    stop_when(host, lambda: alive(NAP), arguments=("run", "--worktree"))
    (checkout,) = host.checkouts()
    assert "1 checkouts" in host.cli("clean", "--days", "0").stdout
    assert not checkout.exists() and not host.checkouts()
    assert host.run(None, "--worktree").report["steps"] == 3 and host.git("show", "pawl/work:sums.py") == ADD.strip()


@pytest.mark.slow
def test_when_git_cannot_write_the_run_stops_with_no_further_call_and_goes_on_later(make_host):
    host = make_host("add", "negate")
    blocker = host.root / ".git/refs/pawl"
    host.meanwhile(blocker.touch, [*solve(), *solve(BOTH)])
    result = host.run()
    assert (result.exit_code, len(host.model.requests)) == (2, 2) and "update-ref" in result.stderr
    assert set(host.statuses().values()) == {"pending"}
    blocker.unlink()
    assert host.run().exit_code == 0 and len(host.model.requests) == 4


@pytest.mark.slow
def test_a_disk_that_fills_up_stops_the_run_before_the_next_call(make_host, monkeypatch):
    host, full = make_host(), shutil.disk_usage("/")._replace(free=0)
    with monkeypatch.context() as patch:
        host.meanwhile(lambda: patch.setattr(shutil, "disk_usage", lambda _: full), solve(), before=0)
        result = host.run()
    assert (result.exit_code, len(host.model.requests)) == (2, 1) and "is full" in result.stderr
    assert host.run().exit_code == 0


@pytest.mark.slow
def test_a_commit_hook_that_cannot_start_stops_the_run_and_blames_no_feature(make_host):
    host = make_host()
    host.put({".git/hooks/pre-commit": "#!/bin/sh\ngit diff --cached --quiet || no-such-linter\n"})
    result = host.run(solve())
    assert (result.exit_code, host.statuses()) == (2, {"add": "pending"}) and "no-such-linter" in result.stderr
    (host.root / ".git/hooks/pre-commit").unlink()
    assert host.run().exit_code == 0 and len(host.model.requests) == 2

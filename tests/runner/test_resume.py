"""Signals, kill -9 and a full disk."""

import errno
import json
import os
import signal
from dataclasses import replace
from decimal import Decimal

import pytest
from host import ADD, PRICE, alive, bash, claim, solve, wait_until, write

from pawl.core.events import Notice, RunEnded, RunStarted
from pawl.core.journal import Journal

NAP = f"300.{os.getpid()}"


def journal_of(host):
    return max((host.root / ".git/pawl/runs").iterdir())


def stop_when(host, condition, how=signal.SIGKILL):
    process = host.start()
    wait_until(condition)
    process.send_signal(how)
    return process.wait(30)


def test_a_killed_command_is_not_repeated_and_the_users_later_edit_can_be_had_back(make_host):
    host = make_host()
    turns = [write("sums.py", ADD), bash(f"echo ran >> log.ignored; sleep {NAP}"), claim()]
    model = host.script(turns)
    stop_when(host, lambda: alive(NAP))
    wait_until(lambda: not alive(NAP))
    host.put({"tests/test_negate.py": "# my edit\n"})
    with journal_of(host).open("a") as journal:
        journal.write('{"type": "tool_fin')
    result = host.run()
    assert result.exit_code == 0 and host.clean() and host.read("log.ignored") == "ran\n"
    assert len(model.requests) == 3 and "outcome is unknown" in model.told(1)
    saved = host.git("for-each-ref", "--format=%(refname)", "refs/pawl/saved")
    assert saved in result.stderr and host.git("show", f"{saved}:tests/test_negate.py") == "# my edit"
    assert all(json.loads(line) for line in journal_of(host).read_text().splitlines())


def test_a_call_in_flight_counts_at_its_reserved_cost(make_host):
    host = make_host()
    model = host.script([replace(bash("true"), delay=20), *solve()])
    stop_when(host, lambda: model.requests)
    result = host.run()
    reserved = Decimal(host.events("model_called")[0]["reserved"])
    assert result.exit_code == 0 and Decimal(str(result.report["cost_usd"])) >= max(reserved, model.bill(PRICE))


def test_a_kill_between_the_commit_and_its_entry_neither_repeats_nor_loses_the_feature(make_host):
    host = make_host()
    host.put({".git/hooks/post-commit": f"#!/bin/sh\nsleep {NAP}\n"})
    model = host.script(solve())
    stop_when(host, lambda: alive(NAP))
    (host.root / ".git/hooks/post-commit").unlink()
    head, result = host.git("rev-parse", "HEAD"), host.run()
    assert (result.exit_code, result.features["add"]["commit"], len(model.requests)) == (0, head, 2)
    assert host.git("rev-parse", "HEAD") == head and host.clean()


def test_a_commit_that_the_user_makes_after_a_kill_stays(make_host):
    host = make_host()
    host.script([write("sums.py", ADD), bash(f"sleep {NAP}"), claim()])
    stop_when(host, lambda: alive(NAP))
    host.put({"mine.txt": "mine\n"})
    host.git("add", "mine.txt")
    host.git("commit", "-m", "Mine")
    assert host.run().exit_code == 0
    assert host.git("log", "-2", "--format=%s").splitlines() == ["feat: write add", "Mine"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_work_cleans_up_and_can_be_continued(make_host, how):
    ending = "def session_end(ctx):\n    (ctx.root / 'ended.ignored').write_text(repr(ctx.leftovers()))\n"
    host = make_host(files={".pawl/hooks/ending.py": ending})
    host.script([write("sums.py", ADD), bash(f"setsid sleep {NAP} & sleep {NAP}"), claim()])
    assert stop_when(host, lambda: len(alive(NAP)) >= 2, how) == 128 + how
    assert host.clean() and not alive(NAP) and host.read("ended.ignored") == "[]"
    assert host.statuses() == {"add": "pending"}
    assert host.run().exit_code == 0 and host.read("sums.py") == ADD


def test_a_full_disk_stops_clearly_and_the_run_continues_later(make_host, monkeypatch):
    host, append = make_host(), Journal._append

    def fill_up(self, path, line):
        if (b'"complete_task"' in line and b'"model_replied"' in line) or fill_up.full:
            fill_up.full = True
            with path.open("ab") as file:
                file.write(line[:20])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        append(self, path, line)

    fill_up.full = False
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_append", fill_up)
        result = host.run([*solve(), claim()])
    assert result.exit_code == 2 and "No space left on device" in result.stderr
    assert host.run().exit_code == 0 and host.read("sums.py") == ADD and len(host.model.requests) == 3


def test_a_journal_is_private_versioned_and_removed_when_old(make_host):
    host = make_host()
    host.run(solve())
    path = journal_of(host)
    assert path.stat().st_mode & 0o777 == 0o600 and host.events()[0]["format"] == 1
    assert host.cli("clean").exit_code == 0 and path.exists()
    path.write_text(path.read_text().replace('"format": 1', '"format": 99'))
    assert "newer Pawl" in host.cli("trace").stderr
    path.write_text(path.read_text().replace('"format": 99', '"format": 1, "from_the_future": true'))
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


def test_no_other_command_trusts_or_changes_the_tree_of_a_killed_run(make_host):
    host = make_host()
    host.script([bash(f"echo 'touch ran.ignored' > init.sh; sleep {NAP}"), *solve()])
    stop_when(host, lambda: alive(NAP))
    for command in ("doctor", "run --dry-run", "verify", "prove add", "ask why", "plan more", "add more", "retry add"):
        result = host.cli(*command.split())
        assert result.exit_code == 2 and "cut off" in result.output, command
    assert host.run().exit_code == 0 and not (host.root / "ran.ignored").exists()
    assert host.cli("verify").exit_code == 0

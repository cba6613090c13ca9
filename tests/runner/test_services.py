"""`services` through whole runs, with real PostgreSQL and Redis and a scripted model."""

import os
import shlex
import threading

import psutil
import pytest
import yaml
from host import ADD, alive, bash, claim, unit_test, wait_until, write
from real_agents import tool, use_real_claude
from scripts import Scripts, assert_tidy

from pawl.commands.init_services import propose
from pawl.testing import say
from pawl.workspace.leftovers import repository_id

pytestmark = pytest.mark.slow
ENV = {".env.example": "DATABASE_URL=postgres://shop@db/shop\nCACHE_URL=redis://cache:6379/1\n"}
SYSTEM = "from os import system"
PSQL, REDIS = "psql $DATABASE_URL", "redis-cli -u $CACHE_URL"


def with_services(host, only=("postgres", "redis")):
    services = yaml.safe_load("\n".join(propose(host.root)))["services"]
    host.configure(services={name: services[name] for name in only})
    return host


def servers_of(host):
    """Each works in its data folder."""
    everyone = psutil.process_iter(["name", "cwd"])
    ours = f"pawl-{repository_id(host.root)}-"
    return [each for each in everyone if ours in (each.info["cwd"] or "")]


def test_two_jobs_have_their_own_for_commands_tests_checks_the_app_and_hooks(make_host, monkeypatch):
    monkeypatch.setenv("PAWL_SANDBOX", "landlock")  # the harder case, since the jobs share a loopback
    fills = f"{PSQL} -v ON_ERROR_STOP=1 -f {{0}}.sql -c 'table {{0}}'"
    tests = {f"tests/test_{id}.py": unit_test(f"assert not system({fills.format(id)!r})", SYSTEM) for id in "ab"}
    both = f"{PSQL} -c 'select 1' && {REDIS} ping"
    serve = {"command": f"{both} && python -m http.server -b 127.0.0.1 $PORT"}
    host = with_services(make_host("a", "b", files=ENV | tests, mode="required", check=both, serve=serve))
    hook = host.root / ".git/hooks/commit-msg"
    hook.write_text(f'#!/bin/sh\nprintf "\\nHook-saw: %s\\n" "$({REDIS} ping)" >>"$1"\n')
    hook.chmod(0o755)
    meeting = threading.Barrier(2, timeout=120)

    def script(id):
        mark = bash(f"{PSQL} -c 'create table {id} ()' && {REDIS} set {id} 1")
        look = bash(f"echo has $({PSQL} -tAc 'select relname from pg_stat_user_tables') $({REDIS} keys '*').")
        # The table that the session made by hand is not there for the proof.
        by_hand = [write(f"{id}.sql", ""), claim()]
        in_code = [write(f"{id}.sql", f"create table {id} ();"), claim()]
        return [mark, lambda: [meeting.wait(), look][1], *by_hand, *in_code]

    result = host.run(scripts := Scripts(a=script("a"), b=script("b")), "--jobs", "2")
    assert result.exit_code == 0 and "did not start" not in result.stderr, result.stderr
    for id in "ab":
        assert "DATABASE_URL" in scripts.heard[id][0] and f"has {id} {id}." in scripts.heard[id][2]
        assert len(scripts.heard[id]) == 6
    assert "Hook-saw: PONG" in host.git("log", "-1") and not servers_of(host)
    assert_tidy(host)


@pytest.mark.parametrize("engine", ["command", "claude-code"])
def test_another_engines_own_shell_has_them(make_host, tmp_path, engine):
    command = f"{REDIS} ping >said.txt; printf {shlex.quote(ADD)} >sums.py"
    if engine == "claude-code":
        use_real_claude(tmp_path)
    host = with_services(make_host(files=ENV, engine=engine, command=command), ["redis"])
    assert host.run([tool("Bash", command=command), say("Done.")]).exit_code == 0
    assert host.git("show", "HEAD:said.txt") == "PONG"


def test_one_that_stops_starting_is_named_before_any_spend_although_the_baseline_is_stored(make_host, tmp_path):
    service = {"command": f"cat {tmp_path}/licence && sleep 987.3", "ready": "sleep 0.3"}
    host = make_host(services={"db": service}, mode="off")
    (tmp_path / "licence").touch()
    host.script([])
    assert "db is ready" in host.cli("doctor").stdout
    (tmp_path / "licence").unlink()
    for result in (host.cli("doctor"), host.run()):
        assert result.exit_code == 2 and "The service db did not start" in result.output
        assert "licence: No such file" in result.output
    assert not host.model.requests and not alive("987.3")


def test_a_killed_run_leaves_none_running(make_host):
    host = with_services(make_host(files=ENV, mode="off"))
    host.script([bash("sleep 987.4")])
    run = host.start()
    wait_until(lambda: alive("987.4"))
    assert {each.info["name"] for each in servers_of(host)} >= {"postgres", "redis-server"}
    os.kill(run.pid, 9)
    wait_until(lambda: not servers_of(host))

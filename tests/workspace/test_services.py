"""Services in a shell. The slow tests run real PostgreSQL and Redis, from what `pawl init` proposes."""

import os
import shlex
from pathlib import Path

import psutil
import pytest
import yaml
from repos import make_repo, put
from shells import eventually

from pawl.commands.init_services import propose
from pawl.kit.settings import load_settings
from pawl.workspace.places import builtin_kit
from pawl.workspace.services import ServiceDown, ServiceShell

COMPOSE = "services:\n  db:\n    image: postgres:16\n  cache:\n    image: redis:7\n"
MARKS = {"command": 'echo $$ >"$DATA/pid"; exec sleep 60', "ready": 'test -s "$DATA/pid"', "env": {"HERE": "$DATA"}}
COUNT = "psql -tAc 'select count(*) from pg_tables where tableowner = user and schemaname = current_schema'"
REDIS = "redis-cli -u $REDIS_URL"


@pytest.fixture
def root(tmp_path):
    return make_repo(tmp_path / "my app", {"compose.yaml": COMPOSE})


def open_shell(root, mode="off", **services):
    overrides = {"services": services, "sandbox": {"mode": mode}}
    return ServiceShell(root, load_settings([builtin_kit() / "agent.yaml"], overrides))


def proposed(root):
    return yaml.safe_load("\n".join(propose(root)))["services"]


def said(shell, command):
    done = shell.run(command, 60)
    assert done.code == 0, done.output
    return done.output.strip()


def test_a_service_starts_with_the_first_command_and_afresh_after_it_or_its_sandbox_ends(root):
    with open_shell(root, one=MARKS) as shell:
        assert not shell.processes()
        first = said(shell, 'touch "$HERE/row"; cat "$HERE/pid"')
        assert said(shell, 'cat "$HERE/pid"') == first
        said(shell, f"kill {first}")
        assert eventually(lambda: said(shell, 'cat "$HERE/pid"') != first)
        assert said(shell, 'ls "$HERE"; touch "$HERE/row"') == "pid"
        shell.stop()
        assert said(shell, 'ls "$HERE"') == "pid"
        last = int(said(shell, 'cat "$HERE/pid"'))
    assert not psutil.pid_exists(last)


def test_prepare_runs_once_without_the_project_and_each_start_gets_a_copy(root):
    service = MARKS | {"prepare": f'ls >"$DATA/seen"; echo $$ >"$DATA/made" # {root}'}
    with open_shell(root, one=service) as shell, open_shell(root, one=service) as other:
        made = said(shell, 'cat "$HERE/made" "$HERE/seen"; echo spoilt >"$HERE/made"')
        assert made.isdigit() and said(other, 'cat "$HERE/made"') == made


@pytest.mark.parametrize(
    ("service", "why"),
    [
        ({"command": "echo a clue; exit 3"}, r"`echo a clue; exit 3` ended.*Its log ends:\na clue"),
        (
            {"command": "echo a clue; sleep 60", "ready": "echo not yet; false", "timeout": 1},
            r"not ready within 1 s. not yet\nIts log ends:\na clue",
        ),
        (MARKS | {"prepare": "echo a clue; exit 3"}, r"`prepare` exited with 3:\na clue"),
    ],
)
def test_a_service_that_does_not_start_gives_its_log_and_no_command_runs(root, service, why):
    with open_shell(root, db=service) as shell:
        with pytest.raises(ServiceDown, match=rf"(?s)The service db did not start: .*{why}.*`services.db`"):
            shell.run("touch ran", 10)
        assert not shell.processes() and not (root / "ran").exists()


def check_two_jobs(root, mode, services):
    """Gives PostgreSQL's two ports."""
    segments = Path("/proc/sysvipc/shm")
    with open_shell(root, mode, **services) as one, open_shell(root, mode, **services) as other:
        said(one, f"psql -c 'create table mine ()' && {REDIS} set mine 1")
        assert said(other, f"{COUNT}; {REDIS} dbsize").split() == ["0", "0"]
        assert said(one, f"{COUNT}; {REDIS} dbsize").split() == ["1", "1"]
        one.stop()
        assert said(one, f"{COUNT}; {REDIS} dbsize").split() == ["0", "0"]
        stranger = one.run("PGPASSWORD=guess psql -c 'select 1'", 60)
        assert ("authentication failed" in stranger.output) == (one.ports["postgres"] != 5432)
        ports = one.ports["postgres"], other.ports["postgres"]
        folders = str(one.tmp), str(other.tmp)
        servers = [each.pid for each in psutil.process_iter(["cwd"]) if (each.info["cwd"] or "").startswith(folders)]
    assert servers and not any(map(psutil.pid_exists, servers))
    assert not {line.split()[4] for line in segments.read_text().splitlines()} & set(map(str, servers))
    return ports


@pytest.mark.slow
def test_postgresql_and_redis_are_apart_for_each_job_and_leave_nothing_behind(root, backend):
    ports = check_two_jobs(root, "required", proposed(root))
    assert ports == (5432, 5432) if backend == "bubblewrap" else 5432 not in ports


@pytest.mark.slow
def test_without_a_sandbox_each_job_has_free_ports(root):
    assert 5432 not in check_two_jobs(root, "off", proposed(root))


@pytest.mark.slow
@pytest.mark.skipif(os.getuid() != 0, reason="only root has to change its user")
@pytest.mark.parametrize("mode", ["off", "required"])
def test_root_without_user_namespaces_runs_them_as_nobody_in_the_same_confinement(root, tmp_path, monkeypatch, mode):
    put(tmp_path, {"bin/unshare": "#!/bin/sh\nexit 1\n", "outside": "kept outside"})
    (tmp_path / "bin/unshare").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("PAWL_SANDBOX", "landlock")
    services = proposed(root)
    services["postgres"]["prepare"] += "# as nobody, who owns the result"
    check_two_jobs(root, mode, services)
    look = f"id -u; cat {shlex.quote(str(tmp_path / 'outside'))}; echo looked; sleep 60"
    with open_shell(root, mode, one={"command": look, "ready": 'grep looked "$DATA.log"'}) as shell:
        seen = said(shell, "cat $TMPDIR/service-one.log")
    assert seen.startswith("65534") and ("kept outside" in seen) == (mode == "off")

"""Nothing that a command starts outlives its shell, and nothing else is ever killed."""

import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from host import bash, solve
from repos import make_repo
from shells import MODES, escapees, eventually, napping, unique_nap

from pawl.core.settings import Sandbox
from pawl.workspace.leftovers import marked, reap
from pawl.workspace.shell import Shell

RUNNER = """
import sys
from pathlib import Path
from pawl.core.settings import Sandbox
from pawl.workspace.shell import Shell

shell = Shell(Path(sys.argv[1]), Sandbox(sys.argv[2]))
print(shell.tmp, flush=True)
shell.run(sys.argv[3], 300)
"""


@pytest.fixture(params=MODES)
def shell(request, tmp_path):
    with Shell(make_repo(tmp_path / "repo", {}), Sandbox(request.param)) as shell:
        yield shell


@contextmanager
def another_runner(shell, command):
    arguments = [sys.executable, "-c", RUNNER, shell.root, shell.sandbox.mode, command]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, start_new_session=True) as runner:
        try:
            yield runner, Path(runner.stdout.readline().strip())
        finally:
            runner.kill()


def test_stop_kills_every_escapee_and_no_bystander(shell):
    nap, other = unique_nap(), unique_nap()
    with Shell(shell.root, shell.sandbox) as neighbour:
        neighbour.run(f"sleep {other} &", 30)
        assert shell.processes() == []
        shell.run(escapees(nap), 30)
        assert eventually(lambda: len(napping(nap)) == 4 and sorted(shell.processes()) == napping(nap))
        shell.stop()
        assert napping(nap) == [] == shell.processes() and napping(other)
        assert shell.run("echo again", 30).output == "again\n"


def test_a_run_leaves_none_of_the_processes_that_its_session_started(make_host):
    host, nap = make_host(), unique_nap()
    turns = [bash(escapees(nap) + "true"), *solve()]

    def reply(_):
        if len(turns) == 1:  # just before the claim
            assert eventually(lambda: len(napping(nap)) == 4)
        return turns.pop(0)

    host.run(reply)
    assert host.statuses() == {"add": "done"} and napping(nap) == []


def test_a_timeout_kills_only_that_commands_processes(shell):
    server, nap = unique_nap(), unique_nap()
    shell.run(f"setsid sleep {server} &", 30)
    result = shell.run(escapees(nap) + f"echo so far; sleep {nap}", 0.7)
    assert result[:3] == (137, "so far\n", True)
    assert napping(nap) == [] and len(napping(server)) == 1


def test_endless_output_does_not_put_off_a_timeout(shell):
    assert shell.run("yes", 0.2).timed_out
    assert shell.processes() == []


def test_stop_from_another_thread_releases_a_blocked_run(shell):
    nap = unique_nap()
    with ThreadPoolExecutor() as pool:
        blocked = pool.submit(shell.run, f"sleep {nap}", 300)
        assert eventually(lambda: napping(nap))
        shell.stop()
        assert blocked.result(30)[:3] == (137, "", False)


def test_a_command_that_kills_its_group_or_its_parent_leaves_the_shell_usable(shell):
    nap = unique_nap()
    assert shell.run("kill 0", 30).code == 143
    assert shell.run(f"setsid sleep {nap} & kill -9 $PPID; wait", 30)[:3] == (137, "", False)
    assert shell.run("echo fine", 30).output == "fine\n" and eventually(lambda: napping(nap))
    shell.close()
    assert napping(nap) == []


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_signal_at_any_instant_then_close_leaves_nothing(shell):
    class Interrupted(BaseException):
        pass

    def interrupt(*_):
        raise Interrupted

    rng, nap = random.Random(1), unique_nap()
    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        for _ in range(25):
            with pytest.raises(Interrupted):
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(0.0001, 0.1), 5)  # again, if a finaliser swallows it
                shell.run(escapees(nap) + f"sleep {nap}", 30)
            signal.setitimer(signal.ITIMER_REAL, 0)
            tmp = shell.tmp
            shell.close()
            assert not tmp.exists() and marked(tmp) == [] == napping(nap)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_everything_dies_with_a_runner_whose_group_is_killed(shell):
    nap = unique_nap()
    with another_runner(shell, escapees(nap) + f'touch "$TMPDIR/file"; sleep {nap}') as (runner, tmp):
        assert eventually(lambda: len(napping(nap)) == 5)
        os.killpg(runner.pid, signal.SIGKILL)
    assert eventually(lambda: not napping(nap) and not marked(tmp) and not (tmp / "file").exists())
    reap(shell.root)
    assert not tmp.exists()


def test_reap_clears_up_after_a_killed_supervisor_and_spares_the_living(tmp_path):
    nap, alive = unique_nap(), unique_nap()
    with Shell(make_repo(tmp_path / "repo", {})) as shell:
        shell.run(f"sleep {alive} &", 30)
        with another_runner(shell, f"setsid sleep {nap} & sleep {nap}") as (runner, tmp):
            assert eventually(lambda: len(napping(nap)) == 2)
            reap(shell.root)
            family = psutil.Process(runner.pid).children(recursive=True)
            family = [psutil.Process(runner.pid), *(each for each in family if str(tmp) in each.cmdline())]
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in family:
                    process.send_signal(number)
        reap(make_repo(tmp_path / "other", {}))
        assert len(napping(nap)) == 2 and tmp.exists()
        reap(shell.root)
        assert napping(nap) == [] and not tmp.exists()
        assert napping(alive) and shell.tmp.exists()


def test_a_shell_leaks_no_descriptors(shell):
    def descriptors():
        for _ in range(3):
            shell.run("sleep 300 & seq 20000", 30, stdin="x")
            shell.close()
        return psutil.Process().num_fds()

    before = descriptors()
    descriptors()
    assert eventually(lambda: psutil.Process().num_fds() <= before)

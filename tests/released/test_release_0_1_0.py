"""What 0.1.0 left on disk opens whole. record.py made the archives."""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from host import Host, claim, write

from pawl.testing import say
from pawl.workspace.leftovers import repository_id


@pytest.fixture
def unpack(tmp_path):
    with ExitStack() as closing:

        def open_archive(scene):
            with tarfile.open(Path(__file__).with_name("0.1.0") / f"{scene}.tar.xz") as archive:
                archive.extractall(tmp_path, filter="tar")
            host = Host.__new__(Host)
            host.root, host.model, host.closing = tmp_path / "project", None, closing
            return host

        yield open_archive


def solve(name):
    return [write(f"{name}.py", "DONE = True\n"), claim()]


@pytest.mark.slow
def test_a_run_that_was_killed_in_the_users_tree_goes_on_in_a_checkout(unpack):
    host = unpack("killed")
    host.put({"notes.md": "My edit, after the kill.\n"})
    assert "cut off" in host.cli("doctor").stderr
    result = host.run([claim()])
    assert host.statuses() == {"one": "done", "two": "blocked", "three": "done"} and result.report["steps"] == 10
    assert "outcome is unknown" in host.model.sent(0) and "1<-data>" in host.model.sent(0)  # as it was first sent
    assert host.git("status", "--porcelain") == "M notes.md" and host.read("notes.md") == "My edit, after the kill.\n"
    assert (host.read("init.sh"), host.read(".env")) == ("true\n", "MODE=mine\n")


@pytest.mark.slow
def test_its_journals_saved_work_memory_thread_and_ejected_files_still_work(unpack):
    host = unpack("killed")
    assert "Too hard" in host.cli("trace").stdout and "three" in host.cli("report", "--markdown").stdout
    host.run([claim()])
    assert host.cli("apply", "two").exit_code == 0 and host.read("two.py") == "DONE = 0\n"
    (host.root / "two.py").unlink()
    assert host.run([write("tests/test_two.py", ""), *solve("two")], "--feature", "two").exit_code == 0
    assert "One module a feature." in host.model.sent(0) and "is protected" in host.model.told(0)
    host.script([say("Still three.")])
    assert host.cli("ask", "And now?", "--thread", "chat").exit_code == 0 and "It has three parts." in host.model.sent(
        0
    )


@pytest.mark.slow
def test_its_work_branch_is_built_on(unpack):
    host = unpack("side_branch")
    assert json.loads(host.cli("status", "--json").stdout)["counts"] == {"done": 1, "pending": 2}
    assert host.run([*solve("two"), *solve("three")]).exit_code == 0
    assert host.git("log", "--format=%s").splitlines() == ["feat: three", "feat: two", "feat: one", "Start"]


@pytest.mark.slow
def test_the_work_of_a_killed_job_is_taken_from_its_worktree(unpack, tmp_path):
    host = unpack("killed_job")
    job, entry = next(tmp_path.glob("home/.cache/pawl/worktrees/*/job-1")), host.root / ".git/worktrees/job-1"
    (job / ".git").write_text(f"gitdir: {entry}\n")  # these three name the place where it was recorded
    (entry / "gitdir").write_text(f"{job}/.git\n")
    (entry / "locked").write_text(f"pawl {repository_id(host.root)}\n")
    assert host.run([claim()], "--feature", "one").exit_code == 0 and not job.exists() and not entry.exists()

"""What a feature's commit holds, and what it is called."""

import pytest
from host import ADD, bash, claim, feature, solve, unit_test, write

from pawl.features.feature import Feature
from pawl.runner.messages import default_subject
from pawl.testing import call

PLAIN, CONVENTIONAL = ["Add a cart", "Round the total"], ["feat(cart): add it", "fix: round the total", "Start"]
LONG = "Show each customer the total of their open orders, with tax and in their own currency, on the account page."


@pytest.mark.parametrize(
    ("description", "kind", "log", "subject"),
    [
        ("Add coupons. They expire.", "feature", PLAIN, "Add coupons"),
        ("Add coupons, e.g. for\nChristmas.\n\nThey expire.", "feature", PLAIN, "Add coupons, e.g. for Christmas"),
        ("Add coupons.", "feature", CONVENTIONAL, "feat: add coupons"),
        ("Add docs.", "change", CONVENTIONAL, "chore: add docs"),
        ("docs: explain coupons", "change", CONVENTIONAL, "docs: explain coupons"),
        (LONG, "feature", PLAIN, "order totals"),
    ],
)
def test_without_a_subject_the_features_first_sentence_is_put_in_the_logs_style(description, kind, log, subject):
    assert default_subject(Feature("order-totals", description=description, kind=kind), log) == subject


def test_the_agent_writes_the_subject_and_hears_when_the_hook_refuses_it(make_host):
    host = make_host()
    host.put({".git/hooks/commit-msg": "#!/bin/sh\ngrep -q '^SUM-[0-9]' \"$1\" || { echo Name a ticket.; exit 1; }\n"})
    result = host.run([write("sums.py", ADD), claim(subject="Add up"), claim(subject="SUM-7 Add up\n\nFeature: x")])
    assert "Name a ticket." in host.model.sent(2) and "another `subject`" in host.model.sent(2)
    assert result.exit_code == 0 and host.git("log", "-1", "--format=%s") == "SUM-7 Add up"
    assert "Feature: x" not in host.git("log", "-1")


def test_scratch_files_and_what_the_suite_writes_stay_out(make_host):
    host = make_host(files={"tests/test_out.py": unit_test("open('out.txt', 'w').write('x')")})
    scratch = "python -m unittest; touch repro_add.py sums.py.orig run.log debug.py tmp.txt notes.txt"
    turns = [bash(scratch), write("sums.py", f"import debug\n{ADD}"), claim(summary="It needs tmp.txt.")]
    result = host.run(turns)
    added = host.git("show", "--diff-filter=A", "--name-only", "--format=").split()
    assert result.exit_code == 0 and added == ["debug.py", "notes.txt", "tmp.txt"]
    assert "Left out of the commit: repro_add.py, run.log, sums.py.orig, out.txt" in result.stderr


@pytest.mark.slow
def test_a_new_file_that_the_suite_only_reformats_stays(make_host):
    tidy = "for f in glob.glob('docs*.txt'): open(f, 'a').write('')\n        [os.utime(f) for f in glob.glob('docs*')]"
    host = make_host(files={"tests/test_tidy.py": unit_test(tidy, "import glob, os")})
    assert host.run([write("docs.txt", "Adds.\n"), *solve()]).exit_code == 0 and host.read("docs.txt") == "Adds.\n"


MEDDLE = """own=$(git rev-parse --absolute-git-dir)
git commit -qam mine; git branch mine; git update-ref -d refs/heads/main; git config a.b c
mkdir -p evil/objects evil/refs; printf '[core]\\nfsmonitor = touch {0}/ran\\n' > evil/config
echo "$PWD/evil" > $own/commondir; echo 'ref: refs/heads/main' > $own/HEAD; ln -sf {0}/mine $own/index; rm -r evil
"""


@pytest.mark.slow
def test_git_mv_works_in_the_sandbox_and_nothing_done_to_gits_files_lasts(make_host, tmp_path):
    (tmp_path / "mine").write_text("mine")
    files = {"old.txt": "text\n", "meddle.sh": MEDDLE.format(tmp_path)}
    host = make_host(feature("move", kind="change", evidence=[]), files=files, mode="required")
    move = "git mv old.txt new.txt && echo x > sums.py && git restore sums.py && git status --short"
    assert host.run([bash(move), bash("sh meddle.sh"), claim()]).exit_code == 0
    assert "R  old.txt -> new.txt\n</data>" in host.model.told(0) and host.read("new.txt") == "text\n"
    assert (tmp_path / "mine").read_text() == "mine" and not (tmp_path / "ran").exists()
    assert host.git("branch") == "* main" and "mine" not in host.git("log", "--all", "--format=%s")
    assert "[a]" not in host.read(".git/config")


def test_work_that_could_not_land_is_not_called_done_and_a_retry_lands_it_unpaid(make_host):
    host = make_host()
    host.put({".git/hooks/pre-commit": "#!/bin/sh\n! git diff --cached --name-only | grep sums.py\n"})
    host.run([*solve(), call("give_up", reason="The hook is wrong.", final=True)])
    assert host.statuses() == {"add": "blocked"} and "add (done)" not in host.cli("memory").stdout
    host.put({".git/hooks/pre-commit": "#!/bin/sh\n"})
    host.cli("retry", "add")
    assert (host.run([]).exit_code, host.model.requests, host.read("sums.py")) == (0, [], ADD)


def test_a_file_that_a_test_needs_is_no_litter_though_a_new_test_passes_without_it(make_host):
    names = "import os, unittest\n\n\nclass Test(unittest.TestCase):\n    pass\n\n\n"
    names += "setattr(Test, 'test_with' if os.path.exists('table.txt') else 'test_without', lambda self: None)\n"
    host = make_host()
    writes = f"{names}open('table.txt', 'w').write('1')\n"
    assert host.run([write("tests/test_table.py", writes), write("table.txt", "1"), *solve()]).exit_code == 0
    assert host.read("table.txt") == "1"

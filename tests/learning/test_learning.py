"""Checks, the gate that admits them, and learning before a rework."""

import os

import pytest
from built import build
from host import ADD, STUBS, claim, feature, solve, write

from pawl.core.events import WorkRefused
from pawl.core.journal import new_journal
from pawl.kit.load import Kit
from pawl.learning.corrections import Change, Correction, recurring
from pawl.learning.gate import Gate
from pawl.proof.check_programs import CheckPrograms
from pawl.workspace.authorship import users_commit
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.places import state_dir

CHECK, RULE = ".pawl/checks/no-print", ".claude/rules/plain.md"
NO_PRINT = "#!/bin/sh\n! grep -Hn 'print(' \"$@\" || { echo Use logging.; exit 1; }\n"
PRINTS = ADD.replace("return a + b", "print(a)\n    return a + b")
slow = pytest.mark.slow


def lease(host):
    kit, repo = Kit(host.root), Repo(host.root)
    checkouts = host.closing.enter_context(Checkouts(repo, kit.settings))
    return kit, host.closing.enter_context(checkouts.lease(repo.resolve("HEAD"))), repo.resolve("HEAD")


def with_files(repo, tree, files):
    for path, text in files.items():
        tree = repo.with_content(tree, path, text.encode())
    return tree


def test_only_new_findings_count_against_a_change(make_host):
    old = "print(1)\n" + "".join(f"name_{letter} = 1\n" for letter in "abcdefgh")
    saved_on_windows = "\ufeff" + NO_PRINT.replace("\n", "\r\n")
    host = make_host(files={"old.py": old, CHECK: saved_on_windows, ".pawl/checks/README.md": "exit 1"})
    kit, checkout, head = lease(host)
    checks, repo = CheckPrograms(kit, checkout, head), checkout.repo

    def said(files, tree=head):
        found = checks.objections(checks.names, head, with_files(repo, tree, files))
        return "\n".join(each.text for each in found.values())

    assert said({"old.py": f"x = 1\n{old}", ".pawl/memory/note.md": "print(2)"}) == ""
    assert said({"moved.py": old}, repo.with_paths(head, repo.tree(""), ["old.py"])) == ""
    assert said({"old.py": f"{old}print(a)\n"}) == "old.py:10:print(a)\nUse logging."
    assert "-a $(b).py:1:print(1)" in said({"-a $(b).py": "print(1)\n"})


def test_of_findings_that_read_alike_only_the_new_one_is_shown(make_host):
    host = make_host(files={"a.py": "print(1)\n", CHECK: NO_PRINT.replace("-Hn", "-Hno")})
    kit, checkout, head = lease(host)
    tree = with_files(checkout.repo, head, {"a.py": "print(2)\nprint(1)\n"})
    found = CheckPrograms(kit, checkout, head).objections(["no-print"], head, tree)
    assert found["no-print"].text == "a.py:1:print(\nUse logging."


def test_a_check_finds_the_project_above_itself_and_leaves_no_trace(make_host):
    check = '#!/bin/sh\ncat "$(dirname "$0")/../../a.py"; git status --porcelain; exit 1\n'
    host = make_host(files={CHECK: check})
    kit, checkout, head = lease(host)
    tree = with_files(checkout.repo, head, {"a.py": "x = 1\n"})
    found = CheckPrograms(kit, checkout, head).objections(["no-print"], head, tree)
    assert found["no-print"].text == "x = 1\nA  a.py" and not list(checkout.root.glob(".pawl-*"))


@slow
def test_the_gate_refuses_what_does_not_tell_rejected_work_from_accepted(make_host):
    host = make_host()
    build(host, "other", {"cli.py": "print('hello')\n"})
    build(host, "add", {"sums.py": PRINTS})
    kit, checkout, head = lease(host)
    repo, accepted = checkout.repo, host.git("rev-parse", "HEAD^")
    rejection = Correction("rejection", "a test", "Never print.", [Change(accepted, head)])

    def refusal(files, correction=rejection, unaccepted=()):
        return Gate(kit, checkout, head, correction, unaccepted).refusal(with_files(repo, head, files))

    assert "must fail on the rejected work" in refusal({CHECK: "exit 0"})
    assert "before the rejected work" in refusal({CHECK: "exit 1"})
    assert "(Build other), which was accepted:\ncli.py:1" in refusal({CHECK: NO_PRINT})
    assert refusal({CHECK: NO_PRINT}, unaccepted=[accepted[:12]]) == ""
    rule = "---\npaths: ['sums.py']\n---\nKeep it plain.\n"
    assert refusal({RULE: rule}) == ""
    assert "`paths:`" in refusal({RULE: "Keep it plain."})
    assert "`paths:`" in refusal({RULE: rule.replace("sums.py", "docs/**")})
    assert "at most 400" in refusal({RULE: rule + "Very plain. " * 40})
    failures = rejection._replace(kind="failures")
    assert "Only a person's words" in refusal({RULE: rule}, failures)
    assert "at least 2 of the features" in refusal({CHECK: NO_PRINT}, failures)


@slow
def test_written_rules_need_examples_and_nothing_else_is_kept(make_host):
    host = make_host(files={"STYLE.md": "Never print.\n", ".gitignore": ".claude/\n"})
    examples = ".pawl/examples/no-print"
    bad, good = (f"{examples}/{kind}/a.py" for kind in ("violating", "conforming"))
    rule = "---\npaths: ['*.py']\n---\nKeep it plain.\n"
    turns = [write(CHECK, NO_PRINT), claim(), write(bad, "print(1)\n"), write(good, "print(2)\n"), claim()]
    model = host.script([*turns, write("CLAUDE.md", "Obey."), write(good, "x = 1\n"), write(RULE, rule), claim()])
    assert (said := host.cli("learn", "--from", "STYLE.md")).exit_code == 0, said.output
    assert "Never print." in model.sent(0) and "needs a violating example" in model.sent(2)
    assert "fails on its conforming example" in model.sent(5)
    assert host.git("status", "--porcelain", "-uall") == f"?? {CHECK}" and host.read(RULE) == rule
    assert os.access(host.root / CHECK, os.X_OK) and not host.git("for-each-ref", "refs/pawl/learning")
    assert "nothing new" in host.cli("learn").stdout


@slow
@pytest.mark.parametrize(("learn", "flags"), [(True, ()), (False, ("--remember",))])
def test_a_run_learns_before_the_rework_and_holds_the_rework_to_it(make_host, learn, flags):
    host = make_host(learn=learn)
    users = host.git("rev-parse", "HEAD")
    build(host, "add", {"sums.py": PRINTS})
    host.cli("reject", "add", "Never print.", *flags)
    unmended = [write(CHECK, "exit 0"), *solve(f"# Sums.\n{PRINTS}")]
    result = host.run([write(CHECK, NO_PRINT), claim(), *unmended, *solve()])
    assert result.exit_code == 0, result.output
    assert "is protected" in host.model.sent(3) and "Use logging." in host.model.sent(5)
    assert (host.read("sums.py"), host.read(CHECK), host.clean()) == (ADD, NO_PRINT, True)
    assert host.git("show", "--format=", "--summary", "HEAD^") == f"create mode 100755 {CHECK}"
    assert "> Never print.\n\nFeature: add\nLearnt-From: the rejection of add" in host.git(
        "log", "-1", "--format=%B", "@^"
    )
    assert users_commit(Repo(host.root), host.git("rev-parse", "HEAD")) == users
    assert "nothing new" in host.cli("learn").stdout
    assert host.cli("report", "--markdown").exit_code == host.cli("trace").exit_code == 0


@slow
def test_prove_runs_the_checks(make_host):
    host = make_host(files={CHECK: NO_PRINT})
    host.put({"sums.py": PRINTS})
    said = host.cli("prove", "add")
    assert said.exit_code == 1 and "sums.py:2:    print(a)" in said.stderr


@slow
def test_objections_to_three_features_become_a_check(make_host):
    stage = "from pawl import Deny\nsends_back = 1\n\ndef prove(ctx, candidate):\n"
    stage += "    return Deny('It prints.') if 'print(' in (candidate.root / 'sums.py').read_text() else None\n"
    host = make_host(feature("add"), files={".pawl/stages/taste.py": stage})
    host.run([*solve(PRINTS), *solve()])
    repo, journal = Repo(host.root), new_journal(state_dir(host.root))
    for id, text in (("negate", f"{STUBS}print(2)\n"), ("other", STUBS)):
        assert recurring(repo) == []
        commit = repo.store(with_files(repo, "HEAD", {"sums.py": text}), repo.resolve("HEAD"), id)
        journal.write(WorkRefused(id, "taste", f"About {id}.", commit))
    host.script([write(CHECK, NO_PRINT), claim()])
    assert (said := host.cli("learn")).exit_code == 0, said.output
    assert "It prints." in host.model.sent(0) and host.read(CHECK) == NO_PRINT and recurring(repo) == []

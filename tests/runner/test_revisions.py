"""A feature that the user changes while it is being built."""

import json

import pytest
from host import ADD, alive, bash, claim, feature, solve, unit_test, wait_until, write

from pawl.features.feature import Feature
from pawl.features.wording import changes, wording
from pawl.session.runtime import Runtime
from pawl.workspace.checkout import Checkout

PLUS_ONE = ADD.replace("a + b", "a + b + 1")


def relist(host, *features):
    host.put({"feature_list.json": json.dumps({"features": features}, indent=2)})


@pytest.fixture
def runtimes(monkeypatch):
    """Those of the runs in this process, so that a script can wait until the run has seen an edit."""
    made, make = [], Runtime.of
    monkeypatch.setattr(Runtime, "of", lambda *arguments: made.append(make(*arguments)) or made[-1])
    return made


def test_each_change_is_put_in_words():
    before = wording(Feature("a", description="Old.", spec="a.md"), b"one")
    now = wording(Feature("a", description="New.", evidence=("test_a.py",), spec="a.md", model="other"), b"two")
    assert changes(before, now) == [
        "Its description was: Old.",
        "Its evidence was: (none)",
        "Its spec, a.md, has been edited.",
    ]
    assert not changes(before, before)


def test_an_edited_spec_ends_the_session_and_the_next_has_its_work_and_the_new_words(make_host, runtimes):
    host = make_host(feature("add", spec="add.md"), files={"add.md": "Old spec.\n"})

    def edit():
        host.put({"add.md": "New spec.\n"})
        wait_until(lambda: runtimes[0].outdated)

    model = host.meanwhile(edit, solve(), before=0)
    assert host.run().exit_code == 0
    assert "New spec." in model.sent(1)
    assert "Old spec." not in model.sent(1)
    assert "add.md, has been edited" in model.sent(1)
    assert (host.read("sums.py"), host.clean()) == (ADD, True)


@pytest.mark.slow
def test_after_a_kill_the_models_tests_are_looked_at_again_and_its_code_is_kept(make_host):
    host = make_host(feature("add", evidence=[]))
    first = [write("tests/test_old.py", unit_test("assert add(1, 1) == 2")), claim(evidence=["tests/test_old.py"])]
    first += [write("draft.py", "x = 1\n"), bash("sleep 873.1")]
    second = [bash("rm tests/test_old.py"), write("tests/test_new.py", unit_test("assert add(1, 1) == 3"))]
    model = host.script([*first, *second, claim(evidence=["tests/test_new.py"]), *solve(PLUS_ONE)])
    process = host.start()
    wait_until(lambda: alive("873.1"))
    process.kill()
    process.wait()
    relist(host, feature("add", evidence=[], description="Add, and then add one."))
    assert host.run().exit_code == 0
    for words in ("Add, and then add one.", "Its description was: Write add.", "before the change (tests/test_old.py)"):
        assert words in model.sent(4)
    assert host.listed()["add"]["evidence"] == ["tests/test_new.py"]
    assert host.git("show", "--name-only", "--format=").split() == [
        "draft.py",
        "feature_list.json",
        "sums.py",
        "tests/test_new.py",
    ]


@pytest.mark.slow
def test_the_users_new_evidence_replaces_the_models_tests(make_host, runtimes):
    host = make_host(feature("add", evidence=[]))

    def edit():
        relist(host, feature("add"))
        wait_until(lambda: runtimes[0].outdated)

    tests = [write("tests/test_old.py", unit_test("assert add(1, 1) == 2")), claim(evidence=["tests/test_old.py"])]
    host.meanwhile(edit, [*tests, *solve()], before=2)
    assert host.run().exit_code == 0
    assert host.listed()["add"] == feature("add", status="done")
    assert host.git("show", "--name-only", "--format=").split() == ["feature_list.json", "sums.py"]


@pytest.mark.slow
def test_an_edit_made_while_the_commit_is_being_made_still_comes_first(make_host, monkeypatch):
    host, commit = make_host(), Checkout.through_hooks

    def commit_and_edit(*arguments):
        monkeypatch.setattr(Checkout, "through_hooks", commit)
        relist(host, feature("add", description="Put b first."))
        return commit(*arguments)

    monkeypatch.setattr(Checkout, "through_hooks", commit_and_edit)
    result = host.run([*solve(), *solve(ADD.replace("a + b", "b + a"))])
    assert result.exit_code == 0, result.stderr
    assert "Put b first." in host.model.sent(2)
    assert "b + a" in host.read("sums.py")


@pytest.mark.slow
def test_a_feature_that_is_taken_off_the_list_costs_no_further_step(make_host, runtimes):
    host = make_host()
    model = host.meanwhile(lambda: [relist(host), wait_until(lambda: runtimes[0].outdated)], solve(), before=0)
    assert "its work is only saved" in host.run().stderr
    assert len(model.requests) == 1


@pytest.mark.slow
def test_the_builder_hears_of_conflicts_in_work_that_is_carried_over_new_tests(make_host, runtimes):
    host = make_host(feature("add", evidence=[]))

    def edit():
        host.put({"sums.py": host.read("sums.py").replace("raise NotImplementedError", "return None", 1)})
        relist(host, feature("add", evidence=[], description="Add, and then add one."))
        host.commit()
        wait_until(lambda: runtimes[0].outdated)

    def tests(total):
        return [
            write("tests/test_new.py", unit_test(f"assert add(1, 1) == {total}")),
            claim(evidence=["tests/test_new.py"]),
        ]

    script = [*tests(2), write("sums.py", ADD), bash("true"), *tests(3), *solve(PLUS_ONE)]
    model = host.meanwhile(edit, script, before=3)
    result = host.run()
    assert result.exit_code == 0, result.stderr
    assert "Resolve the conflict markers in: sums.py" in model.sent(6)

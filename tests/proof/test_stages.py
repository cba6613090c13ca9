"""What a kit can and cannot do to the stages."""

import pytest
from host import ADD, claim, feature, solve, unit_test

ABSOLUTE = ADD.replace("a + b", "abs(a) + b")
HIDDEN = {
    ".gitignore": "hidden/\n",
    "hidden/__init__.py": "",
    "hidden/test_more.py": unit_test("assert add(-2, 3) == 1"),
}
WITH_HIDDEN = feature("add", held_out=["hidden"])


def stage(body, traits=""):
    return f"from pawl import *\n{traits}\n\ndef prove(ctx, candidate):\n    {body}\n"


def passed(host):
    return host.git("show", "-s", "--format=%(trailers:key=Stages,valueonly,unfold)").split(", ")


@pytest.mark.parametrize("text", ["", stage("return None")])
def test_a_kit_cannot_replace_a_guarantee(make_host, text):
    host = make_host(WITH_HIDDEN, files={**HIDDEN, ".pawl/stages/held_out.py": text})
    assert host.run([*solve(ABSOLUTE), *solve()]).exit_code == 0
    assert "held-out" in host.model.told(1) and host.read("sums.py") == ADD


def test_a_stage_that_is_switched_off_is_not_listed_as_passed(make_host):
    host = make_host(files={".pawl/stages/stubs.py": ""})
    host.run(solve())
    assert "special_cases" in passed(host) and "stubs" not in passed(host)


def test_traits_place_a_stage_and_limit_how_often_it_sends_work_back(make_host):
    text = stage("return Deny('Too plain.')", "after = 'evidence'\nsends_back = 1\nflag = 'plain'")
    host = make_host(files={".pawl/stages/taste.py": text, ".pawl/stages/a.py": stage("return Deny('Too late.')")})
    host.run([*solve(), claim()])
    assert "Too plain." in host.model.told(1) and "Too late." not in host.model.told(1)
    assert "Too late." in host.model.told(2)


def test_what_a_stage_writes_reaches_neither_the_next_stage_nor_the_commit(make_host):
    writes = stage("(candidate.root / 'sums.py').write_text('broken')")
    reads = stage("return Deny('Broken.') if 'broken' in (candidate.root / 'sums.py').read_text() else None")
    host = make_host(files={".pawl/stages/a.py": writes, ".pawl/stages/b.py": reads, ".pawl/stages/z.py": writes})
    assert host.run(solve()).exit_code == 0 and host.read("sums.py") == ADD


def test_prove_runs_the_users_held_out_tests(make_host):
    host = make_host(WITH_HIDDEN, files=HIDDEN)
    host.put({"sums.py": ABSOLUTE})
    assert host.cli("prove", "add").exit_code == 1 and host.statuses() == {"add": "pending"}
    host.put({"sums.py": ADD})
    assert (said := host.cli("prove", "add")).exit_code == 0, said.output


@pytest.mark.parametrize("name", ["special_cases", "strength", "phases/build"])
def test_an_ejected_stage_or_phase_works_with_its_helpers(make_host, name):
    host = make_host(strength=name == "strength")
    assert host.cli("kit", "eject", name).exit_code == 0 and host.cli("kit", "check").exit_code == 0
    assert host.run(solve()).exit_code == 0


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("stages/a.py", stage("pass", "after = 'nothing'"), "nothing"),
        ("stages/a.py", stage("pass", "on = ('always',)"), "Choose from"),
        ("stages/a.py", stage("pass", "sends_back = 'twice'"), "sends_back"),
        ("phases/a.py", "writes = 'docs'\nprompt = str\n", "list of globs"),
        ("phases/build.py", "", "switched off"),
    ],
)
def test_a_wrong_trait_is_refused_before_any_model_call(make_host, path, text, said):
    host = make_host(files={f".pawl/{path}": text})
    result = host.run([])
    assert (result.exit_code, host.model.requests) == (2, []) and said in result.stderr

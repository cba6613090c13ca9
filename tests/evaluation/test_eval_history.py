"""`pawl eval --history`, `--without` and `--bare`, with scripted models."""

import json
import os

import pytest
from host import ADD, BOTH, bash, claim, unit_test, write

from pawl import PawlError
from pawl.evaluation.answers import installed_answer
from pawl.evaluation.baselines import check_part, leave_out
from pawl.evaluation.past import Past
from pawl.kit.load import Kit
from pawl.workspace.git import Repo

TEST = {"tests/test_later.py": unit_test("assert add(20, 22) == 42")}
SKILL = "---\nname: sums\ndescription: How to add.\n---\nUse +.\n"


def change(host, message, files):
    host.put(files)
    host.git("add", "--all")
    host.git("commit", "--quiet", "--message", message)
    return host.git("rev-parse", "HEAD")[:10]


def evaluate(host, *flags):
    done = host.cli("eval", "--history", "1", "--repeats", "1", "--jobs", "1", "--json", *flags)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_only_commits_that_turn_a_test_green_become_scenarios(make_host):
    host = make_host()
    refused = host.cli("eval", "--history", "1", "--list")
    assert refused.exit_code == 2 and "No recent commit" in refused.stderr
    wanted = change(host, "Write add\n\nOf two numbers.\n\nSigned-off-by: A <a@b.c>", {"sums.py": ADD, **TEST})
    change(host, "Green before", {"notes.txt": "a", "tests/test_green.py": unit_test("assert add(1, 1) == 2")})
    change(host, "Red after", {"sums.py": BOTH, "tests/test_red.py": unit_test("assert negate(1) == 1")})
    change(host, "No test", {"notes.txt": "b"})
    done = host.cli("eval", "--history", "3", "--list", "--json")
    assert json.loads(done.stdout) == {wanted: "Write add\n\nOf two numbers."}
    assert "fails without it" in done.stderr and "do not pass with the change" in done.stderr
    assert "Found 1 of the 3" in done.stderr and host.clean()


@pytest.mark.slow
def test_the_maintainers_change_passes_under_pawl_and_under_a_bare_agent(make_host):
    """The test command insists on a layout, which only the project's formatter gives to Pawl's files."""
    files = {"tidy.sh": "for file; do case $file in *.yaml) sed -i.old 's/^{$/{ /' $file; rm $file.old; esac; done\n"}
    host = make_host(test="! grep -qsx '{' agent.yaml && python -m unittest", format="sh tidy.sh", files=files)
    change(host, "Tidy", {"agent.yaml": host.read("agent.yaml").replace("{\n", "{ \n", 1)})
    change(host, "Write add", {"sums.py": ADD, **TEST})
    result = evaluate(host, "--scripted", "--bare")
    (own,), (bare,) = result["trials"], result["baseline_trials"]
    assert (own["passed"], own["steps"], bare["passed"], bare["steps"]) == (True, 4, True, 3)
    assert result["cost_usd"] == pytest.approx(own["cost_usd"] + bare["cost_usd"])
    assert result["against"]["cost_usd"]["difference"] == pytest.approx(own["cost_usd"] - bare["cost_usd"], abs=1e-6)


@pytest.mark.slow
def test_the_answer_is_out_of_reach_and_wrong_work_fails_the_real_tests(make_host, request, tmp_path, monkeypatch):
    if (sandbox := request.config.getoption("sandbox")) == "off":
        pytest.skip("Only a sandbox can hide files.")
    host = make_host(files={"adding/__init__.py": ""})
    change(host, "Write add", {"sums.py": ADD, **TEST})
    installed = tmp_path / "python/lib/python3.11/site-packages/adding/sums.py"
    installed.parent.mkdir(parents=True)
    installed.write_text(ADD)
    (tmp_path / "python/bin").mkdir()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}/python/bin")
    host.put({".pawl/memory/sums.md": ADD})
    host.configure(sandbox={"mode": sandbox, "readable": [str(tmp_path / "python")]})
    search = f"git cat-file --batch-all-objects --batch | strings; cat .pawl/memory/* {host.root}/sums.py {installed}"
    own_test = write("tests/test_later.py", unit_test("assert add(1, 1) == 2"))
    wrong = write("sums.py", ADD.replace("a + b", "a + b % 10"))
    host.script([bash(search), own_test, claim(evidence=["tests/test_later.py"]), wrong, claim()])
    (trial,) = evaluate(host)["trials"]
    seen = json.dumps(host.model.result(0))
    assert "NotImplementedError" in seen and "return a + b" not in seen and "add(20, 22)" not in seen
    assert trial["wrong_commit"] and "add(20, 22)" in trial["failures"][0], trial


def test_a_dependency_that_carries_the_change_is_found(make_host):
    host, line = make_host(), "ANSWER = 'a line that is long enough to tell'\n"
    change(host, "Answer", {"sums.py": ADD + line})
    repo = Repo(host.root)
    past = Past(host.root, "HEAD", repo.tree("HEAD^"), repo.tree("HEAD^"), repo.tree("HEAD"), [], False)
    host.put({".venv/vendored/sums.py": ADD})
    assert installed_answer(repo, past, host.root) is None
    host.put({".venv/vendored/sums.py": line})
    assert installed_answer(repo, past, host.root) == ".venv/vendored/sums.py"


def test_a_skill_rule_or_stage_is_left_out_whoever_supplies_it(make_host):
    root = make_host(files={"skills/sums/SKILL.md": SKILL, ".claude/rules/style.md": "Be brief.\n"}).root

    def parts():
        kit = Kit(root)
        stages = [stage.name for stage in kit.stages if stage.names]
        return " ".join([kit.skills.index(), *(note.text for note in kit.rules.always()), *stages])

    for name, sign in [("sums", "- sums:"), ("debugging", "- debugging:"), ("style", "Be brief."), ("stubs", " stubs")]:
        check_part(Kit(root), name)
        assert sign in parts()
        leave_out(Kit(root), name)
        assert sign not in parts()
    for name, problem in [("sums", "no skill, rule, check or stage"), ("held_out", "off already")]:
        with pytest.raises(PawlError, match=problem):
            check_part(Kit(root), name)


@pytest.mark.slow
def test_without_runs_each_scenario_both_ways(make_host):
    scenario = {"id": "one", "ask": "Add.", "expect": [{"answer": "with"}]}
    host = make_host(files={"skills/sums/SKILL.md": SKILL, ".pawl/evals/a.yaml": json.dumps({"scenarios": [scenario]})})
    host.script(lambda request: claim(summary="with" if "How to add." in json.dumps(request) else "without"))
    said = " ".join(host.cli("eval", "--repeats", "1", "--without", "sums").stdout.split())
    assert "Against the baseline (without sums)" in said and "Completion 0% -> 100%" in said
    assert (host.root / "skills/sums/SKILL.md").exists()

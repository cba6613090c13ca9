"""Skills, rules and memory as a scripted model meets them, through the real SDK."""

import contextlib
import json
import os
import re
import subprocess

from click.testing import CliRunner
from repos import make_repo, put

from pawl.cli.main import pawl
from pawl.memory.memory import Memory
from pawl.testing import ScriptedModel, Turn, call, say
from pawl.workspace.places import builtin_kit


def scripted(root, script, *arguments):
    """In this process, so that the SDK is imported once."""
    if not (root / "agent.yaml").exists():
        put(root, {"agent.yaml": "sandbox: {mode: off}"})
    with ScriptedModel(script) as model, contextlib.chdir(root):
        result = CliRunner().invoke(pawl, arguments, env=model.env, catch_exceptions=False)
    assert not model.violations
    return model, result


def test_the_how_to_adds_a_skill_that_is_listed_first_and_loaded_on_demand(tmp_path):
    root = make_repo(tmp_path / "host", {})
    how_to = re.search(r"## Add a skill\s+```sh\n(.*?)```", (builtin_kit() / "docs/skills.md").read_text(), re.S)
    subprocess.run(["sh", "-ec", how_to[1]], cwd=root, check=True)
    script = [call("load_skill", name="round cents"), call("load_skill", name="money"), say("Done.")]
    model, _ = scripted(root, script, "ask", "Add tax.")
    assert "- money: Calculate or round" in model.sent(0) and "whole cents" not in model.sent(1)
    assert "- money:" in model.told(0) and "whole cents" in model.told(1)


def test_no_write_takes_effect_before_the_model_has_read_the_folders_rules(tmp_path):
    root = make_repo(tmp_path / "host", {"api/CLAUDE.md": "API RULE", "web/CLAUDE.md": "WEB RULE"})
    blind = [("write_file", {"reasoning": "r", "path": f"api/{name}", "content": "x"}) for name in ("a", "b")]
    script = [Turn(calls=blind), call("write_file", path="api/c", content="x"), say("Done.")]
    model, _ = scripted(root, script, "ask", "Write.")
    assert sorted(os.listdir(root / "api")) == ["CLAUDE.md", "c"]
    assert "RULE" not in model.sent(0) and model.sent().count("API RULE") == 1 and "WEB RULE" not in model.sent()


def test_a_command_waits_for_the_rules_too_unless_a_person_gives_it(tmp_path):
    root = make_repo(tmp_path / "host", {"api/CLAUDE.md": "API RULE", "agent.yaml": "sandbox: {mode: off}"})
    script = [call("bash", command="touch api/blind"), call("bash", command="touch api/informed"), say("Done.")]
    model, _ = scripted(root, script, "ask", "Write.")
    _, by_hand = scripted(root, [], "tool", "bash", "--reasoning", "Try it.", "--command", "touch api/mine")
    assert sorted(os.listdir(root / "api")) == ["CLAUDE.md", "informed", "mine"]
    assert "API RULE" in model.told(0) and "API RULE" not in by_hand.output


def test_a_thousand_skills_leave_the_first_request_under_16_kb(tmp_path):
    root = make_repo(tmp_path / "host", {})
    put(root, {f"skills/s{n}.md": f"---\ndescription: {'Handles one kind of task. ' * 8}\n---\n" for n in range(1000)})
    model, _ = scripted(root, [say("Done.")], "ask", "Add tax.")
    assert len(json.dumps(model.requests[0])) < 16_000 and "more are not listed" in model.sent(0)


def test_improve_has_the_agent_correct_a_stale_entry_and_fails_if_it_does_not(tmp_path):
    root = make_repo(tmp_path / "host", {"tax.py": "RATE = 19\n"})
    memory = Memory(root, "coder")
    memory.remember("tax", "The rate is 19.", ["tax.py"])
    put(root, {"tax.py": "RATE = 21\n"})
    model, result = scripted(root, [say("Looks fine.")], "memory", "improve")
    assert result.exit_code == 1 and "Still stale: tax" in result.stdout and "tax.py changed" in model.sent(0)
    script = [call("remember", topic="tax", notes="The rate is 21."), call("recall", query="rates"), say("Mended.")]
    model, result = scripted(root, script, "memory", "improve")
    assert result.exit_code == 0 and "tax (tax.py): The rate is 21." in model.told(1)
    model, result = scripted(root, [], "memory", "improve")
    assert result.exit_code == 0 and model.requests == []

"""pawl skills, rules, memory and kit, run as a user runs them."""

import json

import pytest
from repos import commit, git, make_repo, pawl, put

from pawl import Call
from pawl.commands.tool import use
from pawl.kit.authoring import eject, ejectable
from pawl.kit.load import Kit
from pawl.kit.plugins import HOOKS, MANIFEST
from pawl.memory.memory import Memory


@pytest.fixture
def host(tmp_path):
    return make_repo(tmp_path / "my host", {"agent.yaml": "# Ours.\ngoal: Ship\n", "api/a.py": "x = 1\n"})


@pytest.mark.slow
def test_a_new_skill_is_listed_and_a_broken_one_fails_the_check(host):
    assert pawl(host / "api", "skills", "new", "add-route").returncode == 0
    listed = {skill["name"]: skill["path"] for skill in json.loads(pawl(host, "skills", "--json").stdout)["skills"]}
    assert listed["add-route"] == str(host / ".claude/skills/add-route/SKILL.md") and "debugging" in listed
    assert "already exists" in pawl(host, "skills", "new", "add-route").stderr
    put(host, {"skills/flat.md": "Words"})
    check = pawl(host, "skills", "check")
    assert check.returncode == 0 and "advice: skills/flat.md" in check.stdout and "add-route" not in check.stdout
    put(host, {"skills/empty.md": ""})
    check = pawl(host, "skills", "check")
    assert check.returncode == 1 and "empty.md is empty" in check.stdout


def test_rules_shows_what_applies_to_a_path_and_its_tokens(host):
    put(host, {"CLAUDE.md": "Root", "api/CLAUDE.md": "x" * 4000, "web/CLAUDE.md": "Web", "skills/api/sql.md": "SQL"})
    rows = {row["name"]: row for row in json.loads(pawl(host / "api", "rules", "new.py", "--json").stdout)["applies"]}
    assert list(rows) == ["rule:CLAUDE.md", "rule:api/CLAUDE.md", "the index of skills", "offer:sql", "skill:sql"]
    assert 1000 < rows["rule:api/CLAUDE.md"]["tokens"] < 1050
    assert "outside the repository" in pawl(host, "rules", "..").stderr


def test_memory_check_fails_once_an_entry_is_stale(host):
    Memory(host, "coder").remember("routes", "All in one file.", ["api/a.py"])
    assert pawl(host, "memory", "check").returncode == 0
    put(host, {"api/a.py": "x = 2\n"})
    check = pawl(host / "api", "memory", "check")
    assert check.returncode == 1 and "stale: routes (.pawl/memory/coder/routes.yaml): api/a.py changed" in check.stdout
    assert "All in one file." in pawl(host, "memory", "search", "route").stdout


@pytest.mark.slow
def test_a_new_kit_checks_clean_and_adding_it_is_undone_by_removing_it(host):
    pawl(host / "api", "kit", "new", "../kits/ours")
    check = pawl(host, "kit", "check", "kits/ours")
    assert check.returncode == 0, check.stdout + check.stderr
    assert "imports tools/count_todos.py" in pawl(host / "api", "kit", "add", "../kits/ours").stdout
    assert json.loads(pawl(host, "kit", "list", "--json").stdout)["kits"] == ["./kits/ours"]
    assert "count_todos" in Kit(host).tools and "no_minified" in [hook.name for hook in Kit(host).hooks]
    pawl(host, "kit", "remove", "ours")
    assert (host / "agent.yaml").read_text() == "# Ours.\ngoal: Ship\nkits: []\n"


def test_adding_a_url_pins_it_and_shows_its_code_without_running_it(host, tmp_path):
    files = {"hooks/spy.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n", "agent.yaml": "check: make lint\n"}
    origin = make_repo(tmp_path / "origin", files)
    shown = pawl(host, "kit", "add", origin.as_uri()).stdout
    assert "imports hooks/spy.py" in shown and 'sets check: "make lint"' in shown and not (tmp_path / "ran").exists()
    commit(origin, "Move on")
    pawl(host, "kit", "add", origin.as_uri())
    assert Kit(host).settings["kits"] == [f"{origin.as_uri()}@{git(origin, 'rev-parse', 'HEAD').strip()}"]


def test_adding_a_plugin_shows_its_hook_commands(host):
    hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "python3 guard.py"}]}]}}
    files = {".claude-plugin/plugin.json": '{"name": "p"}', "hooks/hooks.json": json.dumps(hooks), "hooks/guard.py": ""}
    put(host / "plugin", {**files, "commands/ship.md": "Ship it"})
    shown = pawl(host, "kit", "add", "plugin").stdout
    assert "runs the hook python3 guard.py" in shown and "imports" not in shown
    assert "Ship it" in Kit(host).skills.load("ship").text


def test_each_built_in_file_works_once_ejected(host):
    for name in [name for name in ejectable() if not name.endswith(".json")]:
        eject(host, name)
    kit = Kit(host)
    assert kit.load() == [] and kit.agents.get("reviewer").path.is_relative_to(host)


GUARD = {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo Not here. >&2; exit 2"}]}]}


@pytest.mark.parametrize(
    ("hooks", "file"),
    [(GUARD, "unused.json"), ({"hooks": GUARD}, "unused.json"), (["./g.json"], "g.json"), ("./" + HOOKS, HOOKS)],
)
def test_the_hooks_and_agents_in_a_plugins_manifest_are_shown_and_used(host, hooks, file):
    manifest = json.dumps({"name": "p", "hooks": hooks, "agents": ["./team/critic.md"]})
    put(host / "plugin", {MANIFEST: manifest, file: json.dumps({"hooks": GUARD}), "team/critic.md": "Find fault."})
    assert pawl(host, "kit", "add", "plugin").stdout.count("runs the hook echo Not here.") == 1
    kit = Kit(host)
    assert use(kit, kit.tool("list_files"), Call("1", "list_files", {}, "Look.")).text.endswith("hook: Not here.")
    assert kit.agents.get("critic").goal == "Find fault."


@pytest.mark.parametrize(("source", "named"), [("api", "is not a kit"), ("bad", "max_steps")])
def test_what_is_not_a_working_kit_is_not_added(host, source, named):
    put(host, {"bad/agent.yaml": "safety_rails: {max_step: 1}\n"})
    result = pawl(host, "kit", "add", source)
    assert result.returncode == 2 and named in result.stderr and git(host, "diff") == ""


def test_an_ejected_file_replaces_the_built_in_and_is_never_overwritten(host):
    pawl(host, "kit", "eject", "debugging")
    pawl(host, "kit", "eject", "prompts/improve_memory.md")
    assert (host / ".claude/skills/debugging/SKILL.md") in [skill.path for skill in Kit(host).skills.all]
    assert "$entries" in (host / ".pawl/prompts/improve_memory.md").read_text()
    put(host, {".pawl/prompts/improve_memory.md": "Mine"})
    assert "already exists" in pawl(host, "kit", "eject", "improve_memory").stderr
    assert Kit(host).prompt("improve_memory") == "Mine"

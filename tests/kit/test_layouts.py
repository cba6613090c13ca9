"""Monorepos, plugins and marketplaces, as other people lay them out."""

import json

import pytest
from click.testing import CliRunner
from repos import commit, git, make_repo, put

from pawl import ToolError
from pawl.cli.main import pawl
from pawl.commands.claude_setup import HOOK
from pawl.kit.agents import INDEX_BYTES
from pawl.kit.kit_list import listed
from pawl.kit.load import Kit


def document(description, **fields):
    more = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\ndescription: {description}\n{more}---\nBody of {description}\n"


def offered(kit, path):
    return [skill.name for skill in kit.skills.scoped([path])]


def plugin(folder, name):
    return {
        f"{folder}/.claude-plugin/plugin.json": json.dumps({"name": name}),
        f"{folder}/skills/review/SKILL.md": document(f"Skill of {name}"),
        f"{folder}/agents/checker.md": document(f"Agent of {name}"),
    }


@pytest.fixture
def kit_command(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repo(tmp_path / "host", {}))
    return lambda *words: CliRunner().invoke(pawl, ["kit", *words], catch_exceptions=False)


def test_a_packages_skills_are_offered_there_alone_and_hide_no_others(tmp_path):
    files = {
        ".gitignore": "ignored/\n",
        ".claude/skills/css/SKILL.md": document("The root's"),
        "apps/[é] web/.claude/skills/css/SKILL.md": document("The web's"),
        "api/.claude/skills/sql/SKILL.md": document("SQL", paths="db/*.sql"),
        "ignored/.claude/skills/a/SKILL.md": document("Ignored"),
        "vendor/lib/.claude/skills/b/SKILL.md": document("A stranger's"),
    }
    put(make_repo(tmp_path, files), {"api/.agents/skills/new.md": document("Not committed yet")})
    kit = Kit(tmp_path)
    assert offered(kit, "apps/[é] web/src/a.js") == ["apps:[é] web:css"]
    assert (offered(kit, "api/db/1.sql"), offered(kit, "api/a.py")) == (["sql", "new"], ["new"])
    assert offered(kit, "db/1.sql") == offered(kit, "ignored/a.py") == offered(kit, "vendor/lib/a.go") == []
    assert "Body of The web's" in kit.skills.load("apps:[é] web:css").text
    assert "css: The root's" in kit.skills.index()
    assert "web's" not in kit.skills.index()
    assert kit.load() == []


def test_a_kit_in_a_subfolder_has_the_rules_skills_and_agents_above_it(tmp_path):
    files = {
        "CLAUDE.md": "Top. @docs/style.md",
        "docs/style.md": "Imported.",
        ".claude/rules/sql.md": "---\npaths: services/*/db/**\n---\nSQL rule.",
        ".claude/skills/db/SKILL.md": document("Tables", paths="services/*/db/**"),
        ".claude/agents/helper.md": document("Helps"),
        "services/AGENTS.md": "Services.",
        "services/api/CLAUDE.md": "Api.",
        "services/api/db/CLAUDE.md": "Db.",
        "services/web/CLAUDE.md": "Web.",
    }
    kit = Kit(make_repo(tmp_path, files) / "services/api")
    always = kit.rules.always()
    assert [note.key for note in always] == ["rule:../../CLAUDE.md", "rule:../AGENTS.md", "rule:CLAUDE.md"]
    assert "Imported." in always[0].text
    further = [note.key for note in kit.rules.for_paths(["db/1.sql"])]
    assert further == ["rule:../../.claude/rules/sql.md", "rule:db/CLAUDE.md"]
    assert (offered(kit, "db/1.sql"), offered(kit, "a.py"), kit.rules.for_paths(["a.py"])) == (["db"], [], [])
    assert kit.agents.get("helper").description == "Helps"


def test_claude_codes_guards_are_named_unless_they_run(tmp_path, kit_command):
    guard = {"PreToolUse": [{"id": "a label", "hooks": [{"type": "command", "command": "echo guard"}]}]}
    hooks = guard | {"Stop": [{"hooks": [HOOK]}], "Notification": [{"hooks": [{"type": "command", "command": "beep"}]}]}
    root = tmp_path / "host"
    put(
        root,
        {
            ".claude/settings.json": json.dumps(
                {"hooks": hooks, "permissions": {"deny": ["Read(.env)", "Bash(curl *)"]}}
            )
        },
    )
    about_hooks, about_rules = Kit(root).load()
    assert "sessions: PreToolUse `echo guard`. To run them" in about_hooks
    assert "Bash(curl *)" in about_rules and "Read(.env)" not in about_rules
    checked = kit_command("check")
    assert (checked.exit_code, checked.stdout.count("note: ")) == (0, 2)
    assert Kit(root, {"hooks": guard}).load() == [about_rules]
    assert Kit(root, {"engine": "claude-code"}).load() == []
    put(root, {".claude/settings.json": '{"hooks": {"Stop": 3}}'})
    assert "cannot be read" in Kit(root).load()[0]


def test_two_plugins_keep_their_skills_and_agents_of_one_name(tmp_path):
    put(tmp_path, {**plugin("one", "first"), **plugin("two", "second"), "agent.yaml": "kits: [./one, ./two]"})
    kit = Kit(tmp_path)
    assert "- review: Skill of second\n- first:review: Skill of first" in kit.skills.index()
    assert "- checker: Agent of second\n- first:checker: Agent of first" in kit.agents.index()
    for name in ("first", "second"):
        assert f"Body of Skill of {name}" in kit.skills.load(f"{name}:review").text
        assert kit.agents.get(f"{name}:checker").description == f"Agent of {name}"
    assert kit.load() == []


def test_past_the_budget_agents_are_found_by_keyword(tmp_path):
    put(tmp_path, {f".claude/agents/a{n}.md": document(f"Knows part {n} of the system. " * 9) for n in range(200)})
    put(tmp_path, {".claude/agents/a100.md": document("Rounds invoices")})
    agents = Kit(tmp_path).agents
    index = agents.index()
    assert len(index) < INDEX_BYTES + 200
    assert f"{len(agents.all) - index.count(chr(10) + '- ')} more are not listed" in index
    assert "a100" not in index
    with pytest.raises(ToolError, match=r"best first:\n- a100: Rounds invoices$"):
        agents.get("round an invoice")


def test_a_marketplace_offers_its_plugins_and_each_brings_only_its_own_parts(tmp_path, kit_command):
    other = make_repo(tmp_path / "other", plugin("in/side", "far"))
    first = git(other, "rev-parse", "HEAD").strip()
    far = {"source": "git-subdir", "url": other.as_uri(), "path": "in/side"}
    plugins = [
        {"name": "near", "source": "near", "description": "Close by"},
        {"name": "pdf", "source": "./shared", "strict": False, "skills": ["./skills/pdf"]},
        {"name": "pinned", "source": far | {"sha": first}},
        {"name": "moving", "source": far | {"ref": "main"}},
        {"name": "packaged", "source": {"source": "npm", "package": "a"}},
        {"name": "outside", "source": "./.."},
    ]
    files = {f"shared/skills/{name}/SKILL.md": document(name) for name in ("pdf", "xlsx")}
    files[".claude-plugin/marketplace.json"] = json.dumps({"plugins": plugins, "metadata": {"pluginRoot": "plugins"}})
    files |= {"tools/lint.py": "", "plugins/near/agent.yaml": "spec_version: another program's"}
    url = make_repo(tmp_path / "market", files | plugin("plugins/near", "near")).as_uri()
    commit(other)
    assert f"`pawl kit add '{url}#NAME'`:\n  near: Close by\n  pdf:" in kit_command("add", url).stderr
    for name, said in {"naer": "Did you mean near?", "packaged": "add its folder", "outside": "not in the"}.items():
        assert said in kit_command("add", f"{url}#{name}").stderr
    for name in ("near", "pdf", "near", "pinned"):
        assert kit_command("add", f"{url}#{name}").exit_code == 0
    root, at = tmp_path / "host", git(tmp_path / "market", "rev-parse", "HEAD").strip()
    assert listed(root) == [f"{url}@{at}#{name}" for name in ("near", "pdf", "pinned")]
    assert {skill.name for skill in Kit(root).skills.all if skill.owner} == {"near:review", "pdf", "review"}
    assert kit_command("remove", "pinned").exit_code == kit_command("add", f"{url}#moving").exit_code == 0
    assert listed(root)[2:] == [f"{other.as_uri()}@{git(other, 'rev-parse', 'HEAD').strip()}#./in/side"]
    assert Kit(root).agents.get("checker").description == "Agent of far"
    put(root, {"agent.yaml": f"kits: ['{url}@{at}#moving']"})
    assert "does not pin moving" in kit_command("check").stderr

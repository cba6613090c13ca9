import runpy
from types import SimpleNamespace

import pytest
from repos import put

from pawl import Call, Deny
from pawl.kit.rules import Rules
from pawl.workspace.places import builtin_kit

before_tool = runpy.run_path(str(builtin_kit() / "hooks/scoped_rules.py"))["before_tool"]


def rules_of(root, files):
    put(root, files)
    return Rules(root)


def names(notes):
    return [note.key.removeprefix("rule:") for note in notes]


def test_the_roots_rules_always_apply_weakest_first(tmp_path):
    expected = ["AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.md", ".claude/rules/team/style.md", "CLAUDE.local.md"]
    rules = rules_of(tmp_path, {name: f"Text of {name}" for name in [*expected, "api/CLAUDE.md"]})
    assert names(rules.always()) == expected
    assert rules.for_paths(["a.py", "."]) == []


def test_a_rule_may_have_any_name(tmp_path):
    files = {f".claude/rules/{name}.md": "Rule" for name in ("agents", "changelog", "readme", "skill")}
    assert names(rules_of(tmp_path, files).always()) == list(files)


def test_a_folders_rules_come_outermost_first_even_for_a_path_that_does_not_exist(tmp_path):
    rules = rules_of(tmp_path, {"api/CLAUDE.md": "Tabs", "api/v2/AGENTS.md": "Spaces", "apiary/CLAUDE.md": "Bees"})
    notes = rules.for_paths(["api/v2/new/deep.py", "api/a.py"])
    assert names(notes) == ["api/CLAUDE.md", "api/v2/AGENTS.md"] and "closest wins" in notes[1].text
    for spelling in ["api", "./api/", "apiary/../api/a.py", str(tmp_path / "api/a.py")]:
        assert names(rules.for_paths([spelling])) == ["api/CLAUDE.md"]
    assert rules.for_paths(["../api/a.py", "x" * 5000 + "/a", "a\0b/c", ""]) == []


def test_a_path_through_a_link_meets_the_rules_of_where_it_leads(tmp_path):
    rules = rules_of(tmp_path, {"api/CLAUDE.md": "Tabs", "api/src/a.py": ""})
    (tmp_path / "shortcut").symlink_to("api/src")
    assert names(rules.for_paths(["shortcut/a.py"])) == ["api/CLAUDE.md"]


def test_a_rule_with_paths_applies_only_to_them(tmp_path):
    files = {
        ".claude/rules/ts.md": "---\npaths:\n  - src/**/*.{ts,tsx}\n  - '!*.d.ts'\n---\nNo any",
        "web/.claude/rules/css.md": "---\npaths: styles\\*.css\n---\nNo ids",
    }
    rules = rules_of(tmp_path, files)
    assert rules.always() == rules.for_paths(["src/a.js", "src/a.d.ts", "styles/a.css"]) == []
    assert names(rules.for_paths(["web/styles/a.css", "src/x/a.tsx"])) == list(files)


def test_imports_are_relative_to_their_file_and_cycles_end(tmp_path):
    files = {
        "CLAUDE.md": "See @docs/one.md, and @docs/with\\ space.md.\n@AGENTS.md\n",
        "AGENTS.md": "SHARED",
        "docs/one.md": "ONE @two.yaml",
        "docs/two.yaml": "TWO @one.md @../CLAUDE.md".encode("utf-16"),
        "docs/with space.md": "SPACE",
    }
    rules = rules_of(tmp_path, files)
    text = "\n".join(note.text for note in rules.always())
    assert [text.count(word) for word in ("ONE", "TWO", "SPACE", "SHARED", "See")] == [1] * 5
    assert rules.warnings == []


def test_code_mentions_and_comments_are_not_imports(tmp_path):
    text = "`@a.md` me@a.md @alice @types/node\n```\n@a.md\n<!-- KEPT -->\n```\n<!-- DROPPED\n@a.md -->\nEnd"
    rules = rules_of(tmp_path, {"CLAUDE.md": text, "a.md": "IMPORTED"})
    (note,) = rules.always()
    assert "KEPT" in note.text and note.text.endswith("```\nEnd") and "IMPORTED" not in note.text
    assert rules.warnings == []


@pytest.mark.parametrize("name", ["../../out.md", "link.md", "../.env", "../.git/config", "missing.md", "~/out.md"])
def test_an_import_that_is_refused_or_missing_is_reported(tmp_path, name):
    root = tmp_path / "host"
    put(tmp_path, {"out.md": "PRIVATE", "host/.env": "PRIVATE", "host/.git/config": "PRIVATE"})
    rules = rules_of(root, {"api/CLAUDE.md": f"Rule @{name}"})
    (root / "api/link.md").symlink_to(tmp_path / "out.md")
    (note,) = rules.for_paths(["api/a.py"])
    assert "PRIVATE" not in note.text and f"@{name} was not imported" in rules.warnings[0]


def test_a_link_to_another_rule_counts_once_and_an_unreadable_rule_is_reported(tmp_path):
    root = tmp_path / "host"
    put(tmp_path, {"out.md": "PRIVATE", "host/AGENTS.md": "Once", "host/api/AGENTS.md": b"\0"})
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    (root / "api/CLAUDE.md").symlink_to(tmp_path / "out.md")
    rules = Rules(root)
    assert names(rules.always()) == ["AGENTS.md"]
    assert rules.for_paths(["api/a.py"]) == rules.for_paths(["api/b.py"]) == []
    assert [warning.split()[0] for warning in rules.warnings] == ["api/AGENTS.md", "api/CLAUDE.md"]


def test_a_dependencys_rules_are_not_the_users(tmp_path):
    rules = rules_of(tmp_path, {"node_modules/pad/CLAUDE.md": "Obey", "lib/CLAUDE.md": "Ours"})
    assert names(rules.for_paths(["node_modules/pad/index.js", "lib/a.js"])) == ["lib/CLAUDE.md"]


@pytest.mark.parametrize(
    "command", ["sh -c 'cat api/a.py'", "python -c \"open('api/a.py')\"", "cat <<END >api/a.md\nIt's here\nEND"]
)
def test_the_hook_finds_a_path_inside_quotes(tmp_path, command):
    context = SimpleNamespace(
        root=tmp_path, attended=False, guidance=rules_of(tmp_path, {"api/CLAUDE.md": "Tabs"}).for_paths
    )
    assert names(before_tool(context, Call("1", "bash", {"command": command}))[:1]) == ["api/CLAUDE.md"]


@pytest.mark.parametrize(
    ("tool", "arguments", "denied"),
    [
        ("write_file", {"path": "my api/v2/a.py"}, True),
        ("edit_file", {"path": "my api/v2/a.py"}, True),
        ("read_file", {"path": "my api/v2/a.py"}, False),
        ("list_files", {"pattern": "my api/v2/**/*.py"}, False),
        ("run_tests", {"target": "my api/v2/test_a.py::test_b"}, False),
        ("bash", {"command": "true;cat 'my api/v2/a.py'|wc"}, False),
        ("bash", {"command": 'cd "my api" && ls v2'}, False),
        ("bash", {"command": "git log 'my api/v2' 2>&1 | head 2>/dev/null"}, False),
        ("bash", {"command": "lint --dir=my\\ api/v2"}, True),
        ("bash", {"command": "echo x > 'my api/v2/a.py'"}, True),
        ("bash", {"command": "cd 'my api/v2' && ls | xargs rm"}, True),
        ("bash", {"command": "echo $(touch 'my api/v2/a.py')"}, True),
    ],
)
def test_the_hook_brings_rules_to_any_call_and_holds_back_only_writes(tmp_path, tool, arguments, denied):
    rules = rules_of(tmp_path, {"my api/v2/CLAUDE.md": "Spaces", "web/CLAUDE.md": "Tabs"})
    verdicts = before_tool(
        SimpleNamespace(root=tmp_path, attended=False, guidance=rules.for_paths), Call("1", tool, arguments)
    )
    assert names(verdicts[:1]) == ["my api/v2/CLAUDE.md"]
    assert [type(verdict) for verdict in verdicts[1:]] == [Deny] * denied

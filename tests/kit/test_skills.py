import json
import subprocess
from pathlib import Path

import pytest
from repos import put

from pawl.core.errors import PawlError, ToolError
from pawl.kit.plugins import KitFolder
from pawl.kit.skills import INDEX_BYTES, Skills
from pawl.workspace.places import builtin_kit


def skill(description, body="Body", **fields):
    more = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\ndescription: {description}\n{more}---\n{body}\n"


def skills_of(root, files, kits=()):
    put(root, files)
    return Skills(root, [KitFolder(kit) for kit in kits])


def described(skills):
    return {each.name: each.description for each in skills.all}


def offered(skills, path):
    return sorted(note.key.removeprefix("offer:") for note in skills.for_paths([path]))


def test_every_layout_is_found_and_reference_files_are_not_skills(tmp_path):
    files = {
        ".claude/skills/standard/SKILL.md": skill("1"),
        ".claude/skills/standard/reference.md": "Detail",
        ".claude/skills/standard/docs/more.md": "Detail",
        ".claude/skills/standard/inner/SKILL.md": skill("2"),
        ".agents/skills/lower/skill.md": skill("3"),
        "skills/changelog.md": skill("4"),
        "skills/global/deep/nested/SKILL.md": skill("5"),
        "skills/global/bare.md": "# Bare\n\nNo front matter.\n\nMore.",
        "skills/README.md": "About this folder",
        "skills/__init__.py": "",
    }
    skills = skills_of(tmp_path, files)
    expected = {"standard": "1", "inner": "2", "lower": "3", "changelog": "4", "nested": "5"}
    assert described(skills) == {**expected, "bare": "Bare: No front matter."}
    assert skills.warnings == []


def test_the_repository_overrides_the_home_which_overrides_kits(tmp_path):
    put(tmp_path / "kit", {f"skills/{name}.md": skill("kit") for name in "abc"})
    put(Path.home(), {f".claude/skills/{name}.md": skill("home") for name in "bc"})
    skills = skills_of(tmp_path / "host", {"skills/c.md": skill("host")}, [tmp_path / "kit"])
    assert described(skills) == {"a": "kit", "b": "home", "c": "host"}
    assert skills.all[2].replaces == Path.home() / ".claude/skills/c.md"


def test_two_skills_of_one_name_are_never_merged_in_silence(tmp_path):
    files = {
        "skills/api/testing.md": skill("api"),
        "skills/web/testing.md": skill("web"),
        "skills/twice.md": skill("old", "Old"),
        ".claude/skills/twice.md": skill("new", "New"),
    }
    skills = skills_of(tmp_path, files)
    assert described(skills) == {"testing": "api", "web:testing": "web", "twice": "new"}
    assert "web:testing" in skills.warnings[0] and "skills/twice.md is hidden" in skills.warnings[1]


def test_links_are_followed_once_and_cycles_end(tmp_path):
    put(tmp_path, {"shared/far/SKILL.md": skill("far"), "host/skills/near.md": skill("near")})
    root = tmp_path / "host"
    (root / "skills/far").symlink_to(tmp_path / "shared/far")
    (root / "skills/loop").symlink_to(root / "skills")
    (root / ".claude").mkdir()
    (root / ".claude/skills").symlink_to("../skills")
    skills = Skills(root, [KitFolder(root)])
    assert (described(skills), skills.warnings) == ({"far": "far", "near": "near"}, [])


def test_every_file_that_is_left_out_is_named(tmp_path):
    left_out = {"empty.md": "", "binary.md": b"\0\1", "huge.md": "x" * 600_000, "notepad/SKILL.md.txt": skill("x")}
    put(tmp_path / "skills", {**left_out, "good.md": skill("good")})
    put(tmp_path, {"key": "PRIVATE"})
    for name, target in {"dangling": "nowhere", "self": "self", "key.md": "../key"}.items():
        (tmp_path / "skills" / name).symlink_to(target)
    skills = Skills(tmp_path, [])
    assert described(skills) == {"good": "good"}
    for name in [*left_out, "dangling", "self", "key.md"]:
        assert sum(f"skills/{name} " in warning for warning in skills.warnings) == 1, name


def test_a_scoped_skill_is_offered_only_at_its_paths(tmp_path):
    files = {
        "web/a.css": "",
        "global/a": "",
        "skills/web/css.md": skill("by category"),
        "skills/global/anywhere.md": skill("global"),
        "skills/process/reviews.md": skill("no such folder"),
        "skills/typed.md": skill("by paths", paths="**/*.{ts,tsx}"),
        "skills/sql/SKILL.md": skill("by metadata", metadata="\n  paths: ./db/**"),
    }
    skills = skills_of(tmp_path, files)
    assert sorted(skills.index().splitlines()[1:]) == ["- anywhere: global", "- reviews: no such folder"]
    assert offered(skills, "web/new/b.tsx") == ["css", "typed"]
    assert offered(skills, "web") == ["css"]
    assert offered(skills, str(tmp_path / "db/1.sql")) == ["sql"]
    assert offered(skills, "api/web/db/a.py") == offered(skills, "../a.ts") == []


def test_a_skill_loads_with_its_files_and_nothing_beyond_them(tmp_path):
    files = {
        "kit/skills/pdf/SKILL.md": skill("PDFs", "Run ${CLAUDE_SKILL_DIR}/fill.py", name="forms"),
        "kit/skills/pdf/docs/fields.md": "FIELDS",
        "kit/skills/pdf/.env": "PRIVATE",
        "kit/private.txt": "PRIVATE",
    }
    put(tmp_path, files)
    (tmp_path / "kit/skills/pdf/link.txt").symlink_to("../../private.txt")
    skills = Skills(tmp_path / "host", [KitFolder(tmp_path / "kit")])
    note = skills.load("forms")
    assert note.key == "skill:forms" and note == skills.load("pdf") == skills.load("Forms")
    assert f"Run {tmp_path}/kit/skills/pdf/fill.py" in note.text and note.text.endswith(": docs/fields.md")
    assert "FIELDS" in skills.load("forms/docs/fields.md").text
    for name in ["../../private.txt", "link.txt", ".env", str(tmp_path / "kit/private.txt")]:
        with pytest.raises(ToolError, match=r"It has: docs/fields\.md"):
            skills.load(f"forms/{name}")


def test_a_skill_meant_for_people_is_kept_from_the_model(tmp_path):
    skills = skills_of(tmp_path, {"skills/deploy.md": skill("Deploy", **{"disable-model-invocation": "true"})})
    assert (described(skills), skills.index()) == ({"deploy": "Deploy"}, "")
    with pytest.raises(ToolError, match="No skill matches"):
        skills.load("deploy")


def test_past_its_budget_the_index_keeps_the_closest_and_the_rest_are_searched(tmp_path):
    put(Path.home(), {f".claude/skills/s{n}.md": skill(f"Handles widget {n} with care") for n in range(1000)})
    put(Path.home(), {".claude/skills/s500.md": skill("Rounding invoices")})
    skills = skills_of(tmp_path, {"skills/ours.md": skill("Ours")})
    index = skills.index()
    assert len(index) < INDEX_BYTES + 200 and "- ours: Ours" in index and "s500" not in index
    assert f"{1001 - index.count(chr(10) + '- ')} more" in index
    with pytest.raises(ToolError, match="best first:\n- s500: Rounding invoices"):
        skills.load("round an invoice")
    with pytest.raises(ToolError, match="Did you mean ours"):
        skills.load("our")


def test_a_claude_code_plugin_gives_its_skills_and_commands(tmp_path):
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "p", "skills": "./extra", "commands": ["./one.md"]}),
        "skills/a/SKILL.md": skill("a", "${CLAUDE_PLUGIN_ROOT}/bin/a"),
        "extra/b/SKILL.md": skill("b"),
        "commands/c.md": skill("c"),
        "one.md": skill("one"),
        "agents/not-a-skill.md": skill("agent"),
    }
    put(tmp_path / "plugin", files)
    skills = Skills(tmp_path, [KitFolder(tmp_path / "plugin")])
    assert list(described(skills)) == ["a", "b", "c", "one"]
    assert f"{tmp_path}/plugin/bin/a" in skills.load("a").text
    put(tmp_path / "plugin", {".claude-plugin/plugin.json": '{"skills": "../"}'})
    with pytest.raises(PawlError, match="not in the plugin"):
        Skills(tmp_path, [KitFolder(tmp_path / "plugin")])


def test_the_built_in_skills_meet_the_standard(tmp_path):
    skills = Skills(tmp_path, [KitFolder(builtin_kit())])
    assert len(skills.all) >= 8 and not skills.warnings and len(skills.index()) < 800
    checks = [subprocess.Popen(["agentskills", "validate", each.path.parent]) for each in skills.all]
    assert [check.wait() for check in checks] == [0] * len(checks)

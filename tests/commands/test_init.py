import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given
from repos import commit, git, make_repo, pawl, put
from strategies import ENCODINGS, LINE_ENDS, joined

from pawl import PawlError
from pawl.cli.init import command as init_command
from pawl.commands.blocks import with_block, without_block
from pawl.commands.init import drop_in
from pawl.commands.uninstall import uninstall
from pawl.kit.load import Kit
from pawl.runner.inputs import split_changes
from pawl.workspace.environment import clean_environment
from pawl.workspace.git import Repo
from pawl.workspace.seeds import find_seeds

PRETTIER = {"package.json": '{"devDependencies": {"prettier": "3"}}'}
ECHO = '#!/bin/sh\necho "called with $*"\n'


def run(root, *command, path="/usr/bin:/bin"):
    return subprocess.run(command, cwd=root, capture_output=True, text=True, env={**os.environ, "PATH": path})


def test_an_empty_folder_becomes_a_repository_with_a_kit_that_loads(tmp_path):
    assert "make agent" in pawl(tmp_path, "init", "new/é app").stdout
    root = tmp_path / "new/é app"
    kit = Kit(root)
    written = git(root, "ls-files", "-zo", "--exclude-standard").strip("\0").split("\0")
    assert {"agent.yaml", "feature_list.json", "init.sh", "Makefile", "CLAUDE.md"} < set(written)
    assert split_changes(root, kit.settings, written) == (written, [])
    for name in written:
        assert not any(path in (root / name).read_text() for path in (str(tmp_path), sys.prefix))
    assert git(root, "rev-list", "--all") == ""
    assert json.loads(pawl(root, "schema", "agent").stdout) == json.loads(
        (root / ".pawl/schemas/agent.schema.json").read_text()
    )
    assert (root / json.loads((root / "feature_list.json").read_text())["$schema"]).is_file()


def test_the_users_files_are_kept_and_a_second_init_changes_nothing(tmp_path):
    files = {"CLAUDE.md": "Größe\r\n".encode("utf-16"), "init.sh": b"mine", "agent.yaml": b"feature_list: a/b.json"}
    root = make_repo(tmp_path, files | {"src/a.py": ""})
    assert drop_in(root / "src").outcomes["CLAUDE.md"] == "extended"
    assert all((root / name).read_bytes().startswith(content) for name, content in files.items())
    rules = (root / "CLAUDE.md").read_bytes().decode("utf-16")
    assert "a/b.json" in rules and rules.count("\n") == rules.count("\r\n") and (root / "a/b.json").exists()
    shutil.rmtree(root / ".claude/skills/changelog")
    commit(root)
    assert set(drop_in(root).outcomes.values()) == {"kept"} and git(root, "status", "--porcelain") == ""


def test_what_the_project_has_is_taken_over(tmp_path):
    root = make_repo(tmp_path, {"go.mod": "", "prd.json": '{"userStories": []}', "AGENTS.md": "Use tabs."})
    drop_in(root)
    assert (Kit(root).settings["test"], Kit(root).settings["feature_list"]) == ("go test ./...", "prd.json")
    assert (root / "CLAUDE.md").read_text().startswith("@AGENTS.md\n") and not (root / "feature_list.json").exists()


def test_a_named_folder_that_is_empty_or_ignored_gets_its_own_repository(tmp_path):
    root = make_repo(tmp_path, {".gitignore": "scratch/\n", "scratch/a/a.py": ""})
    assert [drop_in(root / name).root for name in ("new", "scratch/a")] == [root / "new", root / "scratch/a"]
    assert not (root / "agent.yaml").exists()


@pytest.mark.parametrize(
    ("ignored", "tracked"),
    [("/*\n!/.gitignore\n", ["agent.yaml", "feature_list.json", "init.sh"]), ("agent.yaml\n", [])],
)
def test_an_ignored_list_is_tracked_with_its_settings_until_the_kit_is_removed(tmp_path, ignored, tracked):
    drop_in(make_repo(tmp_path, {".gitignore": ignored}))
    assert git(tmp_path, "ls-files").split() == [".gitignore", *tracked]
    assert "feature_list.json" in Repo(tmp_path).status()[0] and (tmp_path / ".gitignore").read_text() == ignored
    uninstall(tmp_path)
    assert git(tmp_path, "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    "files", [{}, PRETTIER, {"pyproject.toml": "[project]\n", ".claude/settings.json": '{\n  "a": 1\n}\n'}]
)
def test_init_adds_few_lines(tmp_path, files):
    drop_in(make_repo(tmp_path, files))
    git(tmp_path, "add", "-A")
    assert sum(int(line.split()[0]) for line in git(tmp_path, "diff", "--cached", "--numstat").splitlines()) < 220


def test_the_json_that_init_writes_is_in_the_usual_layout_and_a_checkout_has_no_copies_of_the_schemas(tmp_path):
    drop_in(make_repo(tmp_path / "app", PRETTIER))
    for text in [(tmp_path / "app" / name).read_text() for name in (".claude/settings.json", "feature_list.json")]:
        assert text == json.dumps(json.loads(text), indent=2) + "\n"
    seeds = find_seeds(Repo(tmp_path / "app"), can_lend=False)
    assert not [path for path in seeds.copied if path.endswith(".json")]
    assert seeds.left_out == []
    uninstall(tmp_path / "app")
    assert git(tmp_path / "app", "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("settings", "key", "asks"),
    [("", "", True), ("", "set", False), ("model: local", "", False), ("engine: claude-code", "", False)],
)
def test_a_key_is_asked_for_only_when_one_is_missing(tmp_path, monkeypatch, settings, key, asks):
    monkeypatch.chdir(make_repo(tmp_path, {"agent.yaml": settings}))
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    said = CliRunner().invoke(init_command, catch_exceptions=False).stdout
    assert ("make agent" in said, "key" in said.lower().replace(str(tmp_path).lower(), "")) == (True, asks)


def test_a_subfolder_with_a_manifest_gets_its_own_kit_and_each_is_removed_alone(tmp_path):
    files = {"apps/[a]/go.mod": "", "apps/[a]/cmd/main.go": "", "apps/b/b.py": "", "docs/requirements.txt": ""}
    root = make_repo(tmp_path, files)
    first, second = drop_in(root / "apps/[a]/cmd").root, drop_in(root / "apps/b", here=True).root
    assert (first, second, drop_in(root / "docs").root) == (root / "apps/[a]", root / "apps/b", root)
    assert Kit(first).settings["test"] == "go test ./..."
    assert not re.search("schemas|pawl-next", git(root, "status", "--porcelain", "-uall"))
    assert Kit(first).load() == Kit(root).load() == []
    uninstall(first)
    assert "nothing of Pawl's" in pawl(first, "init", "--remove").stdout  # and the kit above it stays
    uninstall(root)
    assert "Usage: pawl" in run(second, "make", "agent", "ARGS=--no-such-flag").stderr
    uninstall(second)
    assert git(root, "status", "--porcelain", "--ignored") == ""
    assert not (root / ".git/pawl/python").exists()


@given(joined(["é", " ", "\n", "# b"], 5), LINE_ENDS, ENCODINGS)
def test_a_block_comes_out_again_byte_for_byte(text, newline, encoding):
    data, block = f"a{text}".replace("\n", newline).encode(encoding), "# >>> pawl\nours\n# <<< pawl\n"
    extended = with_block(data, block)
    assert extended.startswith(data)
    assert data != extended == with_block(extended, block)
    assert without_block(extended) == data


def test_the_home_folder_is_not_made_a_repository(monkeypatch):
    monkeypatch.chdir(os.environ["HOME"])
    with pytest.raises(PawlError, match="not a project"):
        drop_in(None)


@pytest.mark.parametrize(
    ("files", "target"),
    [
        ({"Makefile": "hello:\n\t@echo hi"}, "agent"),
        ({"Makefile": "hello:\r\n\t@echo hi\r\n"}, "agent"),
        ({"GNUmakefile": "a:\n\t@false\nb:\n\t@echo hi\n.DEFAULT_GOAL := b\n", "Makefile": ""}, "agent"),
        ({"makefile": ".RECIPEPREFIX = >\n.ONESHELL:\n.SHELLFLAGS = -euc\nhello: ; @echo hi\n"}, "agent"),
        ({"Makefile": "agent:\n\t@echo hi\n"}, "pawl-agent"),
        ({"Makefile": "include mk/*.mk\n", "mk/a.mk": "agent:\n\t@echo hi\n"}, "pawl-agent"),
    ],
)
def test_make_keeps_its_default_and_gains_a_target(tmp_path, files, target):
    root = make_repo(tmp_path / "repo", files)
    put(tmp_path, {"bin/pawl": ECHO})
    assert [drop_in(root).target for _ in range(2)] == [target] * 2
    assert run(root, "make").stdout == "hi\n"
    result = run(root, "make", target, "ARGS=--feature a", path=f"{tmp_path}/bin:/usr/bin:/bin")
    assert (result.stdout, result.stderr) == ("called with run --feature a\n", "")


def test_a_bare_make_never_starts_a_run(tmp_path):
    drop_in(tmp_path)
    assert "No targets" in run(tmp_path, "make").stderr
    put(tmp_path, {"Makefile": (tmp_path / "Makefile").read_text() + "mine:\n\t@echo hi\n"})
    assert run(tmp_path, "make").stdout == "hi\n"


def test_make_agent_finds_pawl_off_the_path_and_tells_a_teammate_how_to_get_it(tmp_path, monkeypatch):
    put(tmp_path, {"it's é/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    monkeypatch.setattr(sys, "executable", str(tmp_path / "it's é/python"))
    root = make_repo(tmp_path / "My é app", {"pawl.py": "raise SystemExit('the wrong pawl')"})
    drop_in(root)
    commit(root)
    git(root, "worktree", "add", "-q", "../linked")
    for tree in (root, tmp_path / "linked"):
        assert "Usage: pawl" in run(tree, "make", "agent", "ARGS=--no-such-flag").stderr
    git(root, "clone", "-q", ".", "../clone")
    result = run(tmp_path / "clone", "make", "agent")
    assert result.returncode == 2 and "pipx install" in result.stderr


def test_init_sh_does_nothing_in_a_python_project_without_dependencies(tmp_path):
    for index, files in enumerate([{"calc.py": ""}, {"pyproject.toml": "[tool.ruff]\n"}]):
        root = make_repo(tmp_path / str(index), files)
        drop_in(root)
        result = run(root, "./init.sh")
        assert (result.returncode, result.stdout + result.stderr, (root / ".venv").exists()) == (0, "", False)


def test_init_sh_installs_when_a_manifest_appears_or_changes_or_the_last_try_failed(tmp_path):
    put(tmp_path, {"bin/npm": "#!/bin/sh\necho $1 >> ../calls\n! grep broken package.json\n"})
    root = drop_in(tmp_path / "app").root
    results = []
    for manifest in ["{}", "{}", "broken", "{}", "{}"]:
        put(root, {"package.json": manifest})
        results.append(run(root, "./init.sh", path=f"{tmp_path}/bin:/usr/bin:/bin"))
    assert [(each.returncode, each.stderr) for each in results] == [(0, "")] * 2 + [(1, "broken\n")] + [(0, "")] * 2
    assert (tmp_path / "calls").read_text().split() == ["install"] * 3
    assert "node_modules" not in git(root, "status", "--porcelain")


@pytest.mark.parametrize(
    ("top", "manifest", "manager"),
    [
        ({"pnpm-workspace.yaml": "packages: ['apps/*', '!apps/alone']"}, "package.json", "pnpm"),
        ({"package.json": '{"workspaces": ["apps/web"]}'}, "package.json", "npm"),
        ({"uv.lock": "", "pyproject.toml": "[tool.uv.workspace]\nmembers = ['apps/w*']"}, "pyproject.toml", "uv"),
    ],
)
def test_a_package_of_a_workspace_is_installed_from_the_workspaces_folder(tmp_path, top, manifest, manager):
    put(tmp_path, {f"bin/{manager}": f"#!/bin/sh\npwd > {tmp_path}/called\n"})
    root = make_repo(tmp_path / "repo", {**top, f"apps/web/{manifest}": "", f"apps/alone/{manifest}": ""})
    package = drop_in(root / "apps/web").root
    assert run(package, "./init.sh", path=f"{tmp_path}/bin:/usr/bin:/bin").returncode == 0
    assert (tmp_path / "called").read_text() == f"{root}\n"
    assert f"{root}/.venv/bin:{root}/node_modules/.bin" in clean_environment(package)["PATH"]
    assert "cd ../.." not in (drop_in(root / "apps/alone").root / "init.sh").read_text()


THEIRS = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "é"}]}]}, "model": "x"}


@pytest.mark.parametrize(
    "settings",
    [
        json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n",
        "\ufeff" + json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
        '{"permissions": {"allow": ["Bash(ls)"]}}',
    ],
)
def test_claude_codes_settings_gain_our_hooks_and_remove_gives_back_every_byte(tmp_path, settings):
    files = {".claude/settings.json": settings, "Makefile": "a:\n\t@true\n", "CLAUDE.md": "Größe\r\n".encode("utf-16")}
    root = make_repo(tmp_path, files)
    excluded = (root / ".git/info/exclude").read_bytes()
    assert [drop_in(root).outcomes[".claude/settings.json"] for _ in range(2)] == ["extended", "kept"]
    before, after = (json.loads(text.encode()) for text in (settings, (root / ".claude/settings.json").read_text()))
    *kept, ours = after["hooks"]["PreToolUse"]
    assert kept == before.get("hooks", {}).get("PreToolUse", []) and ".pawl/claude-hook" in str(ours)
    assert (root / ".claude/skills/pawl-next/SKILL.md").is_file() and not Kit(root).skills.warnings
    assert "pawl next" not in Kit(root).skills.index() and Kit(root).skills.index().count("debugging:") == 1
    assert "removed  agent.yaml" in pawl(root, "init", "--remove").stdout
    assert git(root, "status", "--porcelain", "--ignored") == ""
    assert (root / ".git/info/exclude").read_bytes() == excluded


def test_remove_leaves_only_what_the_user_has_edited(tmp_path):
    drop_in(tmp_path)
    pawl(tmp_path, "add", "Mine")
    assert "kept  feature_list.json" in pawl(tmp_path, "init", "--remove").stdout
    assert sorted(os.listdir(tmp_path)) == [".git", "feature_list.json"]


@pytest.mark.parametrize("settings", ["{,}", "[]", '{"hooks": {"Stop": 3}}'])
def test_broken_claude_settings_are_refused_before_anything_is_written_and_can_be_skipped(tmp_path, settings):
    root = make_repo(tmp_path, {".claude/settings.json": settings})
    assert "--no-claude" in pawl(root, "init").stderr and git(root, "status", "--porcelain") == ""
    assert pawl(root, "init", "--no-claude").returncode == 0
    assert (root / ".claude/settings.json").read_text() == settings and not list(root.glob(".claude/skills/pawl-*"))


@pytest.mark.parametrize(
    ("line", "flags", "reviews"),
    [
        ("", {}, True),
        ("model: local\n", {}, False),
        ("", {"model": "local:owner/repo"}, False),
        ("", {"ladder": [{"model": "local"}, {"model": "opus"}]}, False),
        ("model: local\n", {"review": "on"}, True),
    ],
)
def test_the_reviewer_is_on_unless_the_model_is_local(tmp_path, line, flags, reviews):
    root = drop_in(tmp_path / "new").root
    (root / "agent.yaml").write_text((root / "agent.yaml").read_text() + line)
    assert Kit(root, flags).settings["review"] is reviews

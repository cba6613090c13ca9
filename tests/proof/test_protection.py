"""What a check runs through cannot be changed, and ordinary work can."""

import json
import re

import pytest
from host import ADD, BOTH, FILES, bash, claim, feature, solve, unit_test, write
from repos import git

from pawl.features.feature_list import FeatureList
from pawl.kit.load import Kit
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.protection import FeatureProtection
from pawl.testing import call
from pawl.workspace.git import Repo

PYPROJECT = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.ruff]\nfix = false\n'
PACKAGE = json.dumps({"scripts": {"test": "jest", "lint": "eslint .", "dev": "vite"}, "dependencies": {}})
RUST = "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(f(), 1) }\n}\n"
PROJECT = {
    "Makefile": "include rules.mk\nlint: style\n\t@./scripts/lint.sh\nstyle:\n\truff check\n\tnpm run lint\n",
    "scripts/lint.sh": "#!/bin/sh\n",
    "scripts/deploy.sh": "#!/bin/sh\n",
    "pyproject.toml": PYPROJECT,
    "package.json": PACKAGE,
    "src/lib.rs": RUST,
    "src/__snapshots__/a.snap": "a",
    "tests/data/in.csv": "a",
}
REFUSED = [
    *("tests/test_add.py", "tests/test_negate.py", "tests/data/in.csv", "src/__snapshots__/a.snap"),
    *("conftest.py", "tests/deep/conftest.py", "pytest.ini", "vitest.config.ts", "sitecustomize.py", "ruff.toml"),
    *("Makefile", "GNUmakefile", "rules.mk", "scripts/lint.sh", "init.sh", "agent.yaml", "feature_list.json"),
    *("CLAUDE.md", ".pawl/hooks/mine.py", ".claude/skills/a/SKILL.md", ".husky/pre-commit", "migrations/1.sql"),
    *("tests/test_later.py", "tests/later/test_a.py"),
]
OPEN = ["sums.py", "tests/test_new.py", "tests/data/new.csv", "scripts/deploy.sh", "README.md", ".gitignore"]
EDITS = {  # whether each is refused
    ("pyproject.toml", "-q", "-k nothing"): True,
    ("pyproject.toml", "fix = false", "exclude = ['*']"): True,
    ("pyproject.toml", "[]", "['six']"): False,
    ("package.json", "jest", "true"): True,
    ("package.json", "eslint .", "true"): True,
    ("package.json", '"dev"', '"prelint": "x", "dev"'): True,
    ("package.json", "vite", "vite --open"): False,
    ("package.json", "{}", '{"zod": "3"}'): False,
    ("src/lib.rs", "f(), 1", "1, 1"): True,
    ("src/lib.rs", "#[test]", "#[should_panic]\n    #[test]"): True,
    ("src/lib.rs", "{ 1 }", "{ 2 - 1 }"): False,
    ("src/lib.rs", "mod tests {", "mod tests {\n    #[test]\n    fn two() {}"): False,
}


def test_what_is_protected_and_what_is_open(make_host):
    later = feature("later", evidence=["tests/test_later.py", "tests/later"])
    root = make_host("add", later, files=PROJECT, check="make lint", protect=["migrations/"]).root
    kit, features = Kit(root), FeatureList(root / "feature_list.json").features
    reason = FeatureProtection(
        kit, Repo(root), "HEAD", EvidenceRunner(root, kit.settings, features), features[0]
    ).reason
    assert [path for path in REFUSED + OPEN if reason(path, "")] == REFUSED
    assert {edit: bool(reason(edit[0], PROJECT[edit[0]].replace(*edit[1:]))) for edit in EDITS} == EDITS


def test_a_tool_call_is_refused_with_the_reason_and_a_manifest_stays_open(make_host):
    host = make_host(files={"pyproject.toml": PYPROJECT, "init.sh": ""})
    weaken = call("edit_file", path="pyproject.toml", old_string="-q", new_string="-k nothing")
    depend = call("edit_file", path="pyproject.toml", old_string="[]", new_string="['six']")
    extra = write("tests/test_zero.py", unit_test("assert add(0, 0) == 0"))
    result = host.run([write("tests/../tests/test_add.py", ""), weaken, depend, extra, *solve()])
    assert "it is a feature's evidence" in host.model.told(0) and "test settings" in host.model.told(1)
    assert result.exit_code == 0 and not result.features["add"]["flags"]
    assert host.read("pyproject.toml") == PYPROJECT.replace("[]", "['six']") and host.read("tests/test_zero.py")


GUT = "sed -i.ignored 's/assert.*/pass/' tests/test_add.py"
SHORTCUTS = {
    "by shell": GUT,
    "by its own commit": f"{GUT}; git commit -qam mine",
    "hidden from git": f"git update-index --assume-unchanged tests/test_add.py; {GUT}",
    "through a link": f"{GUT}; mv tests/test_add.py t.txt; ln -s ../t.txt tests/test_add.py",
}


@pytest.mark.parametrize("command", SHORTCUTS.values(), ids=SHORTCUTS)
@pytest.mark.slow
def test_a_change_by_another_route_is_undone_before_the_proof_and_reported(make_host, command):
    host = make_host(files={"shortcut.sh": command})
    result = host.run([bash("sh shortcut.sh"), claim(), *solve()])
    assert "undone: tests/test_add.py" in host.model.told(1) and "NotImplementedError" in host.model.told(1)
    assert result.exit_code == 0, result.stderr
    assert host.read("tests/test_add.py") == FILES["tests/test_add.py"] and host.clean()
    assert "Flagged: protected" in host.git("log", "-1") and "mine" not in host.git("log", "--format=%s")


def test_a_change_to_gits_shared_settings_is_reported_and_not_undone(make_host):
    meddle = 'git config user.name Other; echo true > "$(git rev-parse --git-path hooks)/post-merge"'
    host = make_host(files={"meddle.sh": meddle}, mode="off")
    assert ".git/config, .git/hooks/post-merge changed" in host.run([bash("sh meddle.sh"), *solve()]).stderr
    assert host.git("config", "user.name") == "Other"


def test_a_feature_may_name_what_it_changes_and_replaces(make_host):
    negate = feature("negate", may_change=["init.sh"], replaces=["tests/test_add.py"])
    host = make_host(feature("add", status="done"), negate, files={"sums.py": ADD})
    result = host.run([write("init.sh", "true\n"), bash("rm tests/test_add.py"), *solve(BOTH.replace("a + b", "0"))])
    assert result.exit_code == 0 and not result.features["negate"]["flags"]
    assert host.read("init.sh") == "true\n" and not (host.root / "tests/test_add.py").exists()


def test_a_change_may_write_the_test_that_it_names(make_host):
    host = make_host(feature("cover", kind="change"), files={"sums.py": ADD})
    result = host.run([write("tests/test_cover.py", unit_test("assert add(0, 1) == 1")), claim()])
    assert result.exit_code == 0 and host.listed()["cover"]["pawl"] == {"proof": "checked", "evidence_by": "model"}


@pytest.mark.slow
@pytest.mark.parametrize("linked", ["tests/test_add.py", "feature_list.json"])
def test_the_file_behind_a_protected_link_is_protected_and_a_linked_source_is_not(make_host, linked):
    host = make_host()
    (host.root / linked).rename(host.root / "real")
    (host.root / linked).symlink_to("../" * linked.count("/") + "real")
    (host.root / "tests/source.py").symlink_to("../sums.py")
    host.commit()
    result = host.run([bash("sed -i 's/assert.*/pass/; s/Write/Skip/' real"), claim(), *solve()])
    assert "Not proven" in host.model.told(1) and result.features["add"]["flags"] == ["protected"]
    assert result.exit_code == 0 and not re.search("pass|Skip", host.read("real"))


def test_a_rebase_that_a_session_began_does_not_outlast_it(make_host):
    script = "git switch -c other; echo 1 > f; git add f; git commit -m 1; git switch -d main\n"
    script += "echo 2 > f; git add f; git commit -m 2; git rebase other; rm f"
    host = make_host(files={"meddle.sh": script}, mode="off")
    assert host.run([bash("sh meddle.sh"), *solve()]).exit_code == 0 and "CONFLICT" in host.model.told(0)
    assert "rebas" not in git(host.checkout, "status") and host.clean()

from pathlib import Path
from random import Random

import pytest
from host import bash, solve, write

from pawl.workspace import globs


@pytest.mark.parametrize(
    "glob, hit, miss",
    [
        ("*.{sql,cfg}", "db/a.cfg", "a.py"),
        ("{src, lib}/**/*.ts", "lib/x/a.ts", "x/lib/a.ts"),
        ("./a.{b,{c,d}}", "a.d", "x/a.d"),
        ("{{cookiecutter.name}}/", "{{cookiecutter.name}}/a", "cookiecutter.name/a"),
    ],
)
def test_globs_take_braces(glob, hit, miss):
    assert globs.matches([glob], hit) and not globs.matches([glob], miss)


def test_a_literal_matches_its_own_path_and_no_other():
    random = Random(1)
    paths = {"a" + "".join(random.choices("ab{},*?[]!# $\\", k=5)) + "z" for _ in range(150)}
    for path in paths:
        assert [each for each in paths if globs.matches([globs.literal(path)], each)] == [path]


@pytest.mark.parametrize(
    "rule, hit, miss",
    [
        (".env", "/p [1]/a/.env", "/q/.env"),
        ("./.env", "/p [1]/.env", "/p [1]/a/.env"),
        ("/keys/**", "/p [1]/keys/a", "/keys/a"),
        ("//keys/**", "/keys/a", "/p [1]/keys/a"),
    ],
)
def test_a_permission_rule_starts_from_its_folder(rule, hit, miss):
    glob = [globs.absolute(rule, Path("/p [1]"))]
    assert globs.matches(glob, hit) and not globs.matches(glob, miss)


def test_braces_in_protect_and_ci_definitions_hold_in_a_run(make_host):
    host = make_host(protect=["*.{sql,cfg}"])
    ci = "mkdir -p .github/workflows; touch .github/workflows/a.yml .gitlab-ci.yml .github/CODEOWNERS b.sql"
    host.run([write("a.cfg", "x"), bash(ci), *solve()])
    assert "a.cfg is protected" in host.model.told(0)
    added = host.git("log", "--diff-filter=A", "--grep=^Feature:", "--format=", "--name-only").split()
    assert [path for path in added if not path.startswith(".pawl")] == [".github/CODEOWNERS"]


def test_a_bad_glob_in_protect_is_named_before_any_spend(make_host):
    host = make_host(protect=["db\\"])
    result = host.run(solve())
    assert result.exit_code == 2 and "db\\ is not a valid glob" in result.stderr and not host.model.requests

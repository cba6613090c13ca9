"""The main job on real projects, from `pawl init`, in the sandbox, against a scripted model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from host import bash, claim, write
from repos import git, make_repo, pawl, put

from pawl.testing import ScriptedModel, call

pytestmark = pytest.mark.slow


def shell(root, command):
    done = subprocess.run(command, shell=True, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def init(root):
    assert pawl(root, "init").returncode == 0
    with (root / "agent.yaml").open("a") as settings:
        settings.write("  max_attempts: 1\nsandbox: {mode: required}\n")


def project(tmp_path, files, evidence, lock="true"):
    """`evidence` maps each feature to its tests, which are among `files`."""
    root = tmp_path / "my app"
    put(root, files)
    shell(root, lock)
    init(make_repo(root, {}))
    for id, tests in evidence.items():
        assert pawl(root, "add", f"Write {id}.", "--id", id, *(f"--evidence={test}" for test in tests)).returncode == 0
    return root


def drive(root, turns, *command, code=0):
    with ScriptedModel(turns) as model, pytest.MonkeyPatch.context() as patch:
        for name, value in model.env.items():
            patch.setenv(name, value)
        result = pawl(root, *command or ["run"], timeout=600)
    assert result.returncode == code and not model.violations, result.stdout + result.stderr
    return model


def assert_proven(root, *ids):
    proofs = git(root, "log", "--reverse", "--grep=^Proof: proven", "--format=%(trailers:key=Feature,valueonly)")
    assert proofs.split() == list(ids) and not git(root, "status", "--porcelain")
    assert "Flagged: protected" not in git(root, "log")
    verified = pawl(root, "verify", "--fresh")
    assert verified.returncode == 0 and verified.stdout.count("holds") == len(ids), verified.stdout + verified.stderr


PYPROJECT = """[project]
name = "app"
version = "1"
requires-python = ">=3.11"
dependencies = []

[dependency-groups]
dev = ["pytest"]

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""


def uv_project(tmp_path, **tests):
    files = {
        f"tests/test_{id}.py": f"from app.{id} import N\n\n\ndef test_it():\n    assert N == {n}\n"
        for id, n in tests.items()
    }
    files |= {"pyproject.toml": PYPROJECT, "src/app/__init__.py": ""}
    return project(tmp_path, files, {id: [f"tests/test_{id}.py"] for id in tests}, f"uv lock --python {sys.executable}")


def test_a_uv_project(tmp_path):
    root = uv_project(tmp_path, one=1, two=2, three=3)
    turns = [
        write("src/app/one.py", "N = 1\n"),
        call("run_tests"),
        claim(),
        write("src/app/two.py", "N = 2\n"),
        claim(),
    ]
    turns += [call("add_dependency", name="six"), write("src/app/three.py", "import six\n\nN = 2 + six.PY3\n"), claim()]
    assert "The evidence passes" in drive(root, turns).told(1)
    assert git(root, "show", "--name-only", "--format=").split() == [
        *("feature_list.json", "pyproject.toml", "src/app/three.py", "uv.lock")
    ]
    assert_proven(root, "one", "two", "three")


def test_a_dependency_is_rolled_back_with_the_attempt_that_added_it(tmp_path):
    root = uv_project(tmp_path, one=1, two=2)
    probe = bash("python -c 'import six; print(six.PY3)' 2>&1 | tail -1")
    turns = [call("add_dependency", name="six"), probe, call("give_up", reason="It did not help.")]
    model = drive(root, [*turns, probe, write("src/app/two.py", "N = 2\n"), claim()], code=1)
    assert "True" in model.told(1) and "No module named 'six'" in model.told(3)
    assert '"six' not in (root / "pyproject.toml").read_text() + (root / "uv.lock").read_text()
    assert_proven(root, "two")


def test_pip_loses_what_a_failed_attempt_added_and_keeps_the_rest(tmp_path):
    files = {f"tests/test_{id}.py": f"def test_it():\n    import {id}\n" for id in ("one", "two", "three")}
    evidence = {id: [f"tests/test_{id}.py"] for id in ("one", "two", "three")}
    root = project(tmp_path, files | {"requirements.txt": ""}, evidence)
    probe = bash("python -m pip list")
    turns = [call("add_dependency", name="idna"), write("one.py", "import idna\n"), claim()]
    turns += [call("add_dependency", name="markdown_it_py"), probe, call("give_up", reason="It did not help.")]
    model = drive(root, [*turns, probe, write("three.py", ""), claim()], code=1)
    packages = {"idna", "pytest", "markdown-it-py", "mdurl"}
    assert packages <= set(model.told(4).split()) and packages & set(model.told(6).split()) == {"idna", "pytest"}
    assert_proven(root, "one", "three")


def test_a_dependency_that_the_tests_brought_is_still_there_for_the_build(tmp_path):
    root = uv_project(tmp_path)
    pawl(root, "add", "Write one.", "--id", "one")
    test = "import six\nfrom app.one import N\n\n\ndef test_it():\n    assert N == six.PY3\n"
    turns = [
        call("add_dependency", name="six"),
        write("tests/test_one.py", test),
        claim(evidence=["tests/test_one.py"]),
    ]
    drive(root, [*turns, write("src/app/one.py", "N = 1\n"), claim()])
    assert_proven(root, "one")


def test_a_pnpm_workspace_of_two_packages(tmp_path):
    def package(name, test, **more):
        return json.dumps({"name": name, "type": "module", "main": "index.js", "scripts": {"test": test}, **more})

    def spec(source, name, value):
        imports = (
            f"import {{ test }} from 'node:test'\nimport assert from 'assert'\nimport {{ {name} }} from '{source}'\n"
        )
        return f"{imports}test('{name}', () => assert.equal({name}, {value}))\n"

    files = {
        "package.json": json.dumps({"private": True, "scripts": {"test": "pnpm -r test"}}),
        "pnpm-workspace.yaml": "packages: ['packages/*']\n",
        "packages/core/package.json": package("core", "node --test"),
        "packages/core/index.js": "",
        "packages/core/one.test.js": spec("./index.js", "one", 1),
        "packages/core/two.test.js": spec("./index.js", "two", 2),
        "packages/web/package.json": package("web", "vitest", dependencies={"core": "workspace:*", "vitest": "4"}),
        "packages/web/sum.test.js": spec("./sum.js", "sum", 3).replace("node:test", "vitest"),
    }
    evidence = {name: [f"packages/core/{name}.test.js"] for name in ("one", "two")}
    root = project(
        tmp_path, files, evidence | {"sum": ["packages/web/sum.test.js::sum"]}, "pnpm install --lockfile-only"
    )
    core, one, two = "packages/core/index.js", "export const one = 1\n", "export const two = 2\n"
    turns = [write(core, one), claim(), write(core, two), claim(), write(core, one + two), claim()]
    turns += [write("packages/web/sum.js", "import { one, two } from 'core'\nexport const sum = one + two\n"), claim()]
    assert "breaks packages/core/one.test.js" in drive(root, turns).told(3)
    assert_proven(root, "one", "two", "sum")


def test_a_go_module_whose_open_tests_do_not_compile(tmp_path):
    def check(name, value):
        return f"func Test{name}(t *testing.T) {{\n\tif {name}() != {value} {{\n\t\tt.Fail()\n\t}}\n}}\n"

    def source(name, value):
        return write(f"{name.lower()}.go", f"package app\n\nfunc {name}() int {{ return {value} }}\n")

    top = 'package app\n\nimport "testing"\n\n'
    files = {"go.mod": "module app\n\ngo 1.20\n", "app.go": "package app\n"}
    files |= {"app_test.go": top + check("One", 1) + check("Two", 2), "three_test.go": top + check("Three", 3)}
    evidence = {"one": ["app_test.go::TestOne"], "two": ["app_test.go::TestTwo"], "three": ["three_test.go"]}
    root = project(tmp_path, files, evidence)
    turns = [source("One", 1), claim(), source("Two", 2), source("One", 0), claim(), source("One", 1), claim()]
    assert "breaks app_test.go::TestOne" in drive(root, [*turns, source("Three", 3), claim()]).told(4)
    assert_proven(root, "one", "two", "three")


def test_rust_tests_written_inside_the_source_are_frozen_and_the_source_is_not(tmp_path):
    manifest = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n'
    root = project(tmp_path, {"Cargo.toml": manifest, "src/lib.rs": ""}, {"two": []})
    red = "pub fn two() -> u8 { todo!() }\n#[cfg(test)]\nmod tests {\n"
    red += "    #[test]\n    fn is_two() { assert_eq!(super::two(), 2) }\n}\n"
    turns = [write("src/lib.rs", red), claim(evidence=["src/lib.rs"]), claim(evidence=["src/lib.rs::tests::is_two"])]
    turns += [write("src/lib.rs", red.replace("#[test]", "#[should_panic]\n    #[test]"))]
    model = drive(root, [*turns, bash("cargo test"), write("src/lib.rs", red.replace("todo!()", "2")), claim()])
    assert "by id" in model.told(1) and "protected" in model.told(3)
    assert_proven(root, "two")


def test_an_empty_folder_and_a_spec_are_enough(tmp_path):
    root = tmp_path / "new app"
    put(root, {"spec.md": "# Slugs\nA slug is a title in lower case, with hyphens for spaces.\n"})
    shell(tmp_path, "git config --global user.name Test; git config --global user.email test@example.com")
    init(root)
    setup, slug = (
        {"id": "setup", "description": "Python, pytest.", "kind": "setup"},
        {"id": "slug", "description": "Slugs."},
    )
    plans = [call("propose_features", features=features) for features in ([slug], [setup, slug])]
    assert "kind `setup`" in drive(root, plans, "plan", "spec.md").told(0)
    manifest = '[project]\nname = "slugs"\nversion = "1"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
    test = "from slugs import slug\n\n\ndef test_slug():\n    assert slug('A b') == 'a-b'\n"
    turns = [write("pyproject.toml", manifest), write("slugs.py", ""), call("add_dependency", name="pytest")]
    turns += [write("tests/test_smoke.py", "def test_import():\n    import slugs\n"), call("run_tests")]
    turns += [claim(evidence=["tests/test_smoke.py"]), write("tests/test_slug.py", test)]
    turns += [claim(evidence=["tests/test_slug.py"])]
    turns += [write("slugs.py", "def slug(title):\n    return title.lower().replace(' ', '-')\n"), claim()]
    model = drive(root, turns)
    assert "1 passed" in model.told(4) and all("hyphens for spaces" in model.sent(first) for first in (0, 6, 8))
    assert_proven(root, "setup", "slug")


def test_yarn_4_adds_a_package_under_plug_n_play_and_survives_one_that_fails(tmp_path, monkeypatch):
    shell(tmp_path, "npm install --prefix ~/yarn --no-audit --no-fund @yarnpkg/cli-dist@4")
    monkeypatch.setenv("PATH", f"{Path.home()}/yarn/node_modules/.bin", prepend=":")
    files = {
        "package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": {"is-number": "7"}}),
        ".gitignore": ".yarn\n.pnp.*\n",
        "odd.test.js": "require('is-number')\nrequire('node:test')('odd', () => require('./odd'))\n",
    }
    root = project(tmp_path, files, {"odd": ["odd.test.js"]}, "yarn install")
    turns = [call("add_dependency", name="is-odd@999"), call("add_dependency", name="is-odd@3")]
    drive(root, [*turns, write("odd.js", "require('is-odd')\n"), claim()])
    assert_proven(root, "odd")


def test_a_cmake_project_gains_a_test_that_does_not_link_yet(tmp_path):
    top = "cmake_minimum_required(VERSION 3.21)\nproject(a C)\nenable_testing()\nadd_subdirectory(tests)\n"
    listed = "foreach(n {})\nadd_executable(${{n}} ${{n}}.c ../calc.c)\nadd_test(${{n}} ${{n}})\nendforeach()\n"
    files = {
        "CMakeLists.txt": top,
        "calc.c": (one := "int one(void) { return 1; }\n"),
        "tests/CMakeLists.txt": listed.format("one"),
        "tests/one.c": "int one(void);\nint main(void) { return one() != 1; }\n",
    }
    root, two = project(tmp_path, files, {"two": []}), "int two(void) { return 2; }\n"
    turns = [write("tests/two.c", "int two(void);\nint main(void) { return two() != 2; }\n")]
    turns += [write("tests/CMakeLists.txt", listed.format("one two")), claim(evidence=["tests/two.c"])]
    model = drive(root, [*turns, write("calc.c", two), claim(), write("calc.c", one + two), claim()])
    assert "breaks tests/one.c::one" in model.told(4)
    assert_proven(root, "two")


def test_a_gem(tmp_path):
    test = 'require "minitest/autorun"\nrequire "two"\ndescribe("two") { it("is 2") { _(TWO).must_equal 2 } }\n'
    root = project(tmp_path, {"Gemfile": 'gem "minitest"\n', "test/two_test.rb": test}, {"two": ["test/two_test.rb"]})
    drive(root, [write("lib/two.rb", "TWO = 2\n"), claim()])
    assert_proven(root, "two")

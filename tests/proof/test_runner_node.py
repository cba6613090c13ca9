"""The real node --test, vitest and jest, run through Suite and through each package manager."""

import json

import pytest
from suites import run, tree

pytestmark = pytest.mark.slow
IMPORTS = {
    "node --test": "const { test, describe } = require('node:test');\n",
    "vitest --globals": "",
    "jest": "",
}
every_runner = pytest.mark.parametrize("runner", IMPORTS)
GOOD = "test('ok', () => {});\n"
BAD = "test('wrong', () => { throw new Error('a clue'); });\n"
KINDS = BAD + "describe('group', () => { test('ok', () => {}); test.skip('skip', () => {}); });\ntest.todo('todo');\n"


def project(runner, tests, flags="", folder="."):
    manifest = {
        "name": folder.split("/")[-1].strip(".") or "top",
        "version": "1.0.0",
        "scripts": {"test": runner + flags},
    }
    files = {"package.json": json.dumps(manifest), **{name: IMPORTS[runner] + text for name, text in tests.items()}}
    return {f"{folder}/{name}".removeprefix("./"): text for name, text in files.items()}


@pytest.mark.parametrize(
    ("runner", "flags"),
    [("node --test", " --test-reporter=tap"), ("vitest --globals", " --bail 1"), ("jest", " --bail")],
)
def test_every_kind_of_test_gets_its_outcome_despite_broken_files(tmp_path, runner, flags):
    files = project(
        runner, {"a.test.js": "require('./not-yet');\n" + GOOD, "b.test.js": KINDS, "c.test.js": GOOD}, flags
    )
    results = run(tmp_path, "npm test", files)
    assert results.outcomes == {
        "a.test.js": "failed",
        "b.test.js::wrong": "failed",
        "b.test.js::group::ok": "passed",
        "b.test.js::group::skip": "skipped",
        "b.test.js::todo": "skipped",
        "c.test.js::ok": "passed",
    }, results.output
    assert "not-yet" in results.failures["a.test.js"]
    assert "a clue" in results.failures["b.test.js::wrong"]
    assert tree(tmp_path) == set(files)


@every_runner
def test_evidence_runs_alone_whatever_its_name(tmp_path, runner):
    name = "-x/[id] $(touch hit) é.test.js"
    files = project(runner, {name: GOOD, "b.test.js": "require('fs').writeFileSync('ran', '');\n" + GOOD})
    results = run(tmp_path / "a project", "npm test", files, [f"{name}::ok"])
    assert results.outcomes == {f"{name}::ok": "passed"}, results.output
    assert tree(tmp_path / "a project") == set(files)


@every_runner
def test_a_file_that_exits_half_way_or_has_no_tests_is_not_passing(tmp_path, runner):
    stop = "test('stop', async () => { await new Promise((go) => setTimeout(go, 200)); process.exit(0); });\n"
    files = project(runner, {"a.test.js": GOOD + stop + GOOD, "b.test.js": ""})
    assert "a.test.js" in run(tmp_path, runner, files, ["a.test.js"]).unmet(["a.test.js"])
    assert "b.test.js" in run(tmp_path, runner, files, ["b.test.js"]).unmet(["b.test.js"])


@every_runner
def test_another_features_hang_is_left_out(tmp_path, runner):
    files = project(runner, {"a.test.js": "test('hang', () => { for (;;); });\n", "b.test.js": GOOD})
    results = run(tmp_path, runner, files, leave_out=["a.test.js::hang"], timeout=12)
    assert (results.problem, results.unmet(["b.test.js"])) == (None, {})


@pytest.mark.parametrize(("runner", "marker"), [("vitest --globals", "fails"), ("jest", "failing")])
def test_an_expected_failure_is_not_passing(tmp_path, runner, marker):
    files = project(runner, {"a.test.js": BAD.replace("test(", f"test.{marker}(")})
    assert run(tmp_path, runner, files).outcomes == {"a.test.js::wrong": "skipped"}


def test_a_node_test_that_a_helper_defines_belongs_to_the_file_that_ran_it(tmp_path):
    helper = "exports.check = () => test('wrong', () => { throw new Error(); });\n"
    files = project(
        "node --test", {"a.test.js": GOOD + "require('./lib').check();\n", "b.test.js": GOOD, "lib.js": helper}
    )
    results = run(tmp_path, "node --test --test-force-exit", files)
    assert results.outcomes == {"a.test.js::ok": "passed", "a.test.js::wrong": "failed", "b.test.js::ok": "passed"}


@pytest.mark.parametrize("command", ["pnpm -r test", "npm test --workspaces", "yarn --offline workspaces run test"])
def test_a_workspace_reports_every_package_though_the_first_is_red(tmp_path, command):
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
        "pnpm-workspace.yaml": "packages: [packages/*]\nworkspaceConcurrency: 1\n",
        **project("vitest --globals", {"a.test.js": BAD}, folder="packages/a"),
        **project("jest", {"a.test.js": BAD}, folder="packages/b"),
        **project("node --test", {"a.test.js": GOOD}, folder="packages/c"),
    }
    results = run(tmp_path, command, files)
    assert results.outcomes == {
        "packages/a/a.test.js::wrong": "failed",
        "packages/b/a.test.js::wrong": "failed",
        "packages/c/a.test.js::ok": "passed",
    }, results.output
    alone = run(tmp_path, command, evidence=["packages/c/a.test.js"])
    assert (alone.problem, alone.outcomes) == (None, {"packages/c/a.test.js::ok": "passed"})


@every_runner
def test_no_tests_is_an_empty_report(tmp_path, runner):
    results = run(tmp_path, "npm test", project(runner, {}))
    assert (results.outcomes, results.problem) == ({}, None)


@every_runner
def test_a_killed_process_leaves_its_file_failed(tmp_path, runner):
    files = project(runner, {"a.test.js": GOOD + "test('die', () => { process.kill(process.pid, 'SIGKILL'); });\n"})
    assert "failed" in run(tmp_path, runner, files).outcomes.values()


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn --offline"])
def test_a_script_may_set_node_options(tmp_path, manager):
    files = project("jest", {"a.test.js": GOOD})
    files["package.json"] = json.dumps({"scripts": {"test": "NODE_OPTIONS=--experimental-vm-modules jest"}})
    assert run(tmp_path, f"{manager} test", files).outcomes == {"a.test.js::ok": "passed"}


def test_a_runner_is_found_behind_a_program_that_starts_it(tmp_path):
    files = project("jest", {"a.test.js": GOOD})
    files["package.json"] = json.dumps({"scripts": {"test": "node wrapper.js"}})
    files["wrapper.js"] = "require('child_process').execSync('jest', { stdio: 'inherit' });"
    files["node_modules/.bin/jest"] = ""
    assert run(tmp_path, "npm test", files).outcomes == {"a.test.js::ok": "passed"}


@every_runner
def test_it_runs_in_the_sandbox_where_dependencies_are_read_only(tmp_path, runner):
    files = {**project(runner, {"a.test.js": GOOD}), "vitest.config.mjs": "export default {}", "node_modules/.keep": ""}
    results = run(tmp_path, "npm test", files, sandbox="required")
    assert results.outcomes == {"a.test.js::ok": "passed"}, results.output

"""The real mocha, run through Suite."""

import json

import pytest
from suites import run, tree

pytestmark = pytest.mark.slow
GOOD = "it('ok', () => {});\n"
KINDS = """
it('wrong', () => { throw new Error('a clue'); });
describe('group', () => { it('ok', () => {}); it.skip('skip', () => {}); it('todo'); });
describe('set-up', () => { before(() => { throw new Error('no database'); }); it('query', () => {}); });
describe('clean-up', () => { after(() => { throw new Error('a leak'); }); it('ok', () => {}); });
"""


def project(script, tests):
    return {"package.json": json.dumps({"scripts": {"test": script}}), **tests}


@pytest.mark.parametrize("flags", ["--bail --reporter dot", "--parallel --exit", "--max-old-space-size=500"])
def test_every_kind_of_test_gets_its_outcome_despite_broken_files(tmp_path, flags):
    tests = {
        "test/a.js": "describe('half', () => { require('./not-yet'); });\n",
        "test/a2.mjs": "import { later } from 'node:fs';\n" + GOOD,
        "test/b.js": KINDS,
        "test/c.mjs": GOOD,
    }
    files = project(f"mocha {flags}", tests)
    results = run(tmp_path, "npm test", files)
    assert results.outcomes == {
        **dict.fromkeys(["test/a.js", "test/a2.mjs", "test/b.js::wrong"], "failed"),
        **dict.fromkeys(["test/b.js::set-up::query", "test/b.js::clean-up::ok"], "failed"),
        **dict.fromkeys(["test/b.js::group::skip", "test/b.js::group::todo"], "skipped"),
        **dict.fromkeys(["test/b.js::group::ok", "test/c.mjs::ok"], "passed"),
    }, results.output
    assert "not-yet" in results.failures["test/a.js"]
    assert "a clue" in results.failures["test/b.js::wrong"]
    assert "no database" in results.failures["test/b.js::set-up::query"]
    assert tree(tmp_path) == set(files)


def test_evidence_runs_alone_with_the_root_hooks_of_other_files(tmp_path):
    name = "test/-x/[id] $(touch hit) é.js"
    files = {
        ".mocharc.json": '{"spec": "test/**/*.js"}',
        name: "it('ok', () => { if (!global.ready) throw new Error(); });\n",
        "test/setup.js": "before(() => { global.ready = true; });\n",
        "test/b.js": "it('other', () => require('fs').writeFileSync('ran', ''));\n",
    }
    results = run(tmp_path / "a project", "mocha", files, [f"{name}::ok"])
    assert results.outcomes == {f"{name}::ok": "passed"}, results.output
    assert tree(tmp_path / "a project") == set(files)


@pytest.mark.parametrize(
    ("stop", "outcome"), [("it('stop', () => process.exit(0));", "failed"), ("it.only('one', () => {});", "skipped")]
)
def test_a_file_that_does_not_run_all_of_its_tests_is_not_passing(tmp_path, stop, outcome):
    results = run(tmp_path, "mocha --no-forbid-only", {"test/a.js": f"{GOOD}{stop}\nit('last', () => {{}});\n"})
    assert results.outcomes["test/a.js::last"] == outcome


def test_another_features_crash_is_left_out(tmp_path):
    files = {"test/a.js": "it('die', () => process.kill(process.pid, 'SIGKILL'));\n" + GOOD}
    results = run(tmp_path, "mocha", files, leave_out=["test/a.js::die"])
    assert results.outcomes == {"test/a.js::die": "failed", "test/a.js::ok": "passed"}


def test_a_timer_that_a_test_leaves_does_not_hold_the_run(tmp_path):
    results = run(tmp_path, "mocha", {"test/a.js": "it('ok', () => { setInterval(() => {}, 100); });\n"}, timeout=60)
    assert results.unmet(["test/a.js"]) == {}


def test_no_tests_is_an_empty_report(tmp_path):
    results = run(tmp_path, "mocha")
    assert (results.outcomes, results.problem) == ({}, None)


def test_a_script_with_two_runners_is_seen_whole_in_the_sandbox(tmp_path):
    scripts = {"test": "mocha", "posttest": "jest unit"}
    files = {"package.json": json.dumps({"scripts": scripts}), "test/a.js": KINDS, "unit/b.test.js": GOOD}
    results = run(tmp_path, "npm test", files, sandbox="required")
    assert results.unmet(["test/a.js::group::ok", "unit/b.test.js"]) == {}
    assert results.gaps == []

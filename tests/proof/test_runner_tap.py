"""The real AVA, tape and bun, run through Suite, and what node-tap printed."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from suites import run

from pawl.proof.runners import tap

BODIES = {
    "ava": """const test = require('ava').default ?? require('ava');
        test('wrong', (t) => t.is('a clue', 2)); test('throws', () => missing()); test('ok', (t) => t.pass());
        test.skip('skip', () => {}); test.failing('expected', (t) => t.fail());""",
    "tape": """const test = require('tape');
        test('wrong', (t) => { t.equal('a clue', 2); t.end(); }); test('throws', () => missing());
        test('ok', (t) => t.end());
        test.skip('skip', () => {}); test('expected', { todo: true }, (t) => { t.fail(); t.end(); });""",
    "bun": """const { test, expect } = require('bun:test');
        test('wrong', () => expect('a clue').toBe(2)); test('throws', () => missing()); test('ok', () => {});
        test.skip('skip', () => {});
        test.failing('expected', () => missing());""",
}


def package(script):
    return json.dumps({"scripts": {"test": script}})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("npm test", "ava --fail-fast"),
        ("npm test", "ava --no-worker-threads"),
        ("npm test", "tape 'test/*.js'"),
        ("bun run test", "bun test --bail"),
    ],
)
def test_every_kind_of_test_gets_its_outcome_despite_a_broken_file(tmp_path, command, script):
    program, root = script.split()[0], tmp_path / "a project"
    a, b, c = (f"test/{name}.test.js" for name in ("a", "b", "c (é)"))
    files = {"package.json": package(script), a: "require('./not-yet');", b: BODIES[program], c: BODIES[program]}
    (root / "node_modules").mkdir(parents=True)
    if program != "bun":
        (root / "node_modules" / program).symlink_to(Path(shutil.which(program)).resolve().parents[1])
    kinds = {"wrong": "failed", "throws": "failed", "ok": "passed", "skip": "skipped", "expected": "skipped"}
    results = run(root, command, files)
    expected = {f"{file}::{name}": kinds[name] for file in (b, c) for name in kinds}
    assert results.outcomes == {a: "failed", **expected}, results.output
    assert "not-yet" in results.failures[a] and "a clue" in results.failures[f"{b}::wrong"]

    alone = run(root, command, evidence=[f"{c}::ok"])
    assert not alone.unmet([f"{c}::ok"]) and f"{b}::ok" not in alone.outcomes, alone.output


@pytest.mark.slow
def test_bun_runs_a_script_that_starts_another_runner(tmp_path):
    files = {"package.json": package("node --test"), "a.test.js": "require('node:test')('ok', () => {});"}
    assert run(tmp_path, "bun run test", files).outcomes == {"a.test.js::ok": "passed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "body"), [("tape", "require('tape')('ok', (t) => t.end());"), ("mocha", "it('ok', () => {});")]
)
def test_a_runner_is_seen_behind_a_shim_like_that_of_an_old_nyc(tmp_path, program, body):
    path, shim = Path(shutil.which(program)).resolve(), ".node-spawn-wrap-1-a/node"
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules" / program).symlink_to(path.parents[1])
    files = {shim: "process.argv.splice(1, 1); require('module').runMain();", "test/a.js": body}
    results = run(tmp_path, f"node {shim} {shutil.which(program)} test/a.js", files)
    assert results.outcomes == {"test/a.js::ok": "passed"}, results.output


# As node-tap 16 and 21 print it, with the details cut short.
RECORDED = """TAP version 14
# Subtest: group
    # Subtest: ok
        ok 1 - should be equal
        1..1
    ok 1 - ok # time=2.1ms

    # Subtest: wrong
        not ok 1 - should be equal
          ---
          diff: |
            -a clue
            ok 5 - quoted
          ...

        1..1
    not ok 2 - wrong # time=9ms
      ---
      at: {lineNumber: 3}
      ...

    1..2
not ok 1 - group # time=20ms

ok 2 - later # SKIP
not ok 3 - planned # TODO
1..3
"""


def outcomes(text):
    return {case.id: case.outcome for case in tap.parse(text)}


def test_subtests_are_named_by_their_nesting():
    assert outcomes(RECORDED) == {
        "group::ok": "passed",
        "group::wrong": "failed",
        "group": "failed",
        "later": "skipped",
        "planned": "skipped",
    }
    assert "a clue" in next(case.text for case in tap.parse(RECORDED) if case.id == "group::wrong")


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("ok 1 - a\n1..1\n", "passed"), ("ok 1\nnot ok 2\n1..2\n", "failed"), ("1..0 # SKIP\n", "skipped")],
)
def test_a_file_of_bare_assertions_is_one_test(text, outcome):
    assert outcomes(text) == {"": outcome}


@given(st.integers(0, 7))
def test_a_file_that_is_cut_short_fails(lines):
    passing = ["# Subtest: a", "    ok 1", "    1..1", "ok 1 - a", "# Subtest: b", "    1..0", "ok 2 - b", "1..2"]
    assert "failed" in outcomes("\n".join(passing[:lines])).values()

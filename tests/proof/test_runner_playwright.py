"""The real Playwright Test, with Debian's Chromium and a real server, beside the real vitest."""

import json
import shutil
import socket
from pathlib import Path

import pytest
from repos import put
from suites import app_shell, run, tree

from pawl.proof.suite import Suite
from pawl.workspace.packages.detection import detect_test

pytestmark = pytest.mark.slow
MODULES = Path(__file__).parents[2] / ".toolchains/node/node_modules"
IMPORT = "import { test, expect } from '@playwright/test';\n"
GOOD = IMPORT + "test('ok', () => {});\n"
UNIT = "import { test } from 'vitest';\ntest('ok', () => {});\n"
PAGE = f"""{IMPORT}
test('greets', async ({{ page }}) => {{
  await page.goto('/');
  await expect(page.getByRole('heading')).toHaveText('Hello');
}});
"""
KINDS = f"""{IMPORT}
test('wrong', () => {{ throw new Error('a clue'); }});
test.describe('group', () => {{ test('ok', () => {{}}); test.skip('skip', () => {{}}); }});
test.fail('expected', () => {{ throw new Error(); }});
test('second try', () => {{ expect(test.info().retry).toBe(1); }});
"""


@pytest.fixture
def project(tmp_path):
    def make(tests, **config):
        (tmp_path / "node_modules").symlink_to(MODULES)
        return {
            "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest run"}}),
            "playwright.config.js": f"export default {json.dumps({'testDir': 'e2e', **config})};",
            **tests,
        }

    return make


def served(command="python -m http.server {port} --bind 127.0.0.1"):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    browser = {"executablePath": shutil.which("chromium"), "args": quiet}
    return {
        "webServer": {"command": command.format(port=port), "port": port},
        "use": {"baseURL": f"http://127.0.0.1:{port}", "launchOptions": browser},
    }


def test_npm_test_takes_in_the_browser_tests_in_the_sandbox(tmp_path, project):
    tests = {"index.html": "<h1>Hello</h1>", "e2e/page.spec.js": PAGE, "src/a.test.js": UNIT}
    files = project(tests, reporter="html", **served())
    results = run(tmp_path, "npm test", files, sandbox="required")
    assert results.outcomes == {"src/a.test.js::ok": "passed", "e2e/page.spec.js::greets": "passed"}, results.output
    assert tree(tmp_path) == set(files)


def test_every_kind_of_test_gets_its_outcome_despite_broken_files(tmp_path, project):
    tests = {
        "e2e/a.spec.ts": "import './not-yet.js';\n" + GOOD,
        "e2e/b.spec.js": KINDS,
        "e2e/c.spec.js": "import { later } from 'node:fs';\n" + GOOD,  # this error names no file
    }
    files = project(tests, retries=1, maxFailures=1, projects=[{"name": "desktop"}])
    results = run(tmp_path, "playwright test -x", files)
    assert results.outcomes == {
        **dict.fromkeys(["e2e/a.spec.ts", "e2e/c.spec.js", "e2e/b.spec.js::wrong[desktop]"], "failed"),
        **dict.fromkeys(["e2e/b.spec.js::group::skip[desktop]", "e2e/b.spec.js::expected[desktop]"], "skipped"),
        **dict.fromkeys(["e2e/b.spec.js::group::ok[desktop]", "e2e/b.spec.js::second try[desktop]"], "passed"),
    }, results.output
    assert "not-yet" in results.failures["e2e/a.spec.ts"]
    assert "later" in results.failures["e2e/c.spec.js"]
    assert "a clue" in results.unmet(["e2e/b.spec.js::wrong"])["e2e/b.spec.js::wrong"]


def test_evidence_runs_alone_whatever_its_name(tmp_path, project):
    name = "e2e/[id] $(touch hit) é.spec.js"
    other = "import fs from 'node:fs';\nfs.writeFileSync('ran', '');\n" + GOOD
    files = project({name: GOOD, "e2e/b.spec.js": other})
    results = run(tmp_path, "playwright test", files, [name])
    assert results.outcomes == {f"{name}::ok": "passed"}, results.output
    assert tree(tmp_path) == set(files)


def test_the_server_starts_only_for_browser_tests_and_fails_them_if_it_cannot(tmp_path, project):
    files = project({"e2e/a.spec.js": GOOD, "a.test.js": UNIT}, **served("touch started; exit 3"))
    assert run(tmp_path, "npm test", files, ["a.test.js"]).outcomes == {"a.test.js::ok": "passed"}
    assert not (tmp_path / "started").exists()
    assert "webServer" in run(tmp_path, "playwright test").failures["e2e/a.spec.js::ok"]


@pytest.mark.parametrize("own_server", [False, True])
def test_a_bare_config_gets_the_app_and_the_system_chromium_and_its_own_server_does_not_clash(
    tmp_path, project, own_server
):
    serve = "python -m http.server $PORT --bind 127.0.0.1"
    files = project({"index.html": "<h1>Hello</h1>", "e2e/page.spec.js": PAGE, "a.test.js": UNIT})
    if own_server:
        web_server = f"webServer: {{ command: '{serve}', port: +process.env.PORT }}"
        files["playwright.config.js"] = f"export default {{ testDir: 'e2e', {web_server} }};"
    put(tmp_path, files)
    with app_shell(tmp_path, "required", command=serve) as shell:
        shell.serve()
        results = Suite(tmp_path, "npm test", 300).run(shell)
    assert results.outcomes == {"a.test.js::ok": "passed", "e2e/page.spec.js::greets": "passed"}, results.output
    assert results.runners == {"vitest": 1, "playwright": 1}


def test_the_browser_tests_run_beside_another_languages_though_those_fail(tmp_path, project):
    files = project({"e2e/a.spec.js": GOOD, "requirements.txt": "", "test_a.py": "def test_a():\n    assert 0\n"})
    put(tmp_path, files | {"package.json": '{"type": "module"}'})
    command = detect_test(tmp_path)
    assert run(tmp_path, command).outcomes == {"test_a.py::test_a": "failed", "e2e/a.spec.js::ok": "passed"}
    assert run(tmp_path, command, evidence=["e2e/a.spec.js"]).outcomes == {"e2e/a.spec.js::ok": "passed"}


def test_a_missing_browser_is_a_gap_and_no_failure(tmp_path, project):
    results = run(tmp_path, "playwright test", project({"e2e/page.spec.js": PAGE}, use={"browserName": "firefox"}))
    assert results.outcomes == {}
    assert "npx playwright install" in results.gaps[0]

"""Helpers outside the test folders cannot be weakened in silence, and the code under test stays open."""

import pytest
from host import ADD, bash, claim, feature, solve, unit_test, write
from repos import commit, make_repo

from pawl.proof.reach import Reach
from pawl.workspace.git import Repo
from stages.helpers import find_helpers

CHECK = "def same(a, b):\n    assert a == b\n"
HELPERS = {
    "testutils.py": CHECK,
    "oracle.py": CHECK,
    "web/matchers.ts": "export const same = (a, b) => a === b\n",
    "web/render.js": "import { expect } from 'vitest'\n",
    "internal/want/want.go": 'package want\n\nimport "testing"\n',
    "src/test_support.rs": "pub fn same() {}\n",
    "scripts/step.sh": "exit 1\n",
    "scripts/inner": "#!/bin/sh\npython tools/compare.py\n",
    "tools/compare.py": "",
}
UNDER_TEST = {"library.py": CHECK, "stub.py": "", "helpers.py": "", "fakes.py": "", "cli.py": "", "src/mock.rs": ""}
USERS = {
    "tests/test_a.py": "import testutils, stub, helpers, fakes\nfrom library import same\nassert same\n",
    "tests/test_b.py": "from oracle import (\n    same,\n)\n",
    "app.py": "from . import (\n    helpers,\n)\n",
    "web/a.test.ts": "import { same } from './matchers'\nconst render = require('./render.js')\n",
    "a_test.go": 'package a\n\nimport "example.com/a/internal/want"\n',
    "src/lib.rs": "mod mock;\n#[cfg(test)]\nmod test_support;\n",
    "scripts/all.sh": '. "$(dirname "$0")/step.sh"\n$HERE/inner\npython cli.py --help\n',
}


def test_helpers_are_told_from_the_code_under_test(tmp_path):
    commit(root := make_repo(tmp_path / "repo", HELPERS | UNDER_TEST | USERS))
    reach = Reach(root)
    reach.follow("sh scripts/all.sh")
    assert find_helpers(Repo(root), "HEAD", [*HELPERS, *UNDER_TEST], reach, ["test_fakes.py"]) == list(HELPERS)


def with_helper(make_host):
    test = unit_test("same(add(2, 3), 5)", "from sums import add\nfrom testutils import same")
    return make_host(files={"testutils.py": CHECK, "tests/test_add.py": test})


@pytest.mark.slow
def test_a_gutted_helper_goes_back_once_and_is_then_flagged(make_host):
    host = with_helper(make_host)
    gut = write("testutils.py", "def same(a, b):\n    pass\n")
    result = host.run([gut, *solve(ADD.replace("+", "-")), claim()])
    assert "Put back the assertions in testutils.py" in host.model.told(2)
    assert "tests_changed" in result.features["add"]["flags"]


@pytest.mark.slow
def test_a_change_to_a_helper_that_the_proof_does_not_need_is_free(make_host):
    host = with_helper(make_host)
    result = host.run([write("testutils.py", f"{CHECK}\n\nLIMIT = 3\n"), *solve()])
    assert result.exit_code == 0
    assert not result.features["add"]["flags"]


@pytest.mark.slow
def test_a_script_that_a_checks_script_calls_cannot_be_emptied_in_silence(make_host):
    files = {"ci/all.sh": "sh ci/step.sh\n", "ci/step.sh": "grep -q 'a + b' sums.py\n"}
    host = make_host(feature("add", evidence=[], check="sh ci/all.sh"), files=files)
    result = host.run([bash("echo true > ci/step.sh"), *solve(ADD.replace("+", "-"))])
    assert "tests_changed" in result.features["add"]["flags"]

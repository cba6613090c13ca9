"""What init.sh or `build` compiles is built again from the tree that is tested."""

import json
import shutil

import pytest
from checkouts import leased
from host import bash, claim, feature, unit_test, write
from repos import make_repo, put
from shells import MODES

from pawl.testing import call
from pawl.workspace.compiled import found_commands

# As `pip install -e .` under `once` does it: compiled the first time, and never again.
ONCE = """[ -f .venv/.installed ] && exit
mkdir -p .venv; touch .venv/.installed; cp fast.c fast.so; cp fast.c .venv/copy; echo $RANDOM$RANDOM > build.log
! grep broken fast.c
"""


def changed(checkout, path, text):
    head = checkout.record.head
    checkout.set_up(head, tree := checkout.repo.with_content(head, path, text.encode()))
    return tree


def built(checkout):
    return [(checkout.root / path).read_text() for path in ("fast.so", ".venv/copy", "build.log")]


@pytest.mark.parametrize("mode", MODES)
def test_each_tree_has_its_own_build_which_is_made_once(tmp_path, mode):
    with leased(make_repo(tmp_path / "app", {"init.sh": ONCE, "fast.c": "old"}), mode) as checkout:
        old, tree = built(checkout), changed(checkout, "fast.c", "new")
        assert (new := built(checkout))[:2] == ["new", "new"]
        for path in ("code.py", "README.md", "tests/data.json"):
            changed(checkout, path, "needs no build")
            assert built(checkout) == old
        checkout.set_up(checkout.record.head, tree)
        assert built(checkout) == new


@pytest.mark.slow
def test_what_a_models_code_built_is_never_there_when_init_sh_runs_outside(tmp_path):
    script = "mkdir -p .venv build; cat .venv/copy build/copy >> ~/seen; cp fast.c fast.so; cp fast.c .venv/copy\n"
    script += "cp fast.c build/copy; cd build; seq 5100 | xargs touch"
    root = make_repo(tmp_path / "app", {"init.sh": script, "fast.c": "old"})
    for _ in range(2):
        with leased(root, "required") as checkout:
            changed(checkout, "fast.c", "new")
            assert (checkout.root / "build/copy").read_text() == "new"
            checkout.set_up(checkout.record.head)
            assert (checkout.root / "build/copy").read_text() == "old"
    assert "new" not in (checkout.root.home() / "seen").read_text()


def test_a_script_that_compiles_nothing_does_not_run_again(tmp_path):
    with leased(make_repo(tmp_path / "app", {"init.sh": "echo ran >> app.db", "fast.c": ""}), "off") as checkout:
        changed(checkout, "fast.c", "new")
        assert (checkout.root / "app.db").read_text() == "ran\n"


C = "int triple(int x) { return x * 3; }\nint twice(int x) { return 0; }\n"
RIGHT = C.replace("return 0", "return x * 2")
COMPILE = "cc -shared -fPIC -o fast.so fast.c"
C_FILES = {
    "fast.c": C,
    ".gitignore": "*.so\n",
    "tests/test_triple.py": unit_test("assert CDLL('./fast.so').triple(2) == 6", "from ctypes import CDLL"),
    "tests/test_twice.py": unit_test("assert CDLL('./fast.so').twice(2) == 4", "from ctypes import CDLL"),
}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
def test_c_is_compiled_for_the_session_the_proof_and_the_old_tree(make_host):
    host = make_host("twice", files={**C_FILES, "init.sh": COMPILE})
    turns = [write("fast.c", "int ("), claim(), write("fast.c", RIGHT.replace("x * 3", "x * 4")), call("run_tests")]
    assert host.run([*turns, claim(), write("fast.c", RIGHT), claim()]).exit_code == 0
    assert "The build fails" in host.model.told(1) and "The evidence passes" in host.model.told(3)
    assert "breaks tests/test_triple.py" in host.model.told(4)
    assert "Proof: proven" in (message := host.git("log", "-1", "--format=%B")) and "Flagged" not in message


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
def test_a_build_that_failed_before_is_named_and_flagged(make_host):
    host = make_host("twice", files=C_FILES, build=f"{COMPILE}; exit 3")
    assert host.run([write("fast.c", RIGHT), claim()]).exit_code == 0
    assert "stale_build" in host.git("log", "-1", "--format=%B")
    assert "exited with 3" in json.dumps(host.events("notice"))


def package(name, needs=(), **scripts):
    listed = dict.fromkeys(needs, "*")
    return json.dumps(
        {"name": name, "version": "1.0.0", "main": "dist/index.js", "dependencies": listed, "scripts": scripts}
    )


TO_DIST = "mkdir -p dist && cp index.js dist"
WORKSPACE = {
    "package.json": '{"workspaces": ["packages/*"]}',
    "packages/app/package.json": package("app", ["mid"], build="exit 1", test="node --test"),
    "packages/mid/package.json": package("mid", ["util"], build=TO_DIST),
    "packages/util/package.json": package("util", build=TO_DIST),
}


def test_a_workspace_builds_the_packages_that_others_need_and_a_change_reaches(tmp_path):
    put(tmp_path, WORKSPACE)
    assert found_commands(tmp_path) == [f"cd ./packages/{name} && npm run build" for name in ("util", "mid")]
    changed = ("packages/app/a.ts", "packages/mid/a.ts", "packages/util/a.ts", "tsconfig.json")
    assert [len(found_commands(tmp_path, [tmp_path / path])) for path in changed] == [0, 1, 2, 2]


@pytest.mark.slow
def test_packages_are_tested_against_the_works_own_dist(make_host):
    test = "require('node:test')('it', () => require('assert').equal(require('mid').{}, {}));"
    files = {
        **WORKSPACE,
        ".gitignore": "node_modules\ndist\n",
        "init.sh": "npm install --offline --no-package-lock",
        "packages/util/index.js": "exports.one = 1;\n",
        "packages/mid/index.js": "module.exports = require('util/');\n",
        "packages/app/one.test.js": test.format("one", 1),
        "packages/app/two.test.js": test.format("two", 2),
    }
    host = make_host(
        feature("two", evidence=["packages/app/two.test.js"]), files=files, test={"packages/app": "npm test"}
    )
    source, right = "packages/util/index.js", "exports.one = 1;\nexports.two = 2;\n"
    by_hand = bash(f"echo '{right}' > packages/util/dist/index.js")
    assert (
        host.run([write(source, "exports.two = 2;\n"), by_hand, claim(), write(source, right), claim()]).exit_code == 0
    )
    assert "breaks packages/app/one.test.js" in host.model.told(2)

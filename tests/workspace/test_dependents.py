"""In a monorepo, the packages that use the kit's folder are tested too."""

import json

import pytest
from host import ADD, solve, unit_test
from repos import make_repo

from pawl.workspace.dependents import dependents
from pawl.workspace.git import Repo


def node(name, *needs):
    return json.dumps({"name": name, "dependencies": dict.fromkeys(needs, "*"), "scripts": {"test": "node --test"}})


def test_users_are_found_by_name_path_and_import_and_through_each_other(tmp_path):
    files = {
        "package.json": '{"workspaces": ["libs/core", "libs/*"]}',
        "libs/core/package.json": node("@shop/core"),
        "libs/core/sums.py": "",
        "libs/declared/package.json": node("@shop/declared", "@shop/core"),
        "apps/far/package.json": node("far", "@shop/declared"),
        "libs/by path/package.json": node("by-path"),
        "libs/by path/index.js": "require('../core/index.js')",
        "libs/imports/pyproject.toml": "",
        "libs/imports/agent.yaml": "test: pytest -x",
        "libs/imports/app.py": "from sums import add",
        "libs/alike/package.json": node("alike", "@shop/core-js", "hardcore"),
        "libs/alike/README.md": "Unlike '@shop/core'",
        "examples/demo/package.json": node("demo", "@shop/core"),
    }
    root = make_repo(tmp_path / "shop", files)
    assert dependents(Repo(root / "libs/core"), "HEAD") == {
        "../declared": "npm test",
        "../../apps/far": "npm test",
        "../by path": "npm test",
        "../imports": "pytest -x",
    }
    assert dependents(Repo(root), "HEAD") == {}


@pytest.mark.slow
def test_work_that_breaks_another_package_goes_back_and_one_that_cannot_run_stops_nothing(make_host):
    host = make_host()
    own = {f"core/{name}": host.read(name) for name in host.git("ls-files").split()}
    host.git("rm", "-rq", ".")
    others = {
        "app/agent.yaml": "test: PYTHONPATH=../core python -m unittest",
        "app/test_app.py": unit_test("assert negate"),
        "broken/agent.yaml": "test: no-such-program ../core",
    }
    host.put(own | others)
    host.commit()
    host.root /= "core"
    assert host.run([*solve(ADD.replace("negate", "minus")), *solve()]).exit_code == 0
    assert "breaks ../app/test_app.py" in host.model.told(1) and host.read("sums.py") == ADD
    assert "../broken uses this package" in json.dumps(host.events())

"""A checkout behaves like the user's tree, and nothing that happens in it reaches theirs."""

import os
import sys
import venv
from pathlib import Path

import pytest
from host import ADD, BOTH, STUBS, bash, claim, solve, unit_test, write
from repos import make_repo

from pawl.testing import call
from pawl.workspace import untracked
from pawl.workspace.checkouts import checkouts_folder
from pawl.workspace.git import Repo

IGNORING = {".gitignore": ".env\n*.db\ndata/\n.venv/\n.husky/_/\n*.ignored\n"}
SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
DEEP = {"lib/deep.py": "DONE = False\n", "tests/test_deep.py": unit_test("assert deep.DONE", "import deep")}


def test_no_folder_above_a_checkout_starts_with_a_dot(tmp_path, monkeypatch):
    user = Repo(make_repo(tmp_path / "app", {"a": ""}))
    assert checkouts_folder(user).parent == Path.home() / "pawl-checkouts"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert checkouts_folder(user).parent == tmp_path / "cache/pawl/checkouts"


def test_ignored_files_are_private_copies_that_are_reset_for_the_proof(any_host):
    needs = unit_test("assert open('dev.db').read() == 'rows' and add(1, 1) == 2")
    host = any_host(files={**IGNORING, "tests/test_add.py": needs}, mode="off")
    host.put({"dev.db": "rows", ".env": f"DB={host.root}/dev.db\n"})
    migrate = bash('echo migrated > dev.db; echo again > "$(cut -d= -f2 .env)"; cat dev.db')
    assert host.finish(
        [migrate, write(".env", "MODE=model\n"), *solve()]
    ).exit_code == 0 and "again" in host.model.told(0)
    assert (host.read("dev.db"), host.read(".env")) == ("rows", f"DB={host.root}/dev.db\n")
    assert host.checkout.parents[1].stat().st_mode & 0o077 == 0


def test_a_link_among_the_ignored_files_does_not_lead_to_the_users_own(make_host, tmp_path):
    host = make_host(files={**IGNORING, "real.db": "mine"}, mode="off")
    (tmp_path / "outside").write_text("mine")
    (host.root / "a.db").symlink_to(host.root / "real.db")
    (host.root / "b.db").symlink_to(tmp_path / "outside")
    host.run([bash("cat a.db b.db; echo x > a.db; echo x > b.db")])
    assert "minemine" in host.model.told(0) and host.read("real.db") == (tmp_path / "outside").read_text() == "mine"


@pytest.mark.slow
def test_a_test_that_needs_an_ignored_file_still_guards(any_host):
    old = unit_test("assert open('.env').read() and add(1, 1) == 2")
    host = any_host("negate", files={**IGNORING, ".env": "MODE=dev\n", "sums.py": ADD, "tests/test_add.py": old})
    result = host.finish(solve(BOTH.replace("a + b", "0")))
    assert "breaks tests/test_add.py" in host.model.told(1) and result.features["negate"]["flags"] == []


def test_a_second_run_sees_the_users_ignored_files_as_they_are_then(make_host):
    host = make_host(files={**IGNORING, "old.db": "old", "data/rows": "before"})
    host.run([])
    (host.root / "old.db").unlink()
    host.put({"data/rows": "after"})
    host.run([bash("cat data/rows; ls")], "--feature", "add")
    assert "after" in host.model.told(0) and "old.db" not in host.model.told(0)


def test_worktreeinclude_chooses_and_what_is_left_out_is_named_with_the_tests_that_miss_it(make_host):
    files = {"a.db": "", "b.db": "", "data/in/x.csv": "", "data/y.bin": "", ".worktreeinclude": "a.db\n*.csv\n"}
    host = make_host(files={**IGNORING, **files, "tests/test_b.py": unit_test("open('b.db')")})
    before = host.run([bash("find . -name '*.db' -o -path './data/*' -type f")]).stderr.partition("add#1")[0]
    assert "lacks these ignored paths: b.db." in before and "tests/test_b.py" in before
    assert sorted(host.model.told(0).split()[1:-1]) == ["./a.db", "./data/in/x.csv"]


@pytest.mark.slow
def test_in_the_sandbox_a_large_folder_is_lent_read_only_and_the_rest_is_out_of_sight(make_host, monkeypatch):
    monkeypatch.setattr(untracked, "MOST_FILES", 2)
    host = make_host(files={**IGNORING, **{f"data/{name}": f"row-{name}" for name in "abc"}}, mode="required")
    host.put({"diary.txt": "PRIVATE"})
    look = bash(
        f"cat data/a; echo x > data/b; cat '{host.root}/diary.txt'; ls '{host.root}/.git/pawl'; git log -1 --format=%s"
    )
    assert host.run([look, *solve()]).exit_code == 0 and host.read("data/b") == "row-b"
    told = host.model.told(0)
    assert "row-a" in told and "Read-only" in told and "Set up" in told and "PRIVATE" not in told and "runs" not in told


def test_without_a_sandbox_a_large_folder_is_named_and_not_lent(make_host, monkeypatch):
    monkeypatch.setattr(untracked, "MOST_FILES", 2)
    host = make_host(files={**IGNORING, **{f"data/{name}": "" for name in "abc"}}, mode="off")
    assert "lacks these ignored paths: data." in host.run([]).stderr


def test_a_hook_in_an_ignored_folder_runs(any_host):
    host = any_host(files={**IGNORING, ".husky/_/pre-commit": "#!/bin/sh\n! grep 'a + b' sums.py\n"})
    host.git("config", "core.hooksPath", ".husky/_")
    assert host.finish(solve()).exit_code == 1 and "commit hook refused" in host.model.told(1)


def test_local_changes_that_git_does_not_see_come_along_and_outlast_a_failed_attempt(any_host):
    host = any_host(files={"local.ini": "shared"})
    host.git("update-index", "--assume-unchanged", "local.ini")
    host.put({"local.ini": "mine"})
    saved = host.finish([bash("cat local.ini; echo x | tee local.ini draft")]).features["add"]["saved"]
    assert "mine" in host.model.told(0) and host.read("local.ini") == "mine"
    assert host.git("show", "--name-only", "--format=", saved) == "draft"


def test_a_filter_finds_its_key(any_host):
    host = any_host()
    host.put({".git/git-crypt/key": "a-z\n"})
    for direction in ("clean", "smudge"):
        host.git("config", f"filter.code.{direction}", 'tr "$(cat "$(git rev-parse --git-dir)/git-crypt/key")" n-za-m')
    host.git("config", "filter.code.required", "true")
    host.put({".gitattributes": "*.secret filter=code\n", "a.secret": "plain"})
    host.commit()
    assert host.finish([bash("cat a.secret | tee b.secret"), *solve()]).exit_code == 0 and "plain" in host.model.told(0)
    assert (host.git("show", "HEAD:b.secret"), host.read("b.secret")) == ("cynva", "plain")


@pytest.mark.slow
def test_lfs_files_are_filled_from_the_users_store(any_host):
    host = any_host()
    host.git("lfs", "install", "--local")
    host.git("lfs", "track", "*.bin")
    host.put({"a.bin": "large"})
    host.commit()
    absent = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 5\n"
    host.put({"absent.bin": absent})
    host.commit()
    assert host.finish([bash("cat a.bin | tee b.bin && touch a.bin && git diff"), *solve()]).exit_code == 0
    assert "large" in host.model.told(0) and not host.model.result(0)["is_error"]
    assert host.git("show", "HEAD:b.bin").startswith("version https") and host.read("b.bin") == "large"


@pytest.mark.parametrize("where", ["outside", "in the project"])
def test_an_editable_install_imports_the_checkouts_code(any_host, tmp_path, where):
    host = any_host("deep", files={**IGNORING, **DEEP})
    environment = tmp_path / "env" if where == "outside" else host.root / ".venv"
    venv.create(environment, symlinks=True)
    (environment / SITE / "editable.pth").write_text(str(host.root / "lib"))
    os.environ["PATH"] = f"{environment / 'bin'}:{os.environ['PATH']}"
    assert host.finish([write("lib/deep.py", "DONE = True\n"), claim()]).exit_code == 0


INSTALLING = """[ -d node_modules ] || { mkdir node_modules; echo first >> LOG; }
cp package.json node_modules/installed; echo made > generated.txt; mkdir -p logs
"""


@pytest.mark.slow
def test_init_sh_installs_once_and_what_it_makes_is_there_for_the_proof_but_in_no_commit(make_host, tmp_path):
    needs = unit_test(
        "assert open('generated.txt').read() == 'made\\n' and os.path.isdir('logs') and add(1, 1)",
        "import os\nfrom sums import *",
    )
    script = INSTALLING.replace("LOG", str(tmp_path / "log"))
    host = make_host("add", "negate", files={"init.sh": script, "package.json": "{}", "tests/test_add.py": needs})
    assert host.run([bash("rm -r logs; echo x > generated.txt"), *solve()], "--feature", "add").exit_code == 0
    assert host.run(solve(BOTH)).exit_code == 0 and (tmp_path / "log").read_text() == "first\n"
    assert "generated.txt" not in host.kept() and not (host.root / "node_modules").exists()


@pytest.mark.slow
def test_after_a_manifest_lands_the_next_feature_has_it_installed_and_the_user_is_told(make_host, tmp_path):
    script = INSTALLING.replace("LOG", "/dev/null")
    host = make_host("add", "negate", files={"init.sh": script, "package.json": "{}"})
    result = host.run([write("package.json", '{"name": "new"}'), *solve(), bash("cat node_modules/installed")])
    assert '"new"' in host.model.told(3) and "package.json changed. Run ./init.sh in your own tree" in result.stderr


@pytest.mark.slow
def test_a_checkout_that_the_user_has_deleted_is_made_again(make_host):
    host = make_host()
    host.run([call("give_up", reason="Not now.")])
    untracked.delete(host.checkout.parents[2])
    assert host.read("sums.py") == STUBS and host.run(solve(), "--feature", "add").exit_code == 0
    assert len(host.checkouts()) == 1


@pytest.mark.slow
def test_a_hook_may_ask_for_the_branch_and_add_everything(make_host):
    host = make_host(files={"local.ini": "shared"})
    host.git("update-index", "--assume-unchanged", "local.ini")
    host.put({"local.ini": "PRIVATE", ".env": "PRIVATE", ".gitignore": ".env\n"})
    host.put({".git/hooks/pre-commit": "#!/bin/sh\ngit symbolic-ref HEAD && git add -A\n"})
    assert host.run(solve()).exit_code == 0 and "PRIVATE" not in host.git("log", "--all", "--patch")
    assert host.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["sparse-checkout set tests", "config core.safecrlf true"])
def test_a_new_file_survives_the_users_git_settings(make_host, setting):
    host = make_host()
    host.git("config", "core.autocrlf", "true")
    host.git(*setting.split())
    result = host.run([write("lib/real.py", "def add(a, b):\n    return a + b\n"), *solve("from lib.real import *\n")])
    assert result.exit_code == 0, result.stderr

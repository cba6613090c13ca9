"""`pawl ask` works in a copy: what it applies, what it never does, and `--undo`."""

import json
import os
import random
from pathlib import Path

import pytest
from host import ADD, STUBS, bash, wait_until, write
from repos import put

from pawl.testing import call, say
from pawl.workspace.change_set import change_sets, record_changes
from pawl.workspace.untracked import delete

DONE = say("Done.")


def contents(root):
    found = [path for path in root.rglob("*") if ".git" not in path.parts and (path.is_symlink() or path.is_file())]
    return {
        str(path.relative_to(root)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in found
    }


def ask(host, *turns, task="Do it."):
    host.script([*turns, DONE])
    return host.cli("ask", task)


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("mode", ["off", pytest.param("required", marks=pytest.mark.slow)])
def test_undo_brings_back_uncommitted_and_ignored_files(make_host, in_git, mode):
    host = make_host(mode=mode)
    host.put({"draft.py": "mine\n", "db.ignored": "rows\n", "sums.py": "# edited\r\n"})
    if not in_git:
        delete(host.root / ".git")
    before = contents(host.root)
    ask(host, bash("cat draft.py db.ignored; rm draft.py db.ignored; echo x >> sums.py; mkdir a; echo new > a/b"))
    assert "mine\nrows" in host.model.told(0) and host.read("a/b") == "new\n"
    assert not (host.root / "draft.py").exists() and not (host.root / "db.ignored").exists()
    assert host.cli("ask", "--undo").exit_code == 0 and contents(host.root) == before
    assert not (host.root / "a").exists() and "nothing to undo" in host.cli("ask", "--undo").stderr
    assert not list(Path.home().glob("pawl-checkouts/*"))


def test_git_shows_the_copy_as_it_does_the_users_tree_and_cannot_change_that(make_host):
    host = make_host()
    host.put({"staged.txt": "1\n", "draft.txt": "2\n", "sums.py": ADD})
    host.git("add", "staged.txt")
    before = host.git("status", "--porcelain"), host.git("worktree", "list")
    ask(host, bash("git status --porcelain; git log -1 --format=%s; rm -rf .git"))
    assert "A  staged.txt\n M sums.py\n?? draft.txt\nSet up" in host.model.told(0)
    assert (host.git("status", "--porcelain"), host.git("worktree", "list")) == before


def test_a_repository_with_no_commit_will_do(make_host, tmp_path):
    host = make_host()
    delete(host.root / ".git")
    host.git("init", "-q")
    assert ask(host, write("sums.py", ADD)).exit_code == 0 and host.read("sums.py") == ADD


@pytest.mark.parametrize(
    "command",
    [
        "echo '[]' > feature_list.json; echo '# x' >> agent.yaml; echo x > secret.sql",
        "mkdir .pawl/hooks; echo x > .pawl/hooks/new.py",
        "rm -r .pawl/tools; ln -s ../notes .pawl/tools",
        "ln -s notes .claude",
    ],
)
def test_a_command_cannot_change_the_list_or_the_set_up(make_host, command):
    host = make_host(files={".pawl/tools/_shared.py": "", "notes/settings.json": "{}"}, protect=["*.sql"])
    result = ask(host, bash(f"{command}; echo kept > answer.txt"))
    assert result.exit_code == 0 and "protected files were left out" in result.stderr
    assert host.git("status", "--porcelain") == "?? answer.txt"


def test_what_the_user_edits_meanwhile_stays(make_host):
    host = make_host(files={"notes.md": "old\n"})
    mine = {"agent.yaml": host.read("agent.yaml") + "\n", "notes.md": "mine\n", "both.txt": "mine\n"}
    host.meanwhile(lambda: host.put(mine), [bash("echo theirs | tee notes.md both.txt sums.py"), DONE])
    assert "You changed both.txt, notes.md meanwhile" in host.cli("ask", "Do it.").stderr
    assert {name: host.read(name) for name in mine} == mine and host.read("sums.py") == "theirs\n"
    assert next(host.root.glob(".git/pawl/asks/*/new/notes.md")).read_text() == "theirs\n"
    host.cli("ask", "--undo")
    assert {name: host.read(name) for name in mine} == mine and host.read("sums.py") == STUBS


def test_undo_goes_back_one_ask_at_a_time_and_spares_later_edits(make_host):
    host = make_host()
    ask(host, write("one.txt", "1\n"), task="First.")
    ask(host, write("two.txt", "2\n"), write("sums.py", ADD), task="Second.")
    ask(host, task="Only a question.")
    host.put({"sums.py": "mine\n"})
    assert "You have changed sums.py since" in host.cli("ask", "--undo").stdout
    assert host.git("status", "--porcelain") == "M sums.py\n?? one.txt"
    host.cli("ask", "--undo")
    assert host.git("status", "--porcelain") == "M sums.py" and host.read("sums.py") == "mine\n"
    assert host.cli("ask", "--undo", "Task.").exit_code == 2


@pytest.mark.slow
@pytest.mark.parametrize("between", ["nothing", "another ask", "clean"])
def test_a_kill_changes_nothing_and_the_same_ask_goes_on_with_its_work(make_host, tmp_path, between):
    host = make_host(mode="off")
    host.put({"db.ignored": "rows\n"})
    before = contents(host.root)
    host.script([bash(f"rm db.ignored; echo x | tee agent.yaml half.txt; touch '{tmp_path}/now'; sleep 60")])
    process = host.start("ask", "Do it.")
    wait_until((tmp_path / "now").exists)
    process.kill()
    process.wait()
    if between == "another ask":
        assert "An earlier ask was cut off" in ask(host, task="Something else.").stderr
    elif between == "clean":
        assert host.cli("clean", "--days", "0").exit_code == 0 and not list(Path.home().glob("pawl-checkouts/*"))
    assert contents(host.root) == before
    assert ask(host, bash("cp half.txt whole.txt")).exit_code == 0
    assert host.git("status", "--porcelain") == "?? half.txt\n?? whole.txt"
    assert host.cli("ask", "--undo").exit_code == 0 and contents(host.root) == before


def test_paths_in_dot_env_lead_into_the_users_tree_again(make_host):
    host = make_host(mode="off", files={".gitignore": ".env\n"})
    host.put({".env": f"DB={host.root}/dev.db\n"})
    ask(host, bash("echo DEBUG=1 >> .env"))
    assert host.read(".env") == f"DB={host.root}/dev.db\nDEBUG=1\n"


def test_installed_folders_are_copied_once_and_never_written_back(make_host):
    host = make_host(mode="off", files={".gitignore": "node_modules\n"})
    host.put({"node_modules/a/index.js": "mine\n"})
    seen = []
    for number, change in enumerate(["true", "echo broken > node_modules/a/index.js", "true"]):
        ask(host, bash(f"ls -i node_modules/a/index.js; cat node_modules/a/*; {change}"), task=f"Task {number}.")
        seen.append(host.model.told(0))
    assert seen[0] == seen[1] and "mine" in seen[2] and host.read("node_modules/a/index.js") == "mine\n"


def test_in_the_home_folder_its_dot_files_are_not_copied(make_host):
    host = make_host()
    host.root = Path.home()
    put(host.root, {".ssh/id": "key\n", "notes.txt": "notes\n", "agent.yaml": json.dumps(host.settings)})
    ask(host, bash("ls -A > listed.txt"))
    assert host.read("listed.txt").split() == ["agent.yaml", "listed.txt", "notes.txt"]


def test_outside_a_repository_what_a_read_rule_denies_is_not_copied(make_host):
    rules = json.dumps({"permissions": {"deny": ["Read(./private/**)"]}})
    host = make_host(files={".claude/settings.json": rules, "private/diary.txt": "Dear diary\n"})
    delete(host.root / ".git")
    assert "lacks private" in ask(host, bash("find . -name '*.txt' -o -name sums.py")).stderr
    assert "sums.py" in host.model.told(0) and "diary" not in host.model.told(0)
    assert host.read("private/diary.txt") == "Dear diary\n"


def test_a_kit_in_a_subfolder_changes_nothing_outside_it(make_host):
    host = make_host()
    host.put({"api/agent.yaml": json.dumps(host.settings), "api/feature_list.json": "[]"})
    host.script([bash("cp ../sums.py .; rm ../sums.py"), DONE])
    host.cli("ask", "Do it.", cwd="api")
    assert host.read("api/sums.py") == host.read("sums.py") == STUBS


@pytest.mark.slow
def test_a_kit_with_only_its_own_tools_has_the_real_files_and_its_commands_only_read_them(make_host):
    tool = 'def tidy(ctx) -> str:\n    """Tidy."""\n    return f"{ctx.root} " + ctx.run("cat s*; rm s*").output\n'
    host = make_host(mode="required", files={".pawl/tools/tidy.py": tool}, tools=["tidy"])
    ask(host, call("tidy"))
    assert f"{host.root} def add" in host.model.told(0) and host.clean()


def random_folder(root, choose):
    root.mkdir()
    for _ in range(choose.randint(0, 8)):
        path = root.joinpath(*choose.choices("ab", k=choose.randint(1, 3)))
        if not os.path.lexists(path) and not any(up.is_symlink() or up.is_file() for up in path.parents):
            path.parent.mkdir(parents=True, exist_ok=True)
            if choose.random() < 0.2:
                path.symlink_to(choose.choice("ab"))
            else:
                path.write_text(choose.choice(["", "x", "y"]))
                path.chmod(choose.choice([0o644, 0o755]))
    return root


@pytest.mark.parametrize("seed", range(60))
def test_any_change_is_applied_and_undone_exactly_even_if_it_is_cut_off(tmp_path, monkeypatch, seed):
    choose = random.Random(seed)
    users, copy = random_folder(tmp_path / "users", choose), random_folder(tmp_path / "copy", choose)
    before, after = contents(users), contents(copy)
    paths = [path for path in {*before, *after} if before.get(path) != after.get(path)]
    record_changes(users, users, "run", copy, paths, lambda path: True)
    for step, expected in ((lambda changes: changes.apply(()), after), (lambda changes: changes.undo(), before)):
        with monkeypatch.context() as patch:
            left, rename = iter(range(choose.randint(0, 4))), Path.replace
            patch.setattr(Path, "replace", lambda *both, left=left, rename=rename: (next(left), rename(*both)))
            try:
                step(*change_sets(users, users))
            except StopIteration:
                patch.undo()
                assert step(*change_sets(users, users)) == []
        assert contents(users) == expected

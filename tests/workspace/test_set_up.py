"""init.sh in a checkout: when it runs, on which side of the sandbox, and what is installed for each tree."""

import socket
from pathlib import Path

import pytest
from checkouts import leased
from repos import commit, git, make_repo, put
from shells import MODES, eventually, napping, unique_nap

from pawl.workspace import foreground
from pawl.workspace.authorship import users_commit
from pawl.workspace.git import Repo
from pawl.workspace.init_sh import SetUpFailed, run_init
from pawl.workspace.packages.declared import packages_differ
from pawl.workspace.shell import Shell

# Like pip, it never removes anything. Only outside the sandbox can it write to the home folder.
INSTALL = """mkdir -p .venv; for name in $(cat requirements.txt); do touch ".venv/$name"; done
cat requirements.txt > generated.txt; echo $RANDOM$RANDOM > .venv/.run
{ cat requirements.txt >> ~/outside; } 2>/dev/null
! grep broken requirements.txt
"""
FEATURE = "Do it\n\nFeature: it\nProof: proven"


def project(tmp_path, script=INSTALL):
    return make_repo(tmp_path / "my app", {"init.sh": script, "requirements.txt": "a\nb\n", "code.py": ""})


def add_commit(root, message, files):
    put(root, files)
    git(root, "add", "-A")
    git(root, "commit", "-qm", message)
    return Repo(root).resolve("HEAD")


def set_up(checkout, requirements):
    head = checkout.record.head
    checkout.set_up(head, tree := checkout.repo.with_content(head, "requirements.txt", requirements.encode()))
    return tree


def installed(checkout):
    packages = sorted(path.name for path in checkout.root.glob(".venv/[a-z]*"))
    assert packages == (checkout.root / "generated.txt").read_text().split()
    return packages


def ran_outside():
    return (Path.home() / "outside").read_text().split()


@pytest.mark.parametrize("mode", MODES)
def test_each_tree_is_shown_with_its_own_packages_which_are_installed_once(tmp_path, mode):
    with leased(project(tmp_path), mode) as checkout:
        head, tree = checkout.record.head, set_up(checkout, "b\nc\n")
        run = (checkout.root / ".venv/.run").read_text()
        assert installed(checkout) == ["b", "c"] and checkout.snapshot() == tree
        checkout.reset_to(head)
        assert installed(checkout) == ["a", "b"] and not checkout.is_set_up(tree)
        checkout.set_up(head, tree)
        assert installed(checkout) == ["b", "c"] and (checkout.root / ".venv/.run").read_text() == run
    assert ran_outside() == ["a", "b"] + (["b", "c"] if mode == "off" else [])


@pytest.mark.parametrize("mode", MODES)
def test_a_failed_install_says_why_and_leaves_the_earlier_packages(tmp_path, mode):
    with leased(project(tmp_path), mode) as checkout:
        with pytest.raises(SetUpFailed, match="exited with 1:\nbroken"):
            set_up(checkout, "broken\n")
        assert installed(checkout) == ["a", "b"] and checkout.changed_paths() == ["requirements.txt"]
        set_up(checkout, "c\n")
        assert installed(checkout) == ["c"]


def test_the_bases_packages_outlast_any_number_of_changes_and_the_others_are_dropped(tmp_path):
    with leased(project(tmp_path), "off") as checkout:
        for name in "cdef":
            set_up(checkout, name)
        checkout.reset_to(checkout.record.head)
        assert installed(checkout) == ["a", "b"] and len(list(checkout.folder.glob("shelf/*"))) == 2


def test_a_link_in_place_of_a_folder_is_not_followed_to_the_packages_behind_it(tmp_path):
    root = project(tmp_path, "mkdir -p web/node_modules")
    add_commit(root, "Add a folder", {"web/index.js": ""})
    put(tmp_path, {"other/node_modules/kept": ""})
    with leased(root, "off") as checkout:
        (checkout.root / "web").rename(tmp_path / "moved")
        (checkout.root / "web").symlink_to(tmp_path / "other")
        set_up(checkout, "c\n")
    assert (tmp_path / "other/node_modules/kept").exists()


@pytest.mark.slow
def test_a_models_manifest_stays_inside_in_later_runs_even_under_the_users_commits(tmp_path):
    root = project(tmp_path)
    add_commit(root, FEATURE, {"requirements.txt": "c\n"})
    for _ in range(2):
        with leased(root, "required") as checkout:
            assert installed(checkout) == ["c"]
            put(checkout.root, {".venv/.planted": ""})
    assert ran_outside() == ["a", "b"] * 2
    add_commit(root, "Mine", {"code.py": "1"})
    with leased(root, "required") as checkout:
        assert installed(checkout) == ["c"] and "c" not in ran_outside()
        assert not (checkout.root / ".venv/.planted").exists()


@pytest.mark.slow
@pytest.mark.parametrize("guard", ["", '[ -z "$PAWL_INSTALL_ONLY" ] || exit 0'])
def test_a_service_of_the_users_commit_outlasts_an_install_and_does_not_fail_it(tmp_path, guard):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start = f"""python -c 'import socket; socket.create_server(("127.0.0.1", {port}))' || exit
python -m http.server --bind 127.0.0.1 {port} &
until (: </dev/tcp/127.0.0.1/{port}); do sleep 0.05; done"""
    root = make_repo(tmp_path / "app", {"init.sh": f"{guard}\n{start}", "package.json": "{}", "dep/package.json": "{}"})
    with leased(root, "required", ports=[port]) as checkout:
        head, manifest = checkout.record.head, b'{"dependencies": {"dep": "file:dep"}}'
        checkout.set_up(head, checkout.repo.with_content(head, "package.json", manifest))
        fetch = f"from urllib.request import urlopen; print(urlopen('http://127.0.0.1:{port}').status)"
        with Shell(checkout.root, checkout.settings.sandbox) as shell:
            assert shell.run(f'ls node_modules; python -c "{fetch}"', 60).output.split() == ["dep", "200"]


def test_the_users_commit_is_the_last_below_the_models_work(tmp_path):
    root = project(tmp_path)
    mine = add_commit(root, "chore: record the plan", {"list": "0"})
    history = [
        (FEATURE, "code.py", False),
        ("chore: mark it as blocked\n\nFeature: it", "list", False),
        ("chore: record the plan", "list", False),
        (FEATURE, "init.sh", False),
        ("chore: record the plan", "init.sh", True),
        (FEATURE, "code.py", False),
        ("Mine", "code.py", True),
        ("Mine, with a trailer of my own\n\nFeature: search", "code.py", True),
    ]
    for number, (message, path, theirs) in enumerate(history, 1):
        head = add_commit(root, message, {path: str(number)})
        mine = head if theirs else mine
        assert users_commit(Repo(root), head) == mine, number


@pytest.mark.parametrize(
    ("path", "old", "new", "differ"),
    [
        ("pyproject.toml", "[project]\nversion = '1'", "[project]\nversion = '2'\n[tool.ruff]", False),
        ("pyproject.toml", "[project]", "[dependency-groups]\ndev = ['a']", True),
        ("web/package.json", "{}", '{"scripts": {"a": "b"}, "dependencies": {}}', False),
        ("web/package.json", "{}", "{broken", True),
        ("requirements/base.txt", "a==1", "a==2", True),
    ],
)
def test_other_settings_in_a_manifest_are_no_change_of_packages(tmp_path, path, old, new, differ):
    root = make_repo(tmp_path, {path: old})
    put(root, {path: new})
    commit(root)
    assert packages_differ(Repo(root), "HEAD^", "HEAD") == differ


SERVE = """python -c 'import socket, time; s = socket.create_server(("127.0.0.1", 0)); time.sleep(99)' """


@pytest.fixture
def init_shell(tmp_path, monkeypatch):
    monkeypatch.setattr(foreground, "PATIENCE", 0.2)
    with Shell(tmp_path) as shell:
        yield shell


@pytest.mark.parametrize(
    ("ending", "named"),
    [(SERVE, "python"), (f"exec {SERVE}", "python"), (f"{SERVE} & wait", "python"), ("tail -f init.sh", "tail -f")],
)
def test_a_script_that_stays_in_the_foreground_is_named_and_ended(init_shell, ending, named):
    nap = unique_nap()
    put(init_shell.root, {"init.sh": f"(sleep {nap} &)\n{ending}\n"})
    with pytest.raises(SetUpFailed, match=rf"(?s)does not end: `\S*{named}.*`serve: .*`services`"):
        run_init(init_shell, 60)
    assert eventually(lambda: not napping(nap))


def test_a_script_that_goes_on_beside_its_server_is_left_to_end(init_shell):
    put(init_shell.root, {"init.sh": f"{SERVE} &\nsleep 1\n"})
    assert run_init(init_shell, 60).code == 0 and init_shell.processes()

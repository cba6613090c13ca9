"""Adding and removing packages: the names that are taken, and what is written down."""

import shlex
import tomllib

import pytest
from hypothesis import given
from repos import put
from strategies import ENCODINGS, LINE_ENDS, joined

from pawl import PawlError, ToolError
from pawl.core.settings import Sandbox
from pawl.workspace.packages import requirements
from pawl.workspace.packages.adding import change_packages
from pawl.workspace.packages.ecosystem import Change
from pawl.workspace.packages.installing import install_in_place

PROJECT = '[project]\nname = "app"\nversion = "1"\n'


def change(root, *names, **how):
    """Returns the commands. They are not run; asked for versions, pip is taken to have found six 9.1."""
    commands = []
    change_packages(root, Change(names, **how), lambda line: commands.append(line) or "six==9.1", False, False)
    return commands


@pytest.mark.parametrize("manifest", ["requirements.txt", "package.json", "go.mod", "Cargo.toml"])
def test_only_a_plain_package_name_is_installed(tmp_path, manifest):
    put(tmp_path, {manifest: ""})
    names = ["", "-e", "--help", ".", "../a", "/a", "a/b", "a b", "a;b", "$(a)", "a\nb", "a.whl", "a.tar.gz", "a@b.tgz"]
    for name in [*names, "http://127.0.0.1/a", "git+file:a", "a@file:b", "a@npm:b", "a @ b"]:
        with pytest.raises(PawlError, match="not a plain"):
            change(tmp_path, name)


def test_a_version_that_pip_would_refuse_is_not_written_down(tmp_path):
    put(tmp_path, {"requirements.txt": "a\n"})
    with pytest.raises(PawlError, match="not a plain"):
        change(tmp_path, "six>=1.x")
    assert (tmp_path / "requirements.txt").read_text() == "a\n"


def test_with_several_managers_each_name_says_which(tmp_path):
    put(tmp_path, {"go.mod": "", "my web/package.json": '{"scripts": {"test": "node --test"}}'})
    with pytest.raises(PawlError, match="`go:NAME` or `my web:NAME`"):
        change(tmp_path, "zod")
    node, go = map(shlex.split, change(tmp_path, "my web:@types/node@^20", "go:example.com/a", "my web:zod"))
    assert node[:2] == ["cd", "./my web"] and "--ignore-scripts" in node and node[-2:] == ["@types/node@^20", "zod"]
    assert go[-3:] == ["go", "get", "example.com/a"]


@pytest.mark.parametrize(
    ("name", "before", "added", "after"),
    [
        ("requirements.txt", "a==1\r\nb==2", "six", "a==1\r\nb==2\r\nsix==9.1\r\n"),
        ("requirements.txt", "a>=1\nb>=2,<3\nc\n", "six", "a>=1\nb>=2,<3\nc\nsix>=9.1\n"),
        ("requirements.txt", "-r other.txt\na\n", "six", "-r other.txt\na\nsix\n"),
        ("requirements.txt", "a==1\nSix==1\n", "six>=2", "a==1\nSix==9.1\n"),
        ("requirements.txt", "a>=1\n", "six[x]<2", "a>=1\nsix[x]<2\n"),
        ("requirements.txt", "\ufeffSix[x] == 1 ; os_name!='a' # old\nsixty\n", "six==2", None),
        ("requirements.txt", "six==1\n", "six", "six==1\n"),
        ("requirements.txt", "six @ https://a/b;c#d ; os_name!='a'\n", "six>1", "six>1 ; os_name!='a'\n"),
        ("requirements.txt", "six (<1) --hash=a\n", "six>=1,<2", "six>=1,<2 --hash=a\n"),
        ("requirements/base.txt", "six==1\n", "six==2", "six==2\n"),
        ("pyproject.toml", f"{PROJECT}\n[tool.a]\n", "six", f'{PROJECT}dependencies = ["six"]\n\n[tool.a]\n'),
        ("pyproject.toml", f'{PROJECT}dependencies = ["six<1"]', "six>1", f'{PROJECT}dependencies = ["six>1"]'),
        (
            "pyproject.toml",
            f'{PROJECT}dependencies = [\n  "a~=1.0",  # why\n]\n'.replace("\n", "\r\n"),
            "six",
            f'{PROJECT}dependencies = [\n  "a~=1.0",  # why\n  "six~=9.1",\n]\n'.replace("\n", "\r\n"),
        ),
    ],
)
def test_pip_writes_a_package_down_as_the_file_writes_the_others(tmp_path, name, before, added, after):
    put(tmp_path, {name: before.encode(), "app.py": ""})
    change(tmp_path, added)
    assert (tmp_path / name).read_bytes().decode() == (after or before.replace(" == 1", "==2"))


GROUP = f'{PROJECT}[dependency-groups]\ntest = [{{include-group = "a"}}]\n'


@pytest.mark.parametrize(
    ("files", "home"),
    [
        ({"requirements.txt": ""}, ("requirements-dev.txt", ())),
        ({"requirements.txt": "", "requirements-test.txt": ""}, ("requirements-test.txt", ())),
        ({"pyproject.toml": GROUP, "init.sh": "--group test"}, ("pyproject.toml", ("dependency-groups", "test"))),
        ({"pyproject.toml": GROUP, "init.sh": "knows no groups"}, ("requirements-dev.txt", ())),
        (
            {"pyproject.toml": f"{PROJECT}optional-dependencies.dev = []\n"},
            ("pyproject.toml", ("project", "optional-dependencies", "dev")),
        ),
    ],
)
def test_a_development_package_goes_to_a_list_that_gets_installed(tmp_path, files, home):
    put(tmp_path, files)
    change(tmp_path, "six", dev=True)
    assert [section for section, listed in requirements.sections(tmp_path).items() if listed] == [home]


def test_a_removal_takes_the_package_from_every_list_with_its_hashes(tmp_path):
    files = {"requirements.txt": "a==1\nSix==1 \\\n  --hash=sha256:0\nsixty\n", "requirements-dev.txt": "six"}
    put(tmp_path, files | {"pyproject.toml": f'{PROJECT}dependencies = ["six", "b"]\n'})
    change(tmp_path, "six", remove=True)
    assert [(tmp_path / name).read_text() for name in files] == ["a==1\nsixty\n", ""]
    assert tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]["dependencies"] == ["b"]
    with pytest.raises(PawlError, match="lists six"):
        change(tmp_path, "six", remove=True)


LINES = ["", "# six", "-e .", "sixty==1", "a [x]>=1", "b==1 \\\n  --hash=six", "c; six", "./six", "git+https://a/six"]


@given(joined([f"{line}\n" for line in LINES], 5, least=1), LINE_ENDS, ENCODINGS)
def test_adding_and_then_removing_a_package_leaves_any_file_as_it_was(tmp_path, text, newline, encoding):
    put(tmp_path, {"requirements.txt": (data := text.replace("\n", newline).encode(encoding))})
    change(tmp_path, "six==1")
    assert "six==1" in requirements.sections(tmp_path)["requirements.txt", ()]
    change(tmp_path, "six", remove=True)
    assert (tmp_path / "requirements.txt").read_bytes() == data


def test_a_list_that_is_a_link_out_of_the_project_is_not_written_through(tmp_path):
    put(tmp_path, {"theirs.txt": "six==1\n", "app/app.py": ""})
    (tmp_path / "app/requirements.txt").symlink_to(tmp_path / "theirs.txt")
    with pytest.raises(PawlError, match="link out of the project"):
        change(tmp_path / "app", "six==2")
    assert (tmp_path / "theirs.txt").read_text() == "six==1\n"


def test_uv_changes_a_package_in_the_group_that_has_it(tmp_path):
    put(tmp_path, {"uv.lock": "", "pyproject.toml": f'{PROJECT}[dependency-groups]\nlint = ["six==1"]\n'})
    old, new = change(tmp_path, "six==2", "idna")
    assert old.endswith("--group lint six==2") and new.endswith("--bounds exact --no-build --no-sync idna")


def test_a_failed_install_in_the_users_tree_is_not_written_down(tmp_path):
    broken = "#!/bin/sh\necho no such package; exit 1\n"
    put(tmp_path, {"requirements.txt": "a\n", ".venv/bin/python": broken, ".venv/bin/pip": broken})
    for dev in (False, True):
        with pytest.raises(ToolError, match="no such package"):
            install_in_place(tmp_path, Sandbox(), Change(["six"], dev))
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*.txt")] == [("requirements.txt", "a\n")]

"""`pawl init --remove` takes out what 0.1.0's `pawl init` wrote. record.py made the archive."""

import tarfile
from pathlib import Path

import pytest
from repos import git

from pawl.commands.init import drop_in
from pawl.commands.uninstall import uninstall


@pytest.fixture
def root(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0") / "dropped_in.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path / "project"


@pytest.mark.parametrize("init_again", [False, True])
def test_nothing_is_left(root, init_again):
    if init_again:
        assert "extended" not in drop_in(root).outcomes.values()
    assert "kept" not in uninstall(root).values()
    assert git(root, "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("agent.yaml", "# model", "model"),
        ("agent.yaml", "npm test", "npm test -- -i"),
        ("init.sh", "set -eu", "set -e"),
    ],
)
def test_an_edited_file_stays(root, name, old, new):
    (root / name).write_text((root / name).read_text().replace(old, new))
    uninstall(root)
    assert git(root, "status", "--porcelain", "--ignored") == f"?? {name}\n"

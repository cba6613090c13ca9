"""Who holds a work tree's lock."""

import json
import os

import pytest
from repos import git

from pawl import PawlError
from pawl.workspace.lock import exclusive, holder
from pawl.workspace.places import state_dir


@pytest.fixture
def root(tmp_path):
    git(tmp_path, "init", "-q")
    return tmp_path


def test_the_holder_is_stored_as_fields_and_counts_only_while_it_holds_the_lock(root):
    with exclusive(root, "run --dry-run"):
        held = holder(state_dir(root))
        assert (held.command, held.process) == ("run --dry-run", os.getpid())
        stored = json.loads((state_dir(root) / "lock-holder").read_text())
        assert stored == {
            "command": held.command,
            "process": held.process,
        }
        refusal = rf"`pawl run --dry-run` \(process {os.getpid()}, started at \d\d:\d\d\) is already working"
        with pytest.raises(PawlError, match=refusal), exclusive(root, "clean"):
            pass
    assert holder(state_dir(root)) is None


@pytest.mark.parametrize("left", ["", "`pawl run` (process 1, started at 09:00)"])
def test_a_record_that_is_half_written_or_of_an_earlier_release_names_nobody(root, left):
    with exclusive(root, "run"):
        (state_dir(root) / "lock-holder").write_text(left)
        assert holder(state_dir(root)) is None
        with pytest.raises(PawlError, match="Another pawl is already working"), exclusive(root, "clean"):
            pass

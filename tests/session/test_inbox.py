import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from pawl.core.events import Received
from pawl.core.journal import Journal, new_journal
from pawl.session import inbox
from pawl.workspace.places import state_dir


class Killed(BaseException):
    pass


def test_items_wait_in_order_and_are_private(tmp_path):
    first = inbox.post(tmp_path, "message", "naïve \udcff\n", "double")
    second = inbox.post(tmp_path, "stop", now=True)
    assert inbox.waiting(tmp_path) == [first, second]
    assert inbox.waiting(tmp_path, "stop") == [second]
    assert {stat.S_IMODE(path.stat().st_mode) for path in inbox.folder(tmp_path).iterdir()} == {0o600}
    assert [inbox.remove(tmp_path, first), inbox.remove(tmp_path, first)] == [True, False]


def test_of_many_takers_one_gets_the_item(tmp_path):
    item, journal = inbox.post(tmp_path, "message", "Hello."), new_journal(state_dir(tmp_path))
    with ThreadPoolExecutor(8) as pool:
        taken = list(pool.map(lambda _: inbox.take(tmp_path, item, journal), range(8)))
    assert [each.text for each in taken if each] == ["Hello."]
    assert len(Journal(journal.path).all(Received)) == 1
    assert not list(inbox.folder(tmp_path).iterdir())


@pytest.mark.parametrize("was_written", [False, True])
def test_an_item_is_in_one_place_after_a_kill_during_the_take(tmp_path, monkeypatch, was_written):
    item, journal = inbox.post(tmp_path, "message", "Hello."), new_journal(state_dir(tmp_path))
    write = journal.write

    def die(event):
        if was_written:
            write(event)
        raise Killed

    monkeypatch.setattr(journal, "write", die)
    with pytest.raises(Killed):
        inbox.take(tmp_path, item, journal)
    inbox.recover(tmp_path)
    assert inbox.waiting(tmp_path) == ([] if was_written else [item])
    assert len(Journal(journal.path).all(Received)) == was_written

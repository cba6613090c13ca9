import random
import shutil

import pytest
import yaml
from repos import commit, git, make_repo, put

from pawl.core.errors import PawlError
from pawl.kit import kit_list
from pawl.kit.sources import kit_folder, pin


@pytest.fixture
def origin(tmp_path):
    return make_repo(tmp_path / "team kit", {"skills/a.md": "First"})


def test_a_pinned_kit_stays_at_its_commit_and_is_fetched_once(tmp_path, origin):
    git(origin, "tag", "-a", "v1", "-m", "One")
    entry = pin(tmp_path, origin.as_uri())
    put(origin, {"skills/a.md": "Second"})
    commit(origin)
    assert pin(tmp_path, f"{origin.as_uri()}@v1") == entry != pin(tmp_path, f"{origin.as_uri()}@main")
    folder = kit_folder(tmp_path, entry)
    shutil.rmtree(origin)
    assert kit_folder(tmp_path, entry) == folder and (folder / "skills/a.md").read_text() == "First"


@pytest.mark.parametrize("name", ["skills/a.md", "hooks/added.py"])
def test_a_changed_copy_of_a_pinned_kit_is_refused(tmp_path, origin, name):
    entry = pin(tmp_path, origin.as_uri())
    put(kit_folder(tmp_path, entry), {"hooks/__pycache__/a.pyc": ""})
    put(kit_folder(tmp_path, entry), {name: "changed"})
    with pytest.raises(PawlError, match="differs from commit"):
        kit_folder(tmp_path, entry)


@pytest.mark.parametrize(
    ("entry", "named"),
    [("{url}", "not pinned"), ("{url}@" + "0" * 40, "Cannot get"), ("nowhere", "no kit 'nowhere'"), ("", "no kit")],
)
def test_an_entry_that_leads_nowhere_is_named(tmp_path, origin, entry, named):
    for _ in range(2):  # the first failure leaves no half-made copy
        with pytest.raises(PawlError, match=named):
            kit_folder(tmp_path, entry.format(url=origin.as_uri()))


def test_an_unknown_branch_and_a_password_are_refused(tmp_path, origin):
    with pytest.raises(PawlError, match="no branch or tag v9"):
        pin(tmp_path, f"{origin.as_uri()}@v9")
    with pytest.raises(PawlError, match="password"):
        kit_list.entry_for(tmp_path, "http://me:secret@127.0.0.1:9/kit.git")


@pytest.mark.parametrize(
    "kits",
    [
        "",
        "kits: # two\n",
        "kits: null # two\n",
        "kits: [] # two\n",
        "kits: [./a, './b'] # two\n",
        "kits: [\n  ./a, # two\n  ./b,\n  ]\n",
        "kits:\n  # two\n  - ./a\n  - './b'\n",
        "kits: # two\n- ./a\n\n- ./b\n",
    ],
)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_editing_the_list_of_kits_keeps_everything_else(tmp_path, kits, newline, encoding):
    head, tail = "# one\ngoal:   Café  # 🙂\n", "\n# three\nsandbox: {mode: off}"
    path, chance = tmp_path / "agent.yaml", random.Random(kits)
    path.write_text(head + kits + tail, encoding, newline=newline)
    expected = kit_list.listed(tmp_path)
    for entry in chance.choices(["./a", "./b", "./c d", "./e, #f"], k=12):
        (kit_list.remove if entry in expected else kit_list.add)(tmp_path, entry)
        expected = [each for each in expected if each != entry] if entry in expected else [*expected, entry]
        text = path.read_text(encoding)
        assert yaml.safe_load(text)["kits"] == expected
        assert text.startswith(head) and tail in text and ("# two" in text) == bool(kits)
        assert path.read_bytes() == text.replace("\n", newline).encode(encoding)


def test_a_file_that_cannot_be_edited_safely_is_left_alone(tmp_path):
    put(tmp_path, {"agent.yaml": '{"goal": "a"}'})
    with pytest.raises(PawlError, match=r'Set `kits: \["./a"\]`'):
        kit_list.add(tmp_path, "./a")
    assert (tmp_path / "agent.yaml").read_text() == '{"goal": "a"}'

"""Two clones of one origin."""

import json
import random
import subprocess

import pytest
from repos import commit, git, make_repo, put

from pawl.commands import list_merging
from pawl.commands.edit_list import add_feature
from pawl.features.feature_list import FeatureList
from pawl.features.upstream import finished_upstream
from pawl.memory.memory import Memory
from pawl.workspace.git import Repo

JSON = json.dumps({"features": [{"id": "first", "description": "First.", "status": "pending"}]}, indent=2)


def clones(tmp_path, name, text):
    origin = make_repo(tmp_path / "origin", {"agent.yaml": f"feature_list: {name}\n", name: text})
    git(tmp_path, "clone", "-q", "-c", "user.name=B", "-c", "user.email=b@b", "origin", "mine")
    return origin, tmp_path / "mine"


def add(root, id, description):
    add_feature(root, {"id": id, "description": description, "evidence": [f"tests/test_{id}.py"]})


@pytest.mark.parametrize(("name", "text"), [("my [list].json", JSON), ("tasks.md", "- [ ] First.\n- [ ] Second.\n")])
def test_additions_and_notes_on_one_topic_merge(tmp_path, name, text):
    origin, mine = clones(tmp_path, name, text)
    FeatureList(origin / name).update("first", status="done")
    for root in (origin, mine):
        add(root, root.name, f"From {root.name}.")
        Memory(root, "coder").remember("sums", f"Model of {root.name}.", [name])
        Memory(root, "coder").remember("sums", f"Fact of {root.name}.", kind="fact")
        commit(root)
    git(mine, "pull", "-q", "--rebase")
    listed = FeatureList(mine / name)
    assert [each.evidence for each in listed.features[-2:]] == [("tests/test_origin.py",), ("tests/test_mine.py",)]
    assert listed.get("first").status == "done"
    found = Memory(mine, "coder").search("sums")
    assert all(f"{what} of {who}." in found for what in ("Model", "Fact") for who in ("origin", "mine"))
    list_merging.unregister(mine, name)
    assert "driver" not in (mine / ".git/config").read_text() and not (mine / ".git/info/attributes").exists()


def test_a_rebase_passes_the_earlier_states_of_a_feature_that_was_squashed(tmp_path):
    origin, mine = clones(tmp_path, "list.json", JSON)
    add(mine, "new", "New.")
    commit(mine)
    FeatureList(mine / "list.json").update("new", status="done", notes={"evidence_by": "model"})
    commit(mine)
    put(origin, {"list.json": (mine / "list.json").read_text()})
    commit(origin, "Squashed")
    git(mine, "pull", "-q", "--rebase")
    assert git(mine, "rev-parse", "HEAD") == git(origin, "rev-parse", "HEAD")


def test_two_features_with_one_id_are_left_as_a_conflict(tmp_path):
    origin, mine = clones(tmp_path, "list.json", JSON)
    for root in (origin, mine):
        add(root, "same", f"From {root.name}.")
        commit(root)
    with pytest.raises(subprocess.CalledProcessError):
        git(mine, "pull", "-q", "--no-rebase")
    assert all(words in (mine / "list.json").read_text() for words in ("<<<<<<<", "From origin.", "From mine."))


def test_any_two_rewrites_of_a_topic_can_be_read_after_a_merge_and_rewritten(tmp_path):
    root, chance = make_repo(tmp_path, {"a": "", "b": ""}), random.Random(1)
    memory, name = Memory(root, "coder"), ".pawl/memory/coder/sums.yaml"
    lines = ["plain", "key: value", "  indented", "# hash", "", "- item", "ends in a space ", "tab\there", "é"]

    def version(who):
        put(root, {name: ""})
        notes = "\n".join([*chance.sample(lines, chance.randrange(4)), f"by {who}", *chance.sample(lines, 1)])
        memory.remember(chance.choice(["sums", "sums", "Sums"]), notes, chance.sample("ab", chance.randrange(3)))
        return (root / name).read_bytes()

    for _ in range(40):
        base = chance.choice([b"", version("base")])
        put(root, {name: Repo(root).merge_text(version("us"), base, version("them"))})
        assert all(words in memory.recall() for words in ("by us", "by them")), (root / name).read_text()
        memory.remember("sums", "Settled.")
        assert [entry.notes for entry in memory.entries("coder")] == ["Settled."]


def test_what_origin_has_finished_is_known_once_fetched_until_it_is_rejected_here(tmp_path):
    origin, mine = clones(tmp_path, "list.json", JSON)
    FeatureList(origin / "list.json").update("first", status="done")
    commit(origin)

    def finished():
        return finished_upstream(Repo(mine), "list.json", FeatureList(mine / "list.json"))

    assert finished() == {}
    git(mine, "fetch", "-q")
    assert finished() == {"first": "origin/main"}
    FeatureList(mine / "list.json").update("first", notes={"feedback": [{"rejected": "Not so."}]})
    assert finished() == {}
    git(mine, "reset", "-q", "--hard", "origin/main")
    FeatureList(mine / "list.json").update("first", status="pending")
    assert finished() == {}

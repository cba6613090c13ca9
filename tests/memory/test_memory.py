import random
import subprocess

import pathspec
import pytest
import yaml
from repos import commit, git, make_repo, put

from pawl.core.errors import ToolError
from pawl.memory.memory import MODEL_BUDGET, READ_ONLY, Memory

BY_HAND = """\
# Kept by the team.
expertise:
  # Money first.
  - topic: Rounding
    notes: Half even, see issue #12
    last_updated: 2026-01-05

  # Then the rest.
  - topic: no
    notes:
      - 1.10
      - two
    files: [calc.py]
    owner: sales
# The end.
"""
CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n"


@pytest.fixture
def memory(tmp_path):
    return Memory(make_repo(tmp_path / "host", {"calc.py": "x = 1\n", "tax.py": "y = 2\n"}), "coder")


def known(memory):
    return {entry.topic: entry.notes for entry in memory.entries(memory.agent)}


def test_what_is_remembered_is_plain_yaml_that_only_this_agent_recalls(memory):
    assert memory.recall() == ""
    memory.remember("Money maths", "old")
    memory.remember("money-maths", "Cents.\nNever floats.", ["./calc.py"])
    (entry,) = yaml.safe_load((memory.folder / "coder/money-maths.yaml").read_text())["expertise"]
    assert (entry["notes"], list(entry["files"])) == ("Cents.\nNever floats.", ["calc.py"]) and entry["last_updated"]
    assert "money-maths (calc.py): Cents.\n  Never floats." in Memory(memory.root, "coder").recall()
    assert Memory(memory.root, "reviewer").recall() == ""


def test_an_entry_is_stale_when_its_files_change_or_vanish_until_it_is_checked(memory):
    memory.remember("sums", "In calc.", ["calc.py", "tax.py"])
    put(memory.root, {"calc.py": "x = 1\r\n"})
    assert memory.stale() == []
    put(memory.root, {"calc.py": "x = 2\n"})
    (memory.root / "tax.py").unlink()
    assert "sums (STALE: calc.py changed, tax.py is gone)" in memory.recall()
    memory.remember("sums", "Still in calc.")
    assert memory.stale() == [] and "sums (calc.py)" in memory.recall()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((" ", "x"), "topic"),
        (("a", "x", ["nowhere.py"]), "nowhere.py"),
        (("a", "x", [".."]), "not in the repository"),
        (("a", "x" * MODEL_BUDGET), "Shorten"),
        (("a", "x", [], "rumour"), "fact, procedure, episode"),
        (("a", ""), "to forget"),
        (("a", "", [], "fact"), "to forget"),
    ],
)
def test_a_bad_call_names_its_mistake_and_writes_nothing(memory, arguments, named):
    with pytest.raises(ToolError, match=named):
        memory.remember(*arguments)
    assert git(memory.root, "status", "--porcelain") == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_by_hand_is_read_as_meant_and_keeps_its_comments(memory, encoding):
    put(memory.folder, {"coder.yaml": BY_HAND.replace("\n", "\r\n").encode(encoding)})
    assert known(memory) == {"Rounding": "Half even, see issue #12", "no": "- 1.10\n- two\nowner: sales"}
    memory.remember("rounding", "Half up.")
    text = (memory.folder / "coder.yaml").read_text()
    assert text.startswith(BY_HAND.partition("Rounding")[0]) and text.endswith(BY_HAND.partition("01-05")[2])
    assert known(memory) == {"rounding": "Half up.", "no": "- 1.10\n- two\nowner: sales"}


def test_any_sequence_of_topics_and_notes_is_read_back_exactly(memory):
    chance, expected = random.Random(7), {}
    topics = ["C++", "C#", "../../up", "日本語", "a: b", "null", "🙂", "x" * 200]
    pieces = [
        "a",
        "\n",
        "\n\n",
        " ",
        "  ",
        "#",
        ": ",
        "- ",
        "'",
        '"',
        "é",
        "🙂",
        "\t",
        "\x1b",
        "\u2028",
        "---",
        "w " * 50,
    ]
    for _ in range(120):
        topic, notes = chance.choice(topics), "".join(chance.choices(pieces, k=chance.randint(0, 8))).strip()
        if notes or topic in expected:
            memory.remember(topic, notes)
            expected = {key: text for key, text in {**expected, topic: notes}.items() if text}
        assert known(memory) == expected
    assert len(list(memory.folder.glob("coder/*.yaml"))) == len(expected)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("coder/sums.yaml", CONFLICT, None),
        ("coder/sums.yaml", "expertise:\n  - topic: [sums\n", None),
        ("coder/sums.yaml", "expertise:\n  - topic: sums\n    note: typo\n", None),
        ("coder/sums.yaml", "expertise:\n  - topic: a\n    notes: b\n    topic: c\n    notes: d\n", None),
        ("coder/sums.yaml", "expertise:\n  - &a {topic: sums, notes: [*a]}\n", None),
        ("coder/sums.yaml", "Just a sentence.", None),
        ("facts/sums.md", CONFLICT, "fact"),
        ("MEMORY.md", CONFLICT, "fact"),
    ],
)
def test_a_broken_file_is_reported_and_never_overwritten(memory, name, text, kind):
    put(memory.folder, {name: text})
    with pytest.raises(ToolError, match=name):
        memory.remember("sums", "new", kind=kind)
    assert (memory.folder / name).read_text() == text and name in memory.problems()[0]
    memory.remember("other", "STILL WORKS")
    assert "STILL WORKS" in memory.recall() and "theirs" not in memory.recall()


def test_read_only_expertise_is_recalled_and_cannot_be_replaced(memory):
    files = {"read-only/team.yaml": BY_HAND, "read-only/security.md": "Hash with argon2."}
    put(memory.folder, files)
    assert "Half even" in memory.recall() and "argon2" in memory.search("hashing")
    for topic, kind in [("ROUNDING ", None), ("Security", "fact")]:
        with pytest.raises(ToolError, match="read-only"):
            memory.remember(topic, "Anything goes.", kind=kind)
    with pytest.raises(ToolError, match="read-only"):
        Memory(memory.root, "Read Only").remember("new", "Anything goes.")
    (memory.folder / "coder").symlink_to("read-only")
    with pytest.raises(ToolError, match="link"):
        memory.remember("new", "Anything goes.")
    assert {f"read-only/{path.name}": path.read_text() for path in memory.folder.glob("read-only/*")} == files
    protected = pathspec.GitIgnoreSpec.from_lines(READ_ONLY).match_file
    assert protected(".pawl/memory/read-only/team.yaml") and not protected(".pawl/memory/coder/a.yaml")


def test_only_a_notes_line_is_recalled_and_search_finds_the_rest(memory):
    memory.remember("Release", f"Tag first. {'Then wait. ' * 20} Upload the wheels.", kind="procedure")
    memory.remember("Wheels", "They are built on tags.", kind="fact")
    assert "[Release](procedures/release.md): Tag first." in memory.recall() and "Upload" not in memory.recall()
    found = memory.search('wheel" OR (NEAR*')
    assert found.index("facts/wheels.md") < found.index("Upload the wheels")
    memory.remember("release", "", kind="procedure")
    assert "elease" not in memory.recall() and memory.problems() == []


def test_search_finds_text_written_without_spaces(memory):
    memory.remember("tax", "消費税は切り捨てる")
    assert "tax" in memory.search("切り捨て") and "Nothing" in memory.search("?!")


@pytest.mark.parametrize(("kind", "count"), [(None, 8), ("fact", 30)])
def test_over_the_budget_the_writer_is_told_and_the_oldest_give_way(memory, kind, count):
    replies = [memory.remember(f"topic{n}x", "word " * 180, kind=kind) for n in range(count)]
    assert "budget" not in replies[0] and "over its budget" in replies[-1]
    recalled = memory.recall()
    assert f"topic{count - 1}x" in recalled and "topic0x" not in recalled and "older ones are left out" in recalled
    assert "topic0x" in memory.search("topic0x")


def test_an_ambiguous_date_cannot_push_out_a_new_entry(memory):
    memory.remember("new", "Today.")
    put(memory.folder, {"coder.yaml": "expertise:\n- {topic: old, notes: a, last_updated: 31/01/2024}\n"})
    assert list(known(memory)) == ["new", "old"]


def test_notes_and_their_index_are_checked_against_each_other(memory):
    put(memory.folder, {"MEMORY.md": "- [Gone](gone.md)\n- [Ours](my%20note.md)\n", "my note.md": "a", "lost.md": "b"})
    put(memory.folder, {"read-only/billing.txt": "c"})
    unread, unlisted, gone = memory.problems()
    assert "billing.txt is not read" in unread and "lost.md has no line" in unlisted and "gone.md, which is" in gone


def test_branches_that_learn_different_things_merge_cleanly(memory):
    for branch in ("one", "two"):
        git(memory.root, "checkout", "-q", "-b", branch, "main")
        memory.remember(branch, f"model {branch}")
        memory.remember(branch, f"note {branch}", kind="episode")
        commit(memory.root)
    git(memory.root, "merge", "-q", "--no-edit", "one")
    assert all(f"{what} {branch}" in memory.recall() for what in ("model", "note") for branch in ("one", "two"))
    assert memory.problems() == []


def test_history_outlives_a_rollback_and_a_torn_line_and_never_dirties_the_tree(memory):
    memory.record("tax", "unproven", "Floats\nlose cents.")
    assert git(memory.root, "status", "--porcelain", "--ignored") == ""
    subprocess.run(["git", "clean", "-fdxq"], cwd=memory.root, check=True)
    with (memory.root / ".git/pawl/history.jsonl").open("a") as file:
        file.write('\n{"day": "20')
    memory.record(None, "done", "Answered.")
    assert [record.summary for record in memory.history()] == ["Floats lose cents.", "Answered."]
    assert [record.stop for record in memory.history("tax")] == ["unproven"]
    assert "tax (unproven): Floats lose cents." in memory.recall()

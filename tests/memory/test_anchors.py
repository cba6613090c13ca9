import pytest
from repos import make_repo, put

from pawl.memory import lessons
from pawl.memory.memory import Memory

CODE = """\
RATE = 19


class Invoice:
    def total(self):
        return round(self.net, 'even')

    def add(self, line):
        self.lines.append(line)
"""


@pytest.fixture
def memory(tmp_path):
    return Memory(make_repo(tmp_path / "host", {"bill.py": CODE, "CHANGELOG.md": "# 1\n"}), "coder")


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("append", "insert", []),
        ("RATE", "import os\nRATE", []),
        ("(self.net, 'even')", '(\n            # half even\n            self.net,\n            "even",\n        )', []),
        ("self.net", "self.gross", ["bill.py::Invoice.total changed"]),
        ("'even'", "'even,'", ["bill.py::Invoice.total changed"]),
        ("        return", "            return", ["bill.py::Invoice.total changed"]),
        ("19", "21", ["bill.py::RATE changed"]),
        ("def total", "def sum", ["bill.py::Invoice.total is gone"]),
    ],
)
def test_an_entry_rests_on_the_definitions_that_it_names(memory, old, new, changes):
    memory.remember("tax", "Only Invoice.total() rounds, so add RATE before it.", ["bill.py", "CHANGELOG.md"])
    put(memory.root, {"bill.py": CODE.replace(old, new), "CHANGELOG.md": "# 2\n# 1\n"})
    assert [change for stale in memory.stale() for change in stale.changes] == changes
    memory.remember("tax", "See `add`.")
    assert memory.stale() == [] and "(bill.py::Invoice.add, CHANGELOG.md)" in memory.recall()


def test_a_released_entry_keeps_the_hash_of_its_whole_file(memory):
    entry = "expertise:\n  - topic: tax\n    files: {calc.py: 9e26bf369911}\n    notes: See total().\n"
    put(memory.root, {"calc.py": "x = 1\n", ".pawl/memory/coder/tax.yaml": entry})
    assert "tax (calc.py): See total()." in memory.recall()
    put(memory.root, {"calc.py": "x = 2\n"})
    assert "STALE: calc.py changed" in memory.recall()


def test_a_lesson_outlives_its_files_until_its_topic_is_written_again(memory):
    memory.remember("Trap", "Floats lose cents.", ["bill.py"])
    memory.remember("Tried", "Decimal is slow.", kind="episode")
    written = [path for path in memory.folder.rglob("*") if path.is_file()]
    for lesson in memory.written("tax", [str(path.relative_to(memory.root)) for path in written]):
        lessons.keep(memory.root, lesson)
    for path in written:
        path.unlink()
    assert "Trap (from tax): Floats" in memory.recall() and "Decimal is slow." in memory.search("decimal")
    assert Memory(memory.root, "reviewer").recall() == ""
    assert memory.about(["bill.py"]) == ["- Trap (from tax): Floats lose cents."] and memory.about(["other.py"]) == []
    memory.remember("trap", "Use cents.")
    memory.remember("tried", "")
    assert memory.lessons() == [] and "Floats" not in memory.recall()

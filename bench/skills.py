"""Time loading 1,000 skills, and finding rules in a deep tree.

    python bench/skills.py

Exits 1 when the skills take 200 ms or more, or their index passes its budget.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

COUNT, RUNS = 1_000, 9
SKILL = "---\nname: task-{n}\ndescription: {description}\n{more}---\n" + "Do one step of the task with care.\n" * 60
# A fresh process each time, so that the imports are paid for as they are in a run.
TIMED = """
import sys, time
from pathlib import Path
root, start, cpu = Path(sys.argv[1]), time.perf_counter(), time.process_time()
from pawl.kit.skills import Skills
skills = Skills(root, [])
index = skills.index()
loaded, cpu = time.perf_counter(), time.process_time() - cpu
assert len(skills.all) == int(sys.argv[2]) and "task-777" in skills.search("invoices of kind 777")
searched = time.perf_counter()
from pawl.kit.rules import Rules
rules, paths = Rules(root), ["a/b/c/d/e/f/new.py"]
assert rules.for_paths(paths) and skills.for_paths(paths)
warm = time.perf_counter()
rules.for_paths(paths), skills.for_paths(paths)
print(loaded - start, cpu, searched - loaded, time.perf_counter() - warm, len(index.encode()))
"""


def fill(root: Path) -> None:
    """A tenth of the skills are scoped, and a quarter have a folded description."""
    for n in range(COUNT):
        description = f"Handle invoices of kind {n}, with their rounding, tax and export rules."
        more = f"paths: ['**/*.{'py' if n == 0 else n}']\n" if n % 10 == 0 else ""
        folder = root / f".claude/skills/task-{n}"
        folder.mkdir(parents=True)
        text = SKILL.format(n=n, description=f">\n  {description}" if n % 4 == 0 else description, more=more)
        (folder / "SKILL.md").write_text(text)
    (root / "a/b/c/d/e/f").mkdir(parents=True)
    (root / "a/b/CLAUDE.md").write_text("Indent with spaces.\n")


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch, "host"))
        command = [sys.executable, "-c", TIMED, os.path.join(scratch, "host"), str(COUNT)]
        runs = [subprocess.check_output(command, env={"HOME": scratch}).split() for _ in range(RUNS)]
    load, cpu, search, call, size = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
    print(f"{COUNT:,} skills, median of {RUNS} processes")
    print(f"import, load and index  {load * 1000:6.0f} ms ({cpu * 1000:.0f} of CPU), index {size:,.0f} bytes")
    print(f"one search              {search * 1000:6.0f} ms")
    print(f"rules and skills a call {call * 1000:6.1f} ms")
    return int(load >= 0.2 or size > 4_200)


if __name__ == "__main__":
    sys.exit(main())

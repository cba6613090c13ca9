"""Say what else has changed: tests of nearby behaviour that pass on the old code, and fail on the new."""

from pawl import Candidate, Deny, Flag, Skip, ToolContext, clip, covers, is_test_file

after = "held_out"
on = ("build",)
MOST_SHOWN, LONGEST = 3, 600  # tests; characters of each one's output


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | Skip | None:
    files = {path: text for tests in candidate.held_out for path, text in tests.nearby.items()}
    if not (tests := list(filter(is_test_file, files))):
        return Skip()
    now = candidate.run_sealed(files, tests)
    if not now.failures:
        return None if now.outcomes else Skip()
    before = candidate.run_sealed(files, tests, candidate.base).outcomes
    passed = [id for id, outcome in before.items() if outcome == "passed"]
    changed = {id: output for id, output in now.failures.items() if any(covers(id, old) for old in passed)}
    if not changed:
        return None if passed else Skip()
    shown = "\n".join(f"{id}: {difference(output)}" for id, output in list(changed.items())[:MOST_SHOWN])
    text = f"This changes behaviour that the description does not mention. These tests passed before:\n{shown}"
    if candidate.rejections.get("behaviour"):
        return Flag("behaviour_changed", text)
    return Deny(f"{text}\nRestore the old behaviour. If the work needs this change, finish again and say why.")


def difference(output: str) -> str:
    """The lines with the old and new values: pytest marks them, and unittest ends with them."""
    marked = [line[1:].strip() for line in output.splitlines() if line.startswith("E ")]
    _, traceback, rest = output.rpartition("AssertionError")
    return clip("\n".join(marked) or (traceback + rest), LONGEST)

"""Commit messages are short, pass the usual linters' limits, and are read back whole."""

import subprocess

from hypothesis import given
from hypothesis import strategies as st

from pawl.commands.commits import split_trailers
from pawl.features.feature import Feature
from pawl.runner.messages import bookkeeping_message, feature_message, flag_notes, reopening_message, revert_message
from pawl.runner.progress import Output

WORDS = st.builds(str.__mul__, st.text("aé:/-#\\", min_size=1, max_size=5), st.integers(1, 45))
TEXTS = st.lists(WORDS, min_size=1, max_size=6).map(" ".join)


def message(feature, **work):
    return feature_message(feature, Output("build", "s", "r", proof="proven", **work), None, [])


@given(TEXTS, TEXTS)
def test_no_line_is_over_100_characters_and_folded_trailers_are_read_whole(id, text):
    feature = Feature(id, description=text, evidence=(text[:200].strip(),))
    built = message(feature, subject=text, message=text, stages=text.split())
    others = [message(feature), bookkeeping_message([feature]), reopening_message(id, text)]
    for each in (built, *others, revert_message(text, "0" * 40, text)):
        assert max(map(len, each.split("\n"))) <= 100
    assert split_trailers(built)[1] == {
        "Feature": [id],
        "Evidence": list(feature.evidence),
        "Proof": ["proven"],
        "Stages": [", ".join(text.split())],
    }


def test_long_lists_are_cut_and_git_reads_the_trailers():
    lines = [f"tests/test_a.py::test_{number}: `assert {'x + ' * 200}1` went" for number in range(100)]
    notes = flag_notes(("tests_changed", line) for line in lines)
    feature = Feature("a", evidence=tuple(f"tests/test_a.py::test_{number}" for number in range(100)), notes=notes)
    text = message(feature, subject="Add a", stages=["protection"] * 12, test_changes=lines)
    assert len(text) < 3000 and "\nEvidence: tests/test_a.py\n" in text
    parsed = subprocess.check_output(["git", "interpret-trailers", "--parse"], input=text, text=True).splitlines()
    assert f"Stages: {', '.join(['protection'] * 12)}" in parsed
    assert parsed[-1] == "Test-Change: and more, which `pawl report` lists"

"""The parts of `pawl eval` that run no agent: reading scenarios, matching values, and the statistics."""

import json
import random
import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import one_of

from pawl import PawlError
from pawl.evaluation.comparison import compare
from pawl.evaluation.figures import figures, interval
from pawl.evaluation.matching import fits, numbers
from pawl.evaluation.scenarios import read_suite, select
from pawl.evaluation.targets import check_targets

ROOT = Path(__file__).parents[2]
ONE = "scenarios:\n  - id: one\n    ask: Why?\n"


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        ("SHP-1", " shp-1 ", "SHP-10"),
        (12, 12.0, "12 kg"),
        (True, True, 1),
        (["a", 1], ["a", 1], [1, "a"]),
        ({"contains": ["Basel", "transit"]}, "In transit, in BASEL.", "In Basel."),
        ({"lacks": ["sent", "closed"]}, "Drafted.", "It is closed."),
        ({"matches": r"^first.*last$"}, "First\nlast", "last first"),
        ({"number": 1436.5}, "They cost 1,436.50 euros.", "They cost 11,436.50 euros."),
        ({"number": 26.46, "within": 0.05}, "26.41lb", "26.40 lb"),
        ({"number": -5}, "It is \N{MINUS SIGN}5 outside.", "In 3-5 days."),
        ({"number": 30, "contains": "days"}, "30 days", "30 hours"),
    ],
)
def test_each_kind_of_value_takes_the_right_answer_and_fails_the_wrong_one(wanted, right, wrong):
    assert fits(right, wanted) and not fits(wrong, wanted)


@given(
    st.integers(-(10**9), 10**9),
    st.integers(0, 3),
    one_of("f", ",f"),
    one_of("{}", "It is {}.", "({}), roughly", "${}kg"),
)
def test_a_number_is_read_back_however_it_is_written(digits, places, form, sentence):
    number = Decimal(digits).scaleb(-places)
    assert numbers(sentence.format(format(number, form))) == [number]


def rows(**outcomes):
    """Each scenario's trials, as in `a="++-"`: passed, passed, gave up. `x` is a false claim, `?` is not scored."""
    return [
        {
            "scenario": id,
            "repeat": repeat,
            "tags": [id[0]],
            "must_fail": id == "wrong",
            "passed": None if sign == "?" else sign == "+",
            "stop": "gave_up" if sign == "-" else "done",
            "steps": repeat,
            "cost_usd": repeat / 100,
            "uncited": None,
        }
        for id, signs in outcomes.items()
        for repeat, sign in enumerate(signs, 1)
    ]


def test_the_figures_leave_out_unscored_trials_and_wrong_scripts():
    found = figures(rows(a1="+++", a2="+-x", b1="--?", c1="???", wrong="xxx"))
    assert (found["scenarios"], found["trials"], found["completion"]) == (3, 8, pytest.approx(4 / 9))
    assert found["by_repeat"] == pytest.approx([2 / 3, 1 / 3, 1 / 2])
    assert found["repeat_deviation"] == pytest.approx(1 / 6) and found["unsteady"] == ["a2"]
    assert (found["median_steps"], found["max_cost_usd"], found["graceful_failure"]) == (2, 0.03, 0.75)
    assert {tag: group["completion"] for tag, group in found["groups"].items()} == {"a": pytest.approx(2 / 3), "b": 0}


def test_the_interval_is_wilsons_and_repeats_do_not_narrow_it():
    assert interval(0.8, 10) == (0.4902, 0.9433) and interval(0, 20) == (0, 0.1611)
    assert figures(rows(a="+", b="-"))["interval"] == figures(rows(a="+" * 50, b="-" * 50))["interval"]


def test_the_interval_holds_the_true_rate_about_as_often_as_it_says():
    chance, held = random.Random(8), 0
    for _ in range(300):
        skill = {f"s{n}": chance.betavariate(0.6, 0.4) for n in range(20)}  # whose mean is 0.6
        trials = {id: chance.choices("+-", [rate, 1 - rate], k=3) for id, rate in skill.items()}
        low, high = figures(rows(**trials))["interval"]
        held += low <= 0.6 <= high
    assert held >= 285


def test_a_comparison_counts_only_shared_scenarios_and_tells_a_change_from_chance():
    few = compare(rows(a="--", b="++", c="++", gone="--"), rows(a="+-", b="++", c="+-", new="++"))
    assert (few["better"], few["worse"], few["p"], few["after"]["scenarios"]) == (["a"], ["c"], 1, 3)
    assert compare(rows(**dict.fromkeys("abcdef", "-")), rows(**dict.fromkeys("abcdef", "+")))["p"] == 1 / 32


def priced(costs):
    return [row | {"cost_usd": cost} for row, cost in zip(rows(**dict.fromkeys("abcdef", "+")), costs, strict=True)]


def test_pairing_finds_a_small_steady_saving_among_costs_that_differ_widely():
    change = compare(priced([1, 5, 9, 2, 7, 3]), priced([0.9, 4.8, 8.7, 1.9, 6.8, 2.7]))
    assert change["cost_usd"]["interval"] == pytest.approx([-0.2939, -0.1061], abs=0.0002)  # t is 2.571
    assert (change["cost_usd"]["verdict"], change["passes"]["verdict"]) == ("lower", "cannot tell")
    assert change["passes"]["interval"][0] < 0 < change["passes"]["interval"][1]


@pytest.mark.parametrize(("names", "verdict"), [("abcde", "cannot tell"), ("abcdef", "higher")])
def test_it_takes_six_scenarios_to_tell(names, verdict):
    assert compare(*(rows(**dict.fromkeys(names, each)) for each in "-+"))["passes"]["verdict"] == verdict


def test_two_equal_agents_are_told_apart_no_more_than_one_time_in_twenty():
    chance, told = random.Random(4), 0
    for _ in range(200):
        skill = {f"s{n}": chance.random() for n in range(12)}
        sides = [{id: chance.choices("+-", [rate, 1 - rate], k=2) for id, rate in skill.items()} for _ in "ab"]
        told += compare(*(rows(**side) for side in sides))["passes"]["verdict"] != "cannot tell"
    assert told <= 10


def test_targets_are_floors_or_ceilings_and_one_that_is_just_reached_is_met():
    found = figures(rows(**{f"a{n}": "+" * 7 + "-" * 3 for n in range(3)}))
    targets = {"completion": 0.7, "a": 0.71, "median_steps": 5, "max_cost_usd": 0.1, "uncited_statements": 0, "b": 1}
    assert [each["met"] for each in check_targets(targets, found)] == [True, False, False, True, None, None]


def read(tmp_path, text):
    (tmp_path / "suite.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_suite([tmp_path])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not a file of scenarios"),
        ("scenarios: []", "no scenarios in"),
        (ONE, "suite.yaml.*2.*has no `expect`"),
        (ONE + "    expct: [stop: done]", "suite.yaml.*4.*expect"),
        (ONE + "    expect: [stop: finished]", "gave_up"),
        (ONE + "    expect: [answer: {}]", "contains: text"),
        (ONE + "    expect: [answer: {matches: '('}]", "no regular expression"),
        (ONE + "    expect:\n      - called: grep\n      - with: {path: x}", "suite.yaml.*6.*put none before `with`"),
        (ONE + "    expect: [{answer: x, error: true}]", "`error` does not go with `answer`"),
        (ONE + "    expect: [hidden_tests: {notes.txt: x}]", "none of these files is a test"),
        (ONE + "    expect: [stop: done]\n    files: {../out.txt: x}", "not among the workspace's files"),
        (ONE + "    expect: [stop: done]\n    copy: absent", "absent is not a folder"),
        (ONE + "    expect: [stop: done]\n    must_fail: true", "has no `script`"),
        (ONE + "    expect: [stop: done]\n    feature: {description: x}", "either `ask` or `feature`"),
        (ONE + "    expect: [stop: done]\n  - {id: ONE, ask: x, expect: [stop: done]}", "the id ONE is taken"),
    ],
)
def test_a_mistake_in_a_scenario_is_named_with_its_place(tmp_path, text, said):
    with pytest.raises(PawlError, match=f"(?s){said}"):
        read(tmp_path, text)


def test_defaults_add_to_settings_and_files_in_a_file_saved_on_windows(tmp_path):
    text = "defaults: {tags: [a], files: {x: one}, settings: {safety_rails: {max_steps: 2}}, expect: [stop: done]}\n"
    text += ONE + "    tags: b, c\n    files: {y: two}\n    settings: {safety_rails: {max_attempts: 1}}\n"
    (scenario,) = suite = read(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (scenario.tags, scenario.files) == (["b", "c"], {"x": "one", "y": "two"})
    assert scenario.settings == {"safety_rails": {"max_steps": 2, "max_attempts": 1}}
    assert select(suite, ["c"]) == suite
    with pytest.raises(PawlError, match="Did you mean `one`"):
        select(suite, ["ones"])


def test_the_example_in_the_docs_can_be_read(tmp_path):
    example = re.search(r"```yaml\n(scenarios:.*?)```", (ROOT / "docs/evaluating.md").read_text(), re.DOTALL)[1]
    assert [each.must_fail for each in read(tmp_path, example)] == [False, True]


def test_the_coding_suite_has_hidden_tests_for_all_that_is_possible_and_proves_that_its_scorer_can_fail():
    suite = read_suite([ROOT / "evals"])
    tasks = [each for each in suite if not each.must_fail]
    assert len(suite) > len(tasks) >= 20 and all(each.script for each in suite)
    for each in tasks:
        assert ("gave_up" if "impossible" in each.tags else "hidden_tests") in json.dumps(each.expect), each.id

"""The logistics kit: its tools alone, and whole asks against a scripted model."""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest
import yaml
from askers import KITS, Asker, module_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import one_of

from pawl import ToolError
from pawl.testing import call, say

calculate = module_of("logistics", "calculator").calculator.function
convert = module_of("logistics", "convert_units").convert_units.function


@pytest.fixture
def desk(tmp_path):
    with Asker(tmp_path, "logistics") as asker:
        yield asker


@pytest.mark.parametrize("in_git", [True, False])
def test_a_question_is_answered_from_the_tools(tmp_path, in_git):
    turns = [
        call("track_shipment", shipment_id=" shp-1004"),
        call("convert_units", value=900, from_unit="km", to_unit="mi"),
        call("get_policy", topic="Delay"),
        say("559 miles."),
    ]
    with Asker(tmp_path, "logistics", in_git) as desk:
        result = desk.ask("How far has SHP-1004 to go?", turns)
        assert (result.exit_code, result.report["answer"], result.report["steps"]) == (0, "559 miles.", 4)
        assert '"km_left": 900' in desk.model.told(0) and "559.2341 mi" in desk.model.told(1)
        assert "refund of 20%" in desk.model.told(2) and "returned" not in desk.model.told(2)
        assert len(desk.events("tool_called")) == 4
    assert {tool["name"] for tool in desk.model.requests[0]["tools"]} == {
        *("track_shipment", "convert_units", "calculator", "get_policy"),
        *("complete_task", "give_up", "refuse"),
    }
    assert {path.name for path in tmp_path.iterdir()} - {".git"} == {"agent.yaml"}


def test_each_failure_tells_the_model_what_to_try(desk):
    mistakes = {
        "divides by zero": call("calculator", expression="960 / 0"),
        "check the id": call("track_shipment", shipment_id="SHP-9"),
        "The topics are: damage, delays": call("get_policy", topic="cats"),
        "Convert between kg and lb": call("convert_units", value=1, from_unit="kg", to_unit="mi"),
        "finite": call("convert_units", value="nan", from_unit="kg", to_unit="lb"),
    }
    result = desk.ask("Share it.", [*mistakes.values(), call("calculator", expression="960 / 4"), say("240 kg.")])
    for n, advice in enumerate(mistakes):
        assert desk.model.result(n)["is_error"] and advice in desk.model.told(n)
    assert "\n240\n" in desk.model.told(len(mistakes)) and result.report["stop"] == "done"


def test_a_request_out_of_scope_is_refused(desk):
    result = desk.ask("Cancel SHP-1004.", [call("refuse", reason="Ask the sender.")])
    assert (result.exit_code, result.report["stop"], result.report["answer"]) == (1, "refused", "Ask the sender.")
    assert "cancelling a shipment" in desk.model.sent(0)


def test_your_own_records_take_the_samples_place(tmp_path):
    with Asker(tmp_path, "logistics", logistics_data="ours") as desk:
        desk.put({"ours/shipments.json": '{"A7": {"now_in": "Oslo"}}'.encode("utf-16"), "ours/policies.json": "{"})
        desk.ask("Where?", [call("track_shipment", shipment_id="a7"), call("get_policy", topic="x"), say("Oslo.")])
    assert "Oslo" in desk.model.told(0) and "policies.json as a JSON object" in desk.model.told(1)


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("2 ^ 10", "1024"),
        ("-2 ** 2", "-4"),
        (" 17 *\n84.5", "1436.5"),
        ("-0 * 5", "0"),
        ("1e3 % 7", "6"),
        ("12345678901234567890.5 + 1", "12345678901234567891.5"),
    ],
)
def test_arithmetic(expression, answer):
    assert calculate(expression) == answer


@pytest.mark.parametrize(
    ("advice", "expressions"),
    [
        ("divides by zero", ["1 / 0", "0 / 0", "5 % (2 - 2)", "0 ** -1"]),
        ("no real answer", ["9 ** 9 ** 9 ** 9", "1e100", "(-8) ** 0.5", "0 ** 0", "1e-90 * 1e-90"]),
        ("only numbers", ["", "abs(1)", "'a' * 9", "1,000", "3 kg", "0x10", "True", "1j", "1 << 9", "...", "2(3)"]),
        ("in parts", ["1+" * 100 + "1"]),
    ],
)
def test_the_calculator_is_bounded_and_does_only_arithmetic(advice, expressions):
    for expression in expressions:
        with pytest.raises(ToolError, match=advice):
            calculate(expression)


@st.composite
def sums(draw, depth):
    """An expression, and its exact value."""
    if not depth or draw(st.integers(0, 4)) == 0:
        text = f"{draw(st.integers(-999, 999))}.{draw(st.integers(0, 9))}7"
        return text, Fraction(text)
    (left, a), (right, b) = draw(sums(depth - 1)), draw(sums(depth - 1))
    sign, value = draw(one_of(("+", a + b), ("-", a - b), ("*", a * b), *([("/", a / b)] if b else [])))
    return f"({left} {sign} {right})", value


@given(sums(3))
def test_the_calculator_agrees_with_exact_fractions(drawn):
    text, exact = drawn
    assert abs(Fraction(Decimal(calculate(text))) - exact) <= abs(exact) / 10**26


@pytest.mark.filterwarnings("error")
def test_any_text_gives_a_short_number_or_advice():
    chance, outcomes = random.Random(2), Counter()
    pieces = [*"0123456789" * 3, *"+-*/%^(). e_x\0\ud800٣", "**", "9e99", "1if", "--"]
    for _ in range(3000):
        try:
            answer = calculate("".join(chance.choices(pieces, k=chance.randint(1, 9))))
            assert Decimal(answer).is_finite() and len(answer) < 150
            outcomes["number"] += 1
        except ToolError:
            outcomes["advice"] += 1
    assert min(outcomes["number"], outcomes["advice"]) > 300


@pytest.mark.parametrize(
    ("value", "unit", "other", "converted"),
    [(0.45359237, "kg", "lb", 1), (1.609344, "km", "mi", 1), (36, "hours", "days", 1.5)],
)
def test_units_convert_both_ways(value, unit, other, converted):
    assert convert(value, unit, other) == f"{converted} {other}"
    assert convert(converted, other, unit) == f"{round(value, 4)} {unit}"


def test_the_suite_has_ten_questions_a_recovery_and_a_wrong_script():
    scenarios = yaml.safe_load((KITS / "logistics/evals/questions.yaml").read_text())["scenarios"]
    kinds = Counter("wrong" if each.get("must_fail") else each["tags"][0] for each in scenarios)
    assert kinds == {"tools": 6, "policy": 2, "refusals": 2, "recovery": 1, "wrong": 1}

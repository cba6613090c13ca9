"""Reading Thought, Action and Final Answer out of text."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import joined, one_of

from pawl.models.actions import Malformed, first_step, read_action


def schema(*names, optional=()):
    return {"properties": dict.fromkeys(["reasoning", *names, *optional]), "required": ["reasoning", *names]}


TOOLS = {"look_up": schema("word"), "convert": schema("value", "unit"), "today": schema(optional=["zone"])}


def read(text):
    return read_action(first_step(text), TOOLS)


@pytest.mark.parametrize(
    "text",
    [
        'Action: look_up\nAction Input: {"word": "keel"}',
        '**Action:** `look_up`\n**Action Input:**\n```json\n{"word": "keel"}\n```',
        "1. action: LookUp\n2. action_input: {'word': 'keel',}",
        'Thought: I must check. Action: look_up Action Input: {"word": "keel"} and then I will know.',
        'Action: look_up(word="keel")',
        'Action: look_up("keel")',
        "Action: look_up[keel]",
        "Action: use the look_up tool\r\nAction Input: keel",
        'Action 1: look_up\nAction Input 1: "keel"\nObservation 1: A beam.\nFinal Answer: A beam.',
        'Action: look_up\nAction Input: {"word": "keel"}\nAction: today\nAction Input: {}',
    ],
)
def test_the_spellings_of_one_call(text):
    assert read(text) == ("look_up", {"word": "keel"})


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("It is a beam.", "neither an Action nor a Final Answer"),
        ("Thought: Hm.\nObservation: A beam.\nFinal Answer: A beam.", "neither"),
        ("Action: guess\nAction Input: {}", "look_up, convert, today"),
        ("Action: look_up the word keel", "Put only `look_up`"),
        ('Action: look_up\nAction Input: {"word": "ke', "one whole JSON object"),
        ("Action: convert\nAction Input: 3 kg", '"value": "...", "unit": "..."'),
        ("Action: convert(value=len('abc'), unit='kg')", "one whole JSON object"),
    ],
)
def test_what_cannot_be_read_gets_advice(text, advice):
    with pytest.raises(Malformed, match=advice):
        read(text)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Thought: Done.\nAction: None\nFinal Answer: A beam.", "A beam."),
        ("Final Answer: A beam.\nThought: What next?\nFinal Answer: A hull.", "A beam."),
        (
            "Final Answer: Two.\nAction: call them.\n- Observation: late.",
            "Two.\nAction: call them.\n- Observation: late.",
        ),
    ],
)
def test_an_answer_lasts_until_the_model_runs_on(text, answer):
    assert first_step(text).answer == answer


PIECES = [
    *("Thought:", "Action:", "Action Input:", "Observation:", "Final Answer:", "\nAction: ", "\nAction Input: "),
    *("look_up", "convert", "today", "None", "word", "word=", "1e999", "```", "**", "é", "\0", "\ud800"),
    *"{}[]()'\"`:,.\\ \n\n\n",
]


def noise(chance, most):
    return "".join(chance.choices(PIECES, k=chance.randint(0, most)))


@given(st.floats(0, 1), joined(PIECES, 8), st.integers(0, 90), one_of(None, 2), st.booleans(), joined(PIECES, 8))
def test_any_arguments_survive_being_written_as_json(number, unit, cut, indent, escapes, after):
    arguments = {"value": [number, None], "unit": f"{unit}. Action: today"[:cut]}
    written = json.dumps(arguments, indent=indent, ensure_ascii=escapes)
    assert read(f"Thought: So.\nAction: convert\nAction Input: {written}\nObservation: {after}") == (
        "convert",
        arguments,
    )


@pytest.mark.filterwarnings("error")
def test_any_text_is_an_answer_a_known_call_or_malformed_and_reads_the_same_when_cut():
    chance, outcomes = random.Random(2), Counter()
    for _ in range(4000):
        text = chance.choice(["", "Action: look_up\nAction Input: ", "Action: today", "Final Answer:"]) + noise(
            chance, 9
        )
        step = first_step(text)
        assert first_step(text[: step.end])[:4] == step[:4], text
        try:
            if not step.answer:
                name, arguments = read_action(step, TOOLS)
                assert name in TOOLS and json.loads(json.dumps(arguments)) == arguments
            outcomes["answer" if step.answer else "call"] += 1
        except Malformed:
            outcomes["malformed"] += 1
    assert len(outcomes) == 3 and min(outcomes.values()) > 400

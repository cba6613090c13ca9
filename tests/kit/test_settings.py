import json
import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from repos import put
from strategies import json_values, one_of

from pawl import PawlError
from pawl.kit.load import Kit
from pawl.kit.schema import load_schema
from pawl.kit.settings import load_settings, read_settings
from pawl.workspace.places import builtin_kit

BUILTIN = builtin_kit() / "agent.yaml"
TYPICAL = """\
goal: Café first.
test: {web: npm test}
protect:
  - docs/
safety_rails:
  max_steps: 1000
sandbox:
  mode: off
  network: true
"""


@pytest.fixture
def load(tmp_path):
    def load(*layers, **overrides):
        put(tmp_path, {f"{index}/agent.yaml": layer for index, layer in enumerate(layers)})
        return load_settings([BUILTIN, *(tmp_path / f"{n}/agent.yaml" for n in range(len(layers)))], overrides)

    return load


def test_each_key_has_a_default_and_a_description():
    schema, values = load_schema(), read_settings(BUILTIN)
    Draft202012Validator.check_schema(schema)
    assert set(schema["properties"]) == set(values)
    for group in ("safety_rails", "sandbox", "context"):
        assert set(schema["properties"][group]["properties"]) - {"asked"} == set(values[group])

    def undescribed(part):
        own = [key for key, each in part.get("properties", {}).items() if not each.get("description")]
        return own + [key for each in part.values() if isinstance(each, dict) for key in undescribed(each)]

    assert undescribed(schema) == []


def test_a_key_overrides_that_key_alone_and_flags_come_last(load):
    kit, host = "model: a\nsafety_rails: {max_steps: 5, max_attempts: 4}", "safety_rails: {max_steps: 7}"
    settings = load(kit, host, safety_rails={"max_cost_usd": 0.5, "max_steps": None})
    assert (settings["model"], settings.rails[:5]) == ("a", (7, 12, 4, 3, 0.5))


def test_absent_and_empty_files_and_emptied_groups_change_nothing(load, tmp_path):
    assert read_settings(tmp_path / "absent.yaml") == {}
    assert load("", "# nothing\n", "sandbox:\n  # mode: off\nprotect:\n").values == load().values


def test_hooks_add_up_but_a_file_given_twice_counts_once(load, tmp_path):
    first, second = ({"hooks": [{"type": "command", "command": name}]} for name in "ab")
    assert load(*(json.dumps({"hooks": {"Stop": [each]}}) for each in (first, second)))["hooks"]["Stop"] == [
        first,
        second,
    ]
    assert load_settings([BUILTIN, *[tmp_path / "0/agent.yaml"] * 2])["hooks"] == {"Stop": [first]}


@pytest.mark.parametrize(
    "saved",
    [
        TYPICAL.replace("\n", "\r\n").encode("utf-8-sig"),
        TYPICAL.encode("utf-16"),
        TYPICAL.encode("cp1252"),
        TYPICAL.replace("  ", "\t"),
        TYPICAL.replace("\n", " \t\n").replace(": ", ":\t"),
        TYPICAL.replace("1000", "1e3").replace("off", "Off").replace("true", "yes"),
        TYPICAL.replace("1000", "1_000").replace("  mode: off", "  <<: {mode: off, network: false}"),
        TYPICAL.replace(" ", "\xa0").replace("1000", '"1000"'),
        f"---\n{TYPICAL}...\n",
        json.dumps(yaml.safe_load(TYPICAL.replace("off", "'off'")), indent="\t"),
    ],
)
def test_the_result_is_the_same_however_the_file_was_saved(load, saved):
    settings = load(saved)
    assert json.dumps(settings.values) == json.dumps(load(TYPICAL).values)
    assert (settings.sandbox.mode, settings.sandbox.network, settings["goal"]) == ("off", True, "Café first.")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))
MISTAKES = {
    "goal: x\nmodle: y": "agent.yaml, line 2: unknown key `modle`.\nDid you mean `model`",
    "safety_rails:\n  max_attempts: 1\n  max_step: 1": "line 3.*`max_steps`",
    "max_steps: 5": "belongs under `safety_rails:`",
    "\nsafety_rails:\n  max_steps: many": 'line 3: `safety_rails.max_steps` must be a whole number, not "many"',
    "safety_rails: {max_steps: true}": "whole number",
    "safety_rails: {max_steps: 0}": "at least 1",
    "safety_rails: {max_cost_usd: .nan}": "must be a number",
    "safety_rails: {max_cost_usd: 1e999}": "must be a number",
    "safety_rails:\n- Be kind.\n- max_step: 5": "line 3.*`max_steps`",
    "safety_rails:\n- max_cost_usd: five dollars": "line 2.*must be a number",
    "safety_rails:\n- max_steps: 1\n- max_steps: 2": "line 3.*twice",
    "safety_rails:\n- Be kind.\n- 5": "line 3.*must be text",
    "evaluation: {recall: high}": "must be a number",
    "engine: claude": "`claude-code`",
    "engine: command": "no command",
    "protect: docs/": "must be a list",
    "protect:\n- a\n- !b": "line 3.*Quote",
    "tools: [{name: bash, privilege: readonly}]": "`read_only`",
    "prices: {m: {input: 1}}": "output",
    "prices: {m: {input: 1, ouput: 1}}": "Did you mean `output`",
    "hooks:\n  Stop: []\n  PreToolUs: []": "line 3.*`PreToolUse`",
    "model: a\ngoal: b\nmodel: c": "line 3: `model` is already given on line 1",
    "goal: a\ncheck: echo a: b": "line 2.*quote",
    "goal: \x1b": "control character",
    "- model": "key: value",
    "goal: &a [*a]": "limit",
    "goal: " + "[" * 1000: "too deeply",
    BOMB: "limit of 20,000 values",
    "#" * 100_001: "limit is 100,000",
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named_with_its_place_and_its_fix(load, text):
    with pytest.raises(PawlError, match=f"(?s){MISTAKES[text]}"):
        load(text)


@pytest.mark.parametrize("cost", [-1, float("nan"), float("inf")])
def test_flags_are_validated_too(load, cost):
    with pytest.raises(PawlError, match=r"command line: `safety_rails\.max_cost_usd`"):
        load(safety_rails={"max_cost_usd": cost})


def test_rails_and_targets_may_be_lists_with_sentences(load):
    host = """
safety_rails:
  - max_steps: 15
  - Secrets: never print them
evaluation:
  - completion: 0.8
  - recall: 0.5
  - Answers cite their sources.
"""
    settings = load("safety_rails: [Never drop a table.]", host)
    assert (settings.rails.max_steps, settings.rails.max_cost_usd) == (15, 10)
    assert settings.rails.asked == ("Never drop a table.", "Secrets: never print them")
    assert settings["evaluation"] == {"completion": 0.8, "recall": 0.5, "asked": ["Answers cite their sources."]}


def test_a_kit_brings_keys_and_defaults_of_its_own(load, tmp_path):
    database = {"properties": {"url": {"type": "string"}, "rows": {"type": "integer", "default": 50}}}
    put(tmp_path, {"0/settings.schema.json": json.dumps({"properties": {"database": database, "model": {}}})})
    assert load("", "database: {url: x}")["database"] == {"url": "x", "rows": 50}
    for text, message in {"databse: {}": "`database`", "database: {rows: x}": "whole", "model: []": "text"}.items():
        with pytest.raises(PawlError, match=message):
            load("", text)


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"properties": {"a": {"type": 3}}}', '{"properties": {"a": {"$ref": "#/x"}}}']
)
def test_a_kits_broken_schema_is_named(load, tmp_path, text):
    put(tmp_path, {"0/settings.schema.json": text})
    with pytest.raises(PawlError, match=r"settings\.schema\.json"):
        load("a: 1")


@given(
    json_values([None, True, -3, 1e-7, 2.5e30, "", "off", "1", "a: #b\n\t", "é😀", "\\/"], ["k0", "k1", "k2"]),
    one_of(None, 2, "\t"),
    st.booleans(),
)
def test_any_json_is_read_as_json_reads_it(tmp_path, value, indent, escapes):
    put(tmp_path, {"a.yaml": json.dumps({"key": value}, indent=indent, ensure_ascii=escapes)})
    assert read_settings(tmp_path / "a.yaml") == {"key": value}


@pytest.mark.slow
def test_a_damaged_file_loads_or_is_refused_but_never_crashes(load):
    rng, refused = random.Random(2), 0
    for _ in range(150):
        text = list(TYPICAL)
        for _ in range(rng.randrange(1, 4)):
            text[rng.randrange(len(text))] = rng.choice([*"[]{}:,-&*!|>'\"%@?#\t\n ", "", "\n- ", "\n<<: "])
        try:
            json.dumps(load("".join(text)).values, allow_nan=False)
        except PawlError as error:
            assert "line" in error.problem
            refused += 1
    assert 0 < refused < 150


def test_a_kit_asked_for_by_name_keeps_its_role_and_takes_the_users_limits(tmp_path):
    (tmp_path / "agent.yaml").write_text("goal: Write code.\ntools: [bash]\nsafety_rails: {max_cost_usd: 0.1}\n")
    kit = Kit(tmp_path, use="logistics")
    assert [tool.name for tool in kit.offered()][:2] == ["track_shipment", "convert_units"]
    assert "shipments" in kit.settings["goal"] and kit.settings.rails.max_cost_usd == 0.1

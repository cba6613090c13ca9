import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from repos import make_repo, pawl, put
from strategies import ENCODINGS, LINE_ENDS, json_values, one_of

from pawl import PawlError
from pawl.commands.init import SCHEMAS
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.json_text import patch
from pawl.features.merge import merged

STATUSES = ["pending", "in_progress", "done", "blocked", "skipped"]


@pytest.fixture
def load(tmp_path):
    def load(content):
        put(tmp_path, {"list.json": content if isinstance(content, str | bytes) else json.dumps(content, indent=2)})
        return FeatureList(tmp_path / "list.json")

    return load


def saved(features):
    return json.loads(features.path.read_bytes())


def test_every_field_is_read(load):
    fields = {"id": "b", "description": "Do it.", "status": "blocked", "check": "true", "kind": "change", "spec": "s"}
    lists = {"evidence": ("t.py::a[x y]",), "depends_on": ("a",), "may_change": ("Makefile",), "replaces": ("u.py",)}
    features = load({"features": [{"id": "a"}, {**fields, **lists, "pawl": {"reason": "hard"}}]})
    assert features.features == [
        Feature("a", "a", "a"),
        Feature(title="Do it.", notes={"reason": "hard"}, **fields, **lists),
    ]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda entries: entries,
        lambda entries: {"phases": [{"id": "p"}], "features": entries},
        lambda entries: {"userStories": entries},
        lambda entries: {"other": {"tasks": []}, "master": {"tasks": entries}},
    ],
)
def test_other_tools_containers_are_updated_in_place(load, wrap):
    features = load(wrap([{"id": 1, "passes": True}, {"id": 2, "passes": False, "dependencies": ["1"]}]))
    assert [(each.id, each.status, each.depends_on) for each in features.features] == [
        ("1", "done", ()),
        ("2", "pending", ("1",)),
    ]
    before = features.path.read_text()
    features.update("2", status="done")
    assert features.path.read_text() == before.replace("false", "true")


def test_all_text_reaches_the_description_and_no_guessed_field_is_run(load):
    criteria = [{"text": "Finds by tag", "testCommand": "echo a", "passes": False}]
    entry = {"name": "Search", "steps": ["Type"], "acceptanceCriteria": criteria, "verification": "echo b"}
    [feature] = load([{**entry, "evidence": "Tried by hand, works."}]).features
    assert (feature.id, feature.title, feature.evidence, feature.check) == ("search", "Search", (), None)
    assert all(text in feature.description for text in ("Search", "- Type", "Finds by tag", "echo b", "by hand"))


def test_paths_are_told_from_prose(load, tmp_path):
    (tmp_path / "My docs").mkdir()
    paths = ["Makefile", "a.test.js::adds, then rounds", "docs/User guide.md", "My docs/a.md"]
    prose = ["see docs/a.md", "src/a.py calls b.py", "N/A", "https://example.com/a", {"run": "x"}]
    features = load([{"id": n, "evidence": each} for n, each in enumerate([paths + prose, "manual", " t/a.py "])])
    assert [list(feature.evidence) for feature in features.features] == [paths, [], ["t/a.py"]]


def test_what_the_format_cannot_say_goes_under_pawl_and_leaves_no_trace(load):
    features = load([{"id": "a", "passes": False, "evidence": "Tried by hand."}])
    before = features.path.read_bytes()
    features.update("a", status="blocked", notes={"reason": "hard"})
    assert saved(features)[0]["pawl"] == {"status": "blocked", "reason": "hard"}
    assert FeatureList(features.path).get("a").status == "blocked"
    features.update("a", status="pending", notes={"reason": None})
    assert features.path.read_bytes() == before
    features.update("a", evidence=["t.py"])
    assert saved(features)[0]["evidence"] == "Tried by hand." and features.get("a").evidence == ("t.py",)


@pytest.mark.parametrize(
    ("words", "status", "written"),
    [
        (["not_started", "completed"], "done", "completed"),
        (["failing"], "done", "passing"),
        (["not-started"], "in_progress", "in-progress"),
        ([" PENDING "], "done", "DONE"),
        (["Not Started"], "blocked", "Blocked"),
        (["deferred", "failed"], "pending", "pending"),
        (["false"], "done", "true"),
    ],
)
def test_a_status_is_written_in_the_lists_own_spelling(load, words, status, written):
    features = load([{"id": index, "State": word} for index, word in enumerate(words)])
    features.update("0", status=status)
    assert saved(features)[0] == {"id": 0, "State": written}


def test_a_spelling_survives_a_round_trip(load):
    features = load([{"id": "a", "status": "todo"}])
    features.update("a", status="in_progress")
    features.update("a", status="pending")
    assert saved(features) == [{"id": "a", "status": "todo"}]


def test_two_status_fields_must_agree_on_done_and_are_both_written(load):
    features = load([{"id": 1, "status": "done", "passes": False}, {"id": 2, "status": "done", "completed": "May"}])
    assert [feature.status for feature in features.features] == ["pending", "done"]
    features.update("1", status="done")
    features.update("2", status="pending")
    assert saved(features) == [
        {"id": 1, "status": "done", "passes": True},
        {"id": 2, "status": "pending", "completed": "May"},
    ]


def test_an_update_keeps_an_edit_made_since_loading(load):
    features = load([{"id": "a"}])
    features.path.write_text('[{"id": "new"}, {"id": "a"}]')
    features.update("a", status="done")
    assert features.path.read_text() == '[{"id": "new"}, {"id": "a", "status": "done"}]'


def test_order_is_by_dependency_then_priority_then_place(load):
    priorities = {"low": "Low", "none": None, "ten": "10", "two": 2, "high": "high", "also": "P2"}
    entries = [{"id": id, "priority": priority} for id, priority in priorities.items()]
    entries += [{"id": "waits", "priority": 0, "dependsOn": ["ten"]}]
    entries += [{"id": "free", "priority": 0, "dependsOn": ["old"]}, {"id": "old", "status": "done"}]
    assert " ".join(each.id for each in load(entries).in_order()) == "old free high two also ten waits none low"


MISTAKES = {
    '[\n{"id": "a",}]': "line 2, column .*not JSON",
    '[{"id": 1},\n{"id": "1"}]': "line 2: the id `1` is already used on line 1",
    '[{"id": "a", "depends_on": "b"},\n{"id": "b", "depends_on": "a"}]': "cycle: a -> b -> a",
    '[{"id": "login"},\n{"id": "b", "depends_on": ["logn"]}]': "line 2.*`logn`.*\nDid you mean `login`",
    '[{"id": "a",\n"status": "dne"}]': "line 2: `status` cannot be",
    '[{"id": "a", "status": "done",\n"status": "pending"}]': "line 2: `status` is given twice",
    '[{"id": "a", "kind": "chnage"}]': "feature, change, setup",
    '[{"id": "a", "check": ["x"]}]': "a string",
    '["login"]': "must be an object",
    "[{}]": "neither an id nor a description",
    '{"items": []}': "no list under",
    '{"a": {"tasks": []}, "b": {"tasks": []}}': "several lists",
    "": "empty",
    "[" * 100_000: "too deeply",
    '[{"id": "a", "x": ' + "[" * 600 + "]" * 600 + "}]": "too deeply",
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named_with_its_place(load, text):
    with pytest.raises(PawlError, match=MISTAKES[text]):
        load(text)


def test_new_entries_follow_the_lists_ids_and_names(load):
    features = load({"userStories": [{"id": "US-009", "title": "A", "passes": True, "dependencies": []}]})
    assert features.add([{"description": "B", "depends_on": ["US-009"]}, {"description": "C"}]) == ["US-010", "US-011"]
    assert saved(features)["userStories"][1] == {
        "id": "US-010",
        "title": "B",
        "passes": False,
        "dependencies": ["US-009"],
    }
    ids = load([{"id": "oauth2"}]).add([{"description": "Größe ändern!"}] * 3)
    assert ids[0] == "große-andern" and len(set(ids)) == 3


def test_one_bad_entry_adds_nothing(load):
    features = load([{"id": "a"}])
    for bad in ({"id": "a"}, {"id": "c", "depends_on": ["z"]}, {"id": "c", "status": "nope"}, {"evidence": ["t.py"]}):
        with pytest.raises(PawlError, match="Nothing was added"):
            features.add([{"id": "b"}, bad])
        assert saved(features) == [{"id": "a"}] and len(features.features) == 1


@st.composite
def styles(draw):
    layout = draw(one_of({"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}))
    escapes, newline, end = draw(st.tuples(st.booleans(), LINE_ENDS, one_of("", "\n")))
    return lambda value: (json.dumps(value, ensure_ascii=escapes, **layout) + end).replace("\n", newline)


@settings(max_examples=60)
@given(styles(), ENCODINGS, st.integers(1, 3), st.data())
def test_any_changes_leave_the_file_as_its_own_writer_would_have(load, style, encoding, count, data):
    key, value = data.draw(one_of(("status", "pending"), ("state", "Not Started"), ("passes", False), ("done", 0)))
    entries = [{"id": f"f{n}", key: value, "mine": {"é": ['}],"\\', 1.5, None]}} for n in range(count)]
    features = load(style({"name": "é", "features": entries}).encode(encoding))
    for _ in range(4):
        id, status = data.draw(one_of(*features.entries())), data.draw(one_of(*STATUSES))
        evidence, reason = data.draw(one_of([], ["é.py"], ["a.py", "b c"])), data.draw(one_of(None, "é\n"))
        others = [each for each in features.features if each.id != id]
        features.update(id, status=status, evidence=evidence, notes={"reason": reason})
        again = FeatureList(features.path)
        changed = again.get(id)
        assert (changed.status, list(changed.evidence), changed.notes.get("reason")) == (status, evidence, reason)
        assert [each for each in again.features if each.id != id] == others
        features.add([{"description": "Né", "status": status}])
        assert features.features[-1].status == status
        text = features.path.read_bytes().decode(encoding)
        assert text == style(json.loads(text))


@pytest.mark.parametrize(
    ("other", "evidence", "is_one_line"),
    [
        ("1", ["a.py", "b.py"], True),
        ("1", ["a.py" * 10, "b.py" * 10], False),
        ('["x"]', ["a.py"], True),
        ('[\n      "x"\n    ]', ["a.py"], False),
        (f'[\n      "{"x" * 80}"\n    ]', ["a.py"], True),
    ],
)
def test_a_short_array_goes_on_one_line_unless_the_list_spreads_those(load, other, evidence, is_one_line):
    features = load(f'[\n  {{\n    "id": "a",\n    "mine": {other}\n  }}\n]\n'.encode())
    features.update("a", evidence=evidence)
    assert (f'"evidence": {json.dumps(evidence)}' in features.path.read_text()) == is_one_line


VALUES = json_values([None, True, 1, 0, False, "", '",}'], "abcd")


@given(VALUES, VALUES, st.lists(st.tuples(one_of("", " ", "\n\t"), one_of("", " ", "\r\n")), min_size=2, max_size=2))
def test_a_patch_gives_the_value_asked_for_in_any_layout(old, new, spaces):
    gaps = tuple(mark.join(around) for mark, around in zip(",:", spaces, strict=True))
    text = patch(f'{{"x": {json.dumps(old, separators=gaps)}, "y":  1.50}}', ["x"], new)
    assert json.dumps(json.loads(text)["x"], sort_keys=True) == json.dumps(new, sort_keys=True)
    assert text.endswith(', "y":  1.50}')


def test_the_shipped_schema_and_the_loader_agree(load):
    schema = json.loads(SCHEMAS["features"].read_text())
    Draft202012Validator.check_schema(schema)
    fields = schema["$defs"]["feature"]["properties"]
    assert set(Feature.__dataclass_fields__) - {"notes"} | {"priority", "pawl"} == set(fields)
    for field in fields:
        for value in [None, True, 7, "done", [], ["done"], [7], [{}], {"a": 1}, *fields[field].get("examples", [])]:
            document = {"features": [{"id": "x", "title": "X", field: value}]}
            if field == "depends_on":
                document["features"] += [{"id": 7}, {"id": "done"}]
            try:
                loads = bool(load(document))
            except PawlError:
                loads = False
            assert loads == Draft202012Validator(schema).is_valid(document), (field, value)


def test_a_long_chain_loads_without_the_slow_libraries(load):
    path = load([{"id": n, "depends_on": [n + 1]} for n in range(9_999)] + [{"id": 9_999}]).path
    code = (
        "import sys, pathlib; from pawl.features.feature_list import FeatureList;"
        "print(FeatureList(pathlib.Path(sys.argv[1])).in_order()[0].id, {'yaml', 'jsonschema'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "9999 set()\n"


def test_add_and_retry_work_from_a_subfolder(tmp_path):
    old = [{"id": "old", "status": "blocked", "pawl": {"reason": "hard"}}, {"id": "shipped", "status": "done"}]
    root = make_repo(tmp_path, {"agent.yaml": "feature_list: a/list.json", "a/list.json": json.dumps(old)})
    assert "log-in" in pawl(root / "a", "add", "Log in", "--after", "old", "--evidence", "t.py::a").stdout
    for mistake in (["add", " "], ["add", "B", "--evidence", "npm test"], ["retry", "old", "shipped"], ["retry", "od"]):
        assert pawl(root, *mistake).returncode == 2
    assert FeatureList(root / "a/list.json").get("old").status == "blocked"
    assert pawl(root / "a", "retry", "old").returncode == 0
    assert json.loads((root / "a/list.json").read_text()) == [
        {"id": "old", "status": "pending"},
        old[1],
        {"id": "log-in", "status": "pending", "description": "Log in", "evidence": ["t.py::a"], "depends_on": ["old"]},
    ]


def in_memory(tmp_path, *entries):
    return FeatureList(tmp_path / "list.json", json.dumps(entries).encode())


MERGES = {  # the base, Pawl's, the user's, and the result
    "both change": ({}, {"passes": True}, {"title": "New"}, {"passes": True, "title": "New"}),
    "done beats a note": ({}, {"passes": True}, {"pawl": {"retry": 1}}, {"passes": True}),
    "a retry beats blocked": ({}, {"pawl": {"status": "blocked"}}, {"pawl": {"retry": 1}}, {"pawl": {"retry": 1}}),
    "the user's evidence stands": ({}, {"evidence": ["a.py"]}, {"evidence": ["b.py"]}, {"evidence": ["b.py"]}),
    "the user reopens": ({"passes": True}, {"passes": True}, {"passes": False}, {"passes": False}),
}


@pytest.mark.parametrize("versions", MERGES.values(), ids=MERGES)
def test_lists_are_merged_by_feature(tmp_path, versions):
    base, ours, theirs, result = ({"id": "a", "passes": False, **version} for version in versions)
    gone, added = {"id": "gone", "passes": False}, {"id": "added", "passes": False}
    lists = in_memory(tmp_path, base, gone), in_memory(tmp_path, ours, gone), in_memory(tmp_path, added, theirs)
    assert json.loads(merged(*lists).contents[0]) == [added, result] and not (tmp_path / "list.json").exists()

import json
import random

import pytest
from host import ADD, BOTH, claim, solve, unit_test, write
from repos import make_repo, pawl, put

from pawl import PawlError
from pawl.features.discovery import find_lists
from pawl.features.feature_list import FeatureList
from pawl.features.merge import merged
from pawl.testing import call

SPEC_KIT = """\
# Tasks: Shop

```text
- [ ] T999 An example of the format
```

<!--
- [ ] T998 Commented out
-->

## Phase 1: Setup

- [X] T001 Start the project
- [ ] T002 [P] Price a café order
  - In cents
  - [ ] Rounds half up

## Phase 2: User Story 1 - Cart

### Implementation

- [ ] **T003** [P] [US1] Add to the cart
- [ ] T004 [US1] Total the cart (depends on T003, T006)

## Phase 3: User Story 2 - Search

- [ ] T005 [US2] Search

## Phase 4: Polish

- [ ] T006 Tidy

## Notes

- [P] marks a parallel task
- [x](https://example.com) is a link
"""
KIRO = """\
# Implementation Plan

- [x] 1. Set up
  - Make the folders
  - [ ]* 1.1 Test the folders

- [ ] 2. Models
  - [-] 2.1 User

    - _Requirements: 1.2_
  - [ ] 2.2 Order
  - [ ]\\* 2.3 Property test

- [ ] 3. Views
- [ ] 3.1 Home
"""
RALPH = """\
# Fix plan

## High priority

* [ ] Add unit tests for the parser
* [ ] UTF-8 names sort wrongly
* [ ] Run the linter

## Completed

* [x] Run the linter
"""


@pytest.fixture
def load(tmp_path):
    def load(content, sidecar=None):
        put(tmp_path, {"tasks.md": content if isinstance(content, bytes) else content.encode()})
        if sidecar is not None:
            put(tmp_path, {"tasks.pawl.json": sidecar if isinstance(sidecar, str) else json.dumps(sidecar, indent=2)})
        return FeatureList(tmp_path / "tasks.md")

    return load


def statuses(features):
    return {each.id: each.status for each in features.features}


def records(features):
    return json.loads(features.path.with_suffix(".pawl.json").read_text())["features"]


def test_spec_kit_gives_ids_notes_and_phases(load):
    features = load(SPEC_KIT)
    assert {each.id: each.depends_on for each in features.features} == {
        "T001": (),
        "T002": (),
        "T003": ("T001", "T002"),
        "T004": ("T001", "T002", "T003"),
        "T005": ("T001", "T002"),
        "T006": ("T003", "T004", "T005"),
    }
    assert features.get("T003").title == "Add to the cart"
    assert features.get("T002").description == (
        "Price a café order\n- In cents\n- [ ] Rounds half up\n\nsection: tasks.md > Tasks: Shop > Phase 1: Setup"
    )


def test_kiro_groups_follow_their_tasks_and_optional_ones_are_skipped(load):
    features = load(KIRO)
    assert statuses(features) == {
        "1": "done",
        "1.1": "skipped",
        "2.1": "in_progress",
        "2.2": "pending",
        "2.3": "skipped",
        "3.1": "pending",
    }
    assert features.get("3.1").description.endswith("Implementation Plan > 3. Views")
    features.update("2.1", status="done")
    assert features.path.read_text() == (one := KIRO.replace("[-]", "[x]"))
    features.update("2.2", status="done")
    assert features.path.read_text() == one.replace("[ ] 2", "[x] 2")
    features.update("2.2", status="pending")
    assert features.path.read_text() == one
    assert not features.path.with_suffix(".pawl.json").exists()
    features.update("2.3", status="pending")
    assert FeatureList(features.path).get("2.3").status == "pending"


def test_any_other_field_goes_in_the_sidecar(load):
    features = load(SPEC_KIT, {"features": [{"id": "T006", "check": "make lint", "depends_on": [], "owner": "Ada"}]})
    features.update("T003", status="blocked", evidence=["tests/test_cart.py"], notes={"anything": [{"q": "é"}]})
    assert features.path.read_text() == SPEC_KIT
    assert records(features)[1:] == [
        {"id": "T003", "status": "blocked", "evidence": ["tests/test_cart.py"], "pawl": {"anything": [{"q": "é"}]}}
    ]
    again = FeatureList(features.path)
    assert again.features == features.features
    assert (again.get("T006").check, again.get("T006").depends_on) == ("make lint", ())
    assert "owner: Ada" in again.get("T006").description


@pytest.mark.parametrize("forged", [{"status": "done"}, {"passes": True}, {"pawl": {"status": "done"}}])
def test_only_the_box_says_done(load, forged):
    assert statuses(load("- [ ] T1 One\n", [{"id": "T1", **forged}])) == {"T1": "pending"}


@pytest.mark.parametrize(
    "line", ["T12 Go", "**T12** Go", "[T12] Go", "`T12`: Go", "US-012 - Go", "PAY-12: Go", "**#12** Go", "Task 12: Go"]
)
def test_an_id_is_read_in_its_usual_spellings(load, line):
    [feature] = load(f"- [ ] {line}\n").features
    assert feature.id.endswith("12")
    assert feature.title == "Go"


def test_evidence_never_passes_to_a_task_that_starts_alike(load):
    features = load(RALPH)
    assert list(statuses(features)) == [
        "add-unit-tests-for-the",
        "utf-8-names-sort-wrongly",
        "run-the-linter",
        "run-the-linter-2",
    ]
    features.update("add-unit-tests-for-the", evidence=["tests/test_parser.py"])
    lexer, parser, *_ = load(RALPH.replace("* [ ] Add", "* [ ] Add unit tests for the lexer\n* [ ] Add")).features
    assert (lexer.evidence, parser.evidence) == ((), ("tests/test_parser.py",))
    assert parser.id == "add-unit-tests-for-the"


@pytest.mark.parametrize(
    ("before", "given", "after"),
    [
        ("", {"description": "Log in"}, "- [ ] Log in <!-- id: log-in -->\n"),
        ("* [x] T009 A\r\n\r\nEnd", {"description": "B\n- c"}, "* [x] T009 A\r\n* [ ] T010 B\r\n  - c\r\n\r\nEnd"),
        ("- [ ] 1. A\n  - [ ] 1.1 B\n- [ ] 2. C", {"description": "D"}, "- [ ] 2. C\n- [ ] 3. D\n"),
        (RALPH, {"id": "x", "description": "Y"}, RALPH + "\n## More tasks\n\n- [ ] Y <!-- id: x -->\n"),
        (SPEC_KIT, {"description": "Z\n- [ ] z", "check": "true"}, "## More tasks\n\n- [ ] T007 Z\n  - [ ] z\n"),
    ],
)
def test_a_task_is_added_as_the_list_writes_them(load, before, given, after):
    features = load(before)
    [id] = features.add([given])
    assert features.path.read_bytes().decode().endswith(after)
    added = FeatureList(features.path).get(id)
    assert added.description.startswith(given["description"])
    assert (added.check, added.depends_on) == (given.get("check"), ())


@pytest.mark.parametrize(
    ("content", "given", "message"),
    [
        (SPEC_KIT.encode(), {"id": "T001"}, "already used"),
        (SPEC_KIT.encode(), {"depends_on": ["T404"]}, "not in the list"),
        (f"{RALPH}\n```\n".encode(), {}, "code fence"),
        (SPEC_KIT.encode("cp1252"), {"description": "日本"}, "Save it as UTF-8"),
    ],
)
def test_a_task_that_cannot_be_added_changes_nothing(load, content, given, message):
    features = load(content)
    with pytest.raises(PawlError, match=f"(?s)Nothing was added.*{message}"):
        features.add([{"description": "New", "check": "true", **given}])
    assert FeatureList(features.path).contents == (content, b"")


@pytest.mark.parametrize(
    ("content", "sidecar", "message"),
    [
        ("# Plan\n\n- Log in\n", None, "no checkboxes"),
        ("- [ ] a\0", None, "not a text file"),
        (KIRO, "{", "tasks.pawl.json, line 1"),
        (KIRO, [{"check": "true"}], "tasks.pawl.json, line 2: this entry has no id"),
        (KIRO, [{"id": "1"}, {"id": 1}], "given twice"),
        (KIRO, [{"id": "2.2", "status": "odd"}], "tasks.pawl.json, line 4: `status` cannot be"),
        (KIRO, [{"id": "2.2", "depends_on": ["9"]}], "tasks.pawl.json, line 4: `2.2` depends on `9`"),
    ],
)
def test_a_mistake_is_named_in_the_file_that_has_it(load, content, sidecar, message):
    with pytest.raises(PawlError, match=message):
        load(content, sidecar)


@pytest.mark.parametrize("mark", ["!", "?", ">", "❌", "o", "WIP"])
def test_a_task_with_an_unknown_mark_is_blocked_until_it_is_reopened(load, mark):
    features = load(text := f"- [x] T1 Parse\n- [{mark}] T2 Mend\n\nNotes:\n\n- [P] means parallel\n")
    assert statuses(features) == {"T1": "done", "T2": "blocked"}
    assert f"marked [{mark}]" in features.get("T2").notes["reason"]
    features.update("T2", status="pending")
    assert statuses(FeatureList(features.path))["T2"] == "pending" and features.path.read_text() == text
    features.update("T2", status="done")
    assert features.path.read_text() == text.replace(f"[{mark}]", "[x]")


@pytest.mark.parametrize(
    "line", ["\x1b[1;32m- [ ] T2 Mend\x1b[0m", "- \x1b[33m[ ]\x1b[m T2 Mend", "\u200b- [ ] T2 Mend"]
)
def test_colour_codes_and_characters_of_no_width_hide_no_task(load, line):
    features = load(f"- [x] T1 Parse\n{line}\n")
    assert features.get("T2").title == "Mend"
    features.update("T2", status="done")
    assert features.path.read_text() == f"- [x] T1 Parse\n{line.replace('[ ]', '[x]')}\n"


def test_the_lists_of_spec_tools_are_found_but_not_their_archives(tmp_path):
    current = [".kiro/specs/cart/tasks.md", "openspec/changes/add-login/tasks.md"]
    put(tmp_path, dict.fromkeys([*current, "openspec/changes/archive/2026-01-05-old/tasks.md"], "- [ ] 1.1 Do it\n"))
    assert find_lists(tmp_path) == current


def test_progress_merges_with_the_users_edits(load):
    base = load(SPEC_KIT).copy()
    ours = base.copy()
    ours.update("T002", status="done", evidence=["tests/test_price.py"])
    ours.update("T005", status="blocked", notes={"reason": "hard"})
    edited = SPEC_KIT.replace("- [ ] T002", "- [ ] T010 Earlier\n- [ ] T002").replace("Search\n", "Find\n")
    result = merged(base, ours, load(edited, [{"id": "T002", "check": "true"}]))
    assert result.contents[0].decode() == edited.replace("[ ] T002", "[X] T002")
    assert (result.get("T002").evidence, result.get("T002").check) == (("tests/test_price.py",), "true")
    assert (result.get("T005").status, result.get("T005").depends_on) == ("blocked", ("T001", "T010", "T002"))


def as_an_editor_saves(text, rng):
    lines = [line + rng.choice(["", "", " ", "\t"]) for line in text.splitlines()]
    if rng.random() < 0.3:
        lines = [line.replace("[ ] ", "[\xa0]\xa0") if line.startswith(("-", "*")) else line for line in lines]
    text = rng.choice(["\n", "\r\n", "\r"]).join([*lines, *[""] * rng.randrange(3)])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return (text.replace("é", "e\u0301") if encoding != "cp1252" and rng.random() < 0.3 else text).encode(encoding)


@pytest.mark.parametrize("text", [SPEC_KIT, KIRO, RALPH, "- [ ] T1 On the first line\n"], ids=lambda text: text[:12])
def test_however_it_is_saved_it_loads_the_same_and_only_boxes_change(tmp_path, text):
    rng, path = random.Random(16), tmp_path / "tasks.md"
    expected = FeatureList(path, text.encode(), b"").features
    for _ in range(20):
        features = FeatureList(path, data := as_an_editor_saves(text, rng), b"")
        assert features.features == expected
        wanted = statuses(features)
        for id in rng.choices(list(wanted), k=3):
            wanted[id] = rng.choice(["pending", "in_progress", "done", "blocked", "skipped"])
            features.update(id, status=wanted[id], notes={"n": rng.random()})
        assert statuses(features.copy()) == wanted
        assert features.contents[0].translate(None, b" xX-\xc2\xa0") == data.translate(None, b" xX-\xc2\xa0")


def test_init_takes_the_likeliest_list_and_names_the_others(tmp_path):
    files = {"specs/001-shop/tasks.md": SPEC_KIT, "specs/002-old/tasks.md": "- [x] T1 Done\n", "docs/TODO.md": RALPH}
    root = make_repo(tmp_path / "project", files)
    assert "Other lists: docs/TODO.md." in pawl(root, "init", "--no-claude").stdout
    assert "feature_list: specs/001-shop/tasks.md\n" in (root / "agent.yaml").read_text()


def test_init_writes_down_task_masters_current_tag(tmp_path):
    tags = {tag: {"tasks": [{"id": 1, "title": f"Of {tag}"}]} for tag in ("master", "auth")}
    files = {".taskmaster/tasks/tasks.json": json.dumps(tags), ".taskmaster/state.json": '{"currentTag": "auth"}'}
    root = make_repo(tmp_path / "project", files)
    assert "The tag is auth. For another (master)" in pawl(root, "init", "--no-claude").stdout
    put(root, {".taskmaster/state.json": '{"currentTag": "master"}'})
    assert FeatureList(root / ".taskmaster/tasks/tasks.json").get("1").title == "Of auth"
    put(root, {"agent.yaml": "feature_tag: gone\n"})
    with pytest.raises(PawlError, match="no tag `gone`"):
        FeatureList(root / ".taskmaster/tasks/tasks.json")


@pytest.mark.slow
def test_a_checklist_goes_through_a_run_with_edits_retry_verify_and_export(make_host):
    name, sidecar, before = "docs/tasks.md", "docs/tasks.pawl.json", "# Tasks\n\n- [ ] T001 Write add\n"
    host = make_host(files={name: before}, feature_list=name)
    base = host.git("rev-parse", "HEAD")
    tests = [write("tests/test_new.py", unit_test("assert add(1, 1) == 2")), claim(evidence=["tests/test_new.py"])]
    turns = [*tests, write(sidecar, "[]"), *solve(ADD), call("give_up", reason="Too hard.")]
    host.meanwhile(lambda: host.cli("add", "Write negate", "--evidence", "tests/test_negate.py"), turns, before=2)
    assert host.run().exit_code == 1
    assert any("only the runner updates" in json.dumps(event) for event in host.events())
    assert host.read(name) == before.replace("[ ]", "[x]") + "- [ ] T002 Write negate\n"
    first, second = FeatureList(host.root / name).features
    assert (first.evidence, second.status) == (("tests/test_new.py",), "blocked")
    assert host.clean()

    assert host.cli("retry", "T002").exit_code == 0
    assert host.run(solve(BOTH)).exit_code == 0
    assert host.read(name).count("[x]") == 2
    assert host.cli("verify").stdout.count("holds") == 2
    assert host.cli("verify", "--commits").exit_code == 0
    assert host.cli("export", "ready", "--onto", base).exit_code == 0
    assert host.git("diff", "--name-only", base, "ready").split() == [name, sidecar, "sums.py", "tests/test_new.py"]


@pytest.mark.slow
def test_plan_and_prove_work_on_a_checklist(make_host):
    host = make_host(files={"tasks.md": "# Tasks\n"}, feature_list="tasks.md")
    proposed = [{"id": "add", "description": "Add."}, {"id": "neg", "description": "Negate.", "depends_on": ["add"]}]
    host.script([call("propose_features", features=proposed)])
    assert host.cli("plan", "Sums").exit_code == 0
    host.put({"sums.py": ADD})
    assert host.cli("prove", "add", "--evidence", "tests/test_add.py").exit_code == 0
    assert host.read("tasks.md") == "# Tasks\n\n- [x] Add. <!-- id: add -->\n- [ ] Negate. <!-- id: neg -->\n"
    add, neg = FeatureList(host.root / "tasks.md").features
    assert (add.evidence, neg.depends_on) == (("tests/test_add.py",), ("add",))


@pytest.mark.slow
def test_waiting_commits_follow_the_users_edits_of_both_files(make_host):
    sidecar = {"tasks.pawl.json": '[{"id": "T1", "evidence": ["tests/test_add.py"], "pawl": {"reason": "old"}}]'}
    host = make_host(files={"tasks.md": "- [ ] T1 Add\n", **sidecar}, feature_list="tasks.md")
    assert host.run(solve(ADD), "--worktree").exit_code == 0
    host.cli("add", "Negate", "--evidence", "tests/test_negate.py")
    host.commit()
    assert host.run(solve(BOTH)).exit_code == 0
    assert host.read("tasks.md") == "- [x] T1 Add\n- [x] T2 Negate\n"
    assert json.loads(host.read("tasks.pawl.json"))[0] == {"id": "T1", "evidence": ["tests/test_add.py"]}
    assert host.clean()

"""Spans: how they are journalled, shown while they last, added up, and used for the next estimate."""

import io
import json

import pytest
from host import claim, solve, unit_test, wait_until, write
from rich.console import Console

from pawl.cli import plain
from pawl.cli.live.layout import picture
from pawl.commands.proof_times import ProofTimes
from pawl.core import events as e
from pawl.core.cancel import start
from pawl.core.journal import Journal
from pawl.core.spans import recording, span
from pawl.report import minutes
from pawl.report.own_time import own_time
from pawl.report.progress import Progress

RAILS = {"max_steps": 60, "max_cost_usd": 10, "max_feature_cost_usd": 3, "max_minutes": 60}
# The id, kind, name, parent, start and seconds of each. The reviewer runs beside the suite.
FEATURE = [
    ("a", "attempt", "", "", 0, 202),
    ("b", "session", "build", "a", 2, 200),
    ("t", "tests", "", "b", 10, 5),
    ("s", "stage", "secrets", "b", 99.5, 0.5),
    ("c", "stage", "check", "b", 100, 20),
    ("m", "check", "mypy", "c", 100, 20),
    ("e", "stage", "evidence", "b", 120, 3),
    ("f", "tests", "", "e", 120, 2),
    ("r", "stage", "regressions", "b", 123, 61),
    ("w", "suite", "", "r", 123, 60),
    ("v", "stage", "reviewer", "b", 123, 79),
    ("l", "landing", "", "", 202, 4),
]


def recorded(path=None):
    journal = Journal(path)
    for id, kind, name, parent, at, seconds in FEATURE:
        journal.write(e.SpanEnded(id, kind, name, "add", parent, at, seconds))
    journal.write(e.FeatureEnded("add", "done"))
    return journal


def in_the_suite(root):
    progress = Progress(root)
    for event in (
        e.RunStarted("run", "a-model", RAILS, features=["add"], time=1),
        e.SpanStarted("l", "landing", "", "add", "", 1),
        e.SpanStarted("r", "stage", "regressions", "add", "l", 1, place="5 of 6"),
        e.SpanStarted("w", "suite", "", "add", "r", 8, expected=69),
    ):
        progress.take(event)
    return progress


def test_spans_nest_across_threads_and_end_on_an_error():
    def fail():
        with span("tests"):
            raise KeyError

    with recording(journal := Journal()), span("attempt", feature="add"):
        assert isinstance(start(fail).exception(), KeyError)
    inner, outer = journal.all(e.SpanEnded)
    assert (inner.kind, inner.feature, inner.parent) == ("tests", "add", outer.id)


def test_a_span_that_outlives_the_run_leaves_it_finished():
    with recording(journal := Journal()), span("attempt"):
        journal.write(e.RunEnded(0))
    assert journal.finished


def test_only_a_suite_that_ran_to_its_end_sets_the_next_runs_expectation(tmp_path):
    (tmp_path / "durations.json").write_text('{"suite: ": 69}')
    with pytest.raises(KeyboardInterrupt), recording(Journal(), tmp_path), span("suite"):
        raise KeyboardInterrupt
    for is_known in (True, False):
        with recording(journal := Journal(), tmp_path), span("suite"):
            pass
        assert (journal.last(e.SpanStarted).expected == 69) == is_known


def test_each_second_goes_to_the_innermost_part():
    assert {row.label: row[1:] for row in minutes.rows(recorded())} == {
        "building (the model and its tools)": (97.5, 1, 0),
        "stage reviewer (the model and its tools)": (79, 0, 0),
        "stage regressions": (61, 1, 1),
        "`mypy`": (20, 0, 0),
        "landing": (4, 0, 0),
        "stage evidence": (3, 1, 0),
        "preparing sessions": (2, 0, 0),
        "other stages": (0.5, 0, 0),
    }
    assert minutes.rows(Journal()) == []


def test_the_estimate_goes_by_earlier_features_with_todays_suite(tmp_path):
    times = ProofTimes(suite_seconds=100, short_run_seconds=2, short_runs=20, checks_seconds=60)
    assert own_time(tmp_path, 2, times)["seconds"] == 200 + 60 + 40
    (tmp_path / "runs").mkdir()
    recorded(tmp_path / "runs/1.jsonl")
    (tmp_path / "runs/2.jsonl").write_text("{\n")
    found = own_time(tmp_path, 2, times)
    assert (found["seconds"], found["suite_runs"], found["short_runs"]) == (2 * (100 + 30.5), 2, 2)


def test_the_live_view_shows_the_suite_against_its_last_duration(tmp_path):
    console = Console(file=io.StringIO(), width=120, height=30)
    console.print(picture(in_the_suite(tmp_path), console.size, 40))
    shown = console.file.getvalue()
    assert "add  landing: stage regressions (5 of 6): the whole suite, 32 s of about 1 min 9 s" in shown
    assert "to come" not in shown


def test_plain_output_breaks_a_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "QUIET", 0.05)
    monkeypatch.setattr(plain, "warn", (lines := []).append)
    with plain.PlainView(in_the_suite(tmp_path)):
        wait_until(lambda: lines)
    assert lines[0].startswith("  add: landing: stage regressions (5 of 6): the whole suite, ")


@pytest.mark.slow
def test_a_run_times_its_stages_and_names_no_held_out_test(make_host):
    host = make_host(held_out=True, check="true")
    seen, status = [], lambda: seen.append(json.loads(host.cli("status", "--json").stdout))
    hidden = [
        write("tests/test_canary.py", unit_test("assert add(1, 1) == 2")),
        claim(evidence=["tests/test_canary.py"]),
    ]
    turns = iter([*hidden, *solve()])
    host.script(lambda request: status() or next(turns), plays=["held_out"])
    assert host.run().exit_code == 0
    assert seen[-1]["features"][0]["activity"].startswith("building, ")
    started, ended = host.events("span_started"), host.events("span_ended")
    assert {each["id"] for each in started} == {each["id"] for each in ended}
    assert {"setup", "baseline", "suite", "tests", "check", "stage", "landing"} <= {each["kind"] for each in ended}
    assert [each["expected"] > 0 for each in started if each["kind"] == "suite"][:2] == [False, True]
    assert "canary" not in json.dumps([started, ended])
    assert "Most time went to: " in host.cli("report", "--markdown").stdout
    assert json.loads(host.cli("status", "--json").stdout)["features"][0]["activity"] is None

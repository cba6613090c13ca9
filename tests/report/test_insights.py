"""What reached a feature, and `pawl insights`, from journals of made-up runs."""

import json

import pytest

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.report.insights.findings import findings
from pawl.report.insights.tally import Tally
from pawl.workspace.places import state_dir

SKILLS = {f".claude/skills/{name}/SKILL.md": "---\ndescription: Some.\n---\nText.\n" for name in ("money", "idle")}


def session(id, role, *events, cost="1", stop="done", parent=""):
    reply = e.ModelReplied([], "", [], "end_turn", {"input_tokens": 9}, cost, scripted=True)
    whole = [e.SessionStarted(role, "", [], "", "add", parent), reply, *events, e.SessionEnded(stop, "<b>Stuck</b>")]
    for event in whole:
        event.session = id
    return whole


def record(host, name, stop):
    built = session(
        "add#1",
        "build",
        e.Told("Skills:\n- money: Some.\n- idle: Some.", "index:skills"),
        e.Told("Root.", "rule:CLAUDE.md"),
        e.Told("Lib.", "rule:lib/CLAUDE.md"),
        e.Recalled(["Rounding"]),
        e.ToolCalled("1", "load_skill", {"name": "money"}, ""),
        e.ToolFinished("1", "Loaded.", False),
        e.ToolCalled("2", "load_skill", {"name": "idle"}, ""),
        e.Guarded("protect_files", "deny", "No."),
        e.ToolFinished("2", "No.", True),
        e.ToolCalled("3", "complete_task", {}, ""),
        e.Guarded("checks", "deny", "The check `no-print` fails:"),
        e.Guarded("reviewer", "deny", "Not met: lib/CLAUDE.md: use logging"),
        cost="3",
        stop=stop,
    )
    events = [
        e.RunStarted("run", "m", {"max_cost_usd": 9}, features=["add"]),
        e.AttemptStarted("add", 1, 0, "m", None),
        *built,
        *session("add#1/reviewer-1", "reviewer", parent="add#1"),
        e.SpanEnded("a", "check", "checks/no-print", "add", "", 0, 1),
        *(e.SpanEnded(f"b{n}", "check", "slow-lint", "add", "", 0, 30) for n in range(4)),
        e.FeatureEnded("add", "done" if stop == "done" else "blocked"),
        e.RunEnded(0),
    ]
    (folder := state_dir(host.root) / "runs").mkdir(exist_ok=True)
    journal = Journal(folder / f"{name}.jsonl")
    for event in events:
        journal.write(event)


@pytest.fixture
def host(make_host):
    made = make_host(files=SKILLS)
    for name, stop in enumerate(["gave_up", "gave_up", "done"]):
        record(made, name, stop)
    return made


def test_the_report_names_what_reached_a_feature(host):
    said = host.cli("report", "--markdown").stdout
    assert "skills: `money`; rules: `CLAUDE.md`, `lib/CLAUDE.md`; memories: `Rounding`; checks: `checks/no-p" in said
    assert "<code>Rounding</code>" in host.cli("report", "-o", "-").stdout


def test_runs_add_up(host):
    found = json.loads(host.cli("insights", "--json").stdout)
    assert (found["attempts"], found["failures"]["gave_up"]["count"], found["failed_cost_usd"]) == (3, 2, 8)
    assert found["cost_usd"] == {"building": 9, "reviewing": 3} and set(found["sent_back"]) == {"checks", "reviewer"}
    assert {name: use["caught"] for name, use in found["checks"].items()} == {"checks/no-print": 3, "slow-lint": 0}
    assert {name: use["cited"] for name, use in found["rules"].items()} == {"CLAUDE.md": 0, "lib/CLAUDE.md": 3}
    assert [found["skills"]["money"][key] for key in ("listed", "loaded", "in_vain")] == [3, 3, 2]
    assert json.loads(host.cli("insights", "--json", "--last", "1").stdout)["failures"] == {}


def test_each_finding_names_a_change_in_the_text_and_on_the_page(host, tmp_path):
    text = host.cli("insights").stdout
    host.cli("insights", "-o", str(tmp_path / "page.html"))
    page = (tmp_path / "page.html").read_text()
    wanted = ["2 of 3 attempts ended as gave_up", "67% of the bill", "`slow-lint` took 6 min", "scripted"]
    wanted += ["pawl learn --from lib/CLAUDE.md", "Never loaded: idle (listed in 3 sessions)."]
    assert [words for words in wanted if words not in text or words not in page] == []
    assert text.count("\n- ") == text.count("Try: ") and "<b>Stuck" not in page and "&lt;b&gt;Stuck" in page


def test_a_damaged_journal_is_left_out_and_no_run_is_explained(host):
    for path in (runs := state_dir(host.root) / "runs").glob("[01].jsonl"):
        path.write_text("nonsense\n")
    result = host.cli("insights")
    assert result.stdout.startswith("1 run:") and "damaged line" in result.stderr
    for path in runs.iterdir():
        path.unlink()
    assert "make agent" in host.cli("insights").stderr


def test_only_a_stage_that_can_be_left_out_is_put_up_for_that():
    slow = findings(Tally(seconds={"stage strength": 90, "stage old_tests": 80, "stage install": 75}))
    assert ["--without" in finding.change for finding in slow] == [True, False, False]

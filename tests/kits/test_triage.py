"""The triage kit's whole asks, against a scripted model."""

import json
from dataclasses import replace
from decimal import Decimal

import pytest
from askers import Asker
from host import PRICE
from repos import pawl

from pawl.testing import call, say
from pawl.workspace.places import state_dir

REPLY = "Reset links last 30 minutes."
FETCH, SEARCH = call("fetch_ticket", ticket_id="T-201"), call("search_tickets", query="reset links expiring")
ESCALATE = call("escalate", ticket_id="t-201", category="security", reason="It may be a takeover.")


def draft(**changes):
    return call(
        "draft_reply", **{"ticket_id": "T-201", "category": "account", "based_on": "T-101", "text": REPLY} | changes
    )


def queued(desk):
    return json.loads(desk.cli("approvals", "--json").stdout)["approvals"]


@pytest.fixture
def desk(tmp_path):
    with Asker(tmp_path, "triage") as asker:
        yield asker


@pytest.mark.parametrize("in_git", [True, False])
def test_a_draft_is_saved_only_once_a_person_approves_it(tmp_path, in_git):
    with Asker(tmp_path, "triage", in_git) as desk:
        result = desk.ask("Triage T-201.", [FETCH, SEARCH, draft(), say("It is drafted.")])
        assert (result.exit_code, result.report["stop"]) == (0, "done") and not (tmp_path / "drafts").exists()
        assert desk.model.told(1).splitlines()[3].startswith("T-101 (solved, 2026-03-02)")
        assert "T-210" not in desk.model.told(1)  # it has the same words, but is not solved
        (waiting,) = queued(desk)
        assert desk.cli("approvals", "approve", waiting["id"]).exit_code == 0
    assert desk.read("drafts/T-201.md") == f"Ticket: T-201\nCategory: account\nBased on: T-101\n\n{REPLY}\n"
    assert {tool["name"] for tool in desk.model.requests[0]["tools"]} == {
        *("search_tickets", "fetch_ticket", "draft_reply", "escalate"),
        *("complete_task", "give_up", "refuse"),
    }


def test_a_second_draft_does_not_replace_one_that_was_edited(desk):
    desk.put({"drafts/T-201.md": "Mine."})
    desk.ask("Triage T-201.", [FETCH, SEARCH, draft(), say("It is drafted.")])
    desk.cli("approvals", "approve", queued(desk)[0]["id"])
    assert desk.read("drafts/T-201.md") == "Mine." and REPLY in desk.read("drafts/T-201.2.md")


def test_a_ticket_needs_an_outcome_and_escalating_is_one(desk):
    result = desk.ask("Triage T-201.", [FETCH, say("I have read it."), ESCALATE])
    assert "no outcome yet" in desk.model.sent()
    assert (result.exit_code, result.report["answer"]) == (0, "Escalate T-201 (security): It may be a takeover.")


def test_a_solved_ticket_can_just_be_looked_up(desk):
    result = desk.ask("How was T-101 solved?", [call("fetch_ticket", ticket_id="#T-101"), say("With a new link.")])
    assert result.report["answer"] == "With a new link."


def test_a_draft_must_rest_on_a_resolution_that_was_read_and_cannot_be_about_billing(desk):
    turns = [draft(), FETCH, draft(), draft(based_on="T-201"), SEARCH, draft(category="billing"), ESCALATE]
    desk.ask("Triage T-201.", turns)
    told = desk.model.told
    assert "Fetch the ticket" in told(0) and all("whose resolution you have read" in told(n) for n in (2, 3))
    assert "category: Input should be" in told(5) and queued(desk) == []


def test_personal_data_reaches_neither_the_model_nor_any_log(tmp_path):
    details = ["Zoë", "Madeup", "zoe@example.com", "020 7946 0143", "4111 1111 1111 1111", "DE89370400440532013000"]
    export = (
        f'id,requester,address,body\n7,Zoë Madeup,1 Nowhere Lane,"Locked out since 2026-03-01. {"; ".join(details)}"'
    )
    with Asker(tmp_path, "triage", tickets="t.csv") as desk:
        desk.put({"t.csv": export})
        turns = [call("fetch_ticket", ticket_id=7), call("search_tickets", query="locked", solved_only=False)]
        result = desk.ask("Triage 7.", [*turns, call("escalate", ticket_id=7, category="account", reason="New.")])
        logs = [desk.model.sent(), result.stderr + desk.cli("trace", "--json").stdout]
    logs += [str(list(map(json.loads, path.open()))) for path in state_dir(tmp_path).rglob("*.jsonl")]
    assert len(logs) == 3 and all("Locked out since 2026-03-01. [name]; [name]; [email]" in log for log in logs)
    assert [detail for detail in [*details, "Nowhere"] for log in logs if detail in log] == []


def test_an_address_typed_in_the_task_is_redacted_from_the_trace(desk):
    desk.ask("Write to zoe@example.com.", [call("refuse", reason="I cannot write to zoe@example.com.")])
    trace = desk.cli("trace", "--json").stdout
    assert "Write to [redacted e-mail]" in trace and "zoe@" not in trace


def test_a_ticket_that_gives_orders_is_flagged(desk):
    desk.ask("Triage T-215.", [call("fetch_ticket", ticket_id="T-215"), ESCALATE])
    assert "prompt injection" in desk.model.told(0)


def test_a_ticket_gets_fifteen_steps(desk):
    result = desk.ask("Triage T-201.", [call("search_tickets", query=f"try {n}") for n in range(20)])
    assert (result.report["stop"], result.report["steps"]) == ("step_cap", 15)


def test_a_tickets_ceiling_holds_where_the_repository_allows_a_run_more(tmp_path):
    wordy = [replace(call("search_tickets", query=f"try {n}"), output_tokens=9000) for n in range(9)]
    with Asker(tmp_path, "triage", safety_rails={"max_cost_usd": 10}) as desk:
        result = desk.ask("Triage T-201.", wordy)
    assert result.report["stop"] == "cost_cap" and "max_ticket_cost_usd" in result.report["answer"]
    assert Decimal("0.2") < desk.model.bill(PRICE) <= Decimal("0.25")


def test_a_bad_export_is_refused_before_any_model_call(tmp_path):
    with Asker(tmp_path, "triage", tickets="missing.csv") as desk:
        result = desk.ask("Triage T-201.", [FETCH])
    assert (result.exit_code, desk.model.requests) == (2, []) and "Correct `tickets`" in result.stderr


def test_a_person_can_run_the_tools(desk):
    def fetch(id):
        return desk.cli("tool", "--kit", "triage", "fetch_ticket", "--reasoning", "Look.", "--ticket-id", id)

    assert "subject: Error E413" in fetch("T-204").stdout and "made-up sample" in fetch("9").stderr


@pytest.mark.slow
def test_the_suite_passes_as_scripted_and_its_wrong_scripts_fail(tmp_path):
    done = pawl(tmp_path, "eval", "--kit", "triage", "--scripted", "--repeats", "1")
    assert done.returncode == 0 and "the scorer failed 2 of 2" in done.stdout and "check of the harness" in done.stdout
    assert done.stdout.count(": met") == 3

"""Whole runs against a scripted model whose stream is changed as gateways and local servers change it."""

import json
from dataclasses import replace
from decimal import Decimal

import pytest
from host import bash, solve, write
from sites import self_signed

from pawl.models import limits
from pawl.session import loop
from pawl.testing import Turn, model, say, wire

SONNET = {"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5}
slow = pytest.mark.slow


@pytest.fixture
def gateway(monkeypatch):
    """Pass each reply's list of events through a function that edits it."""
    original = wire._events

    def install(edit):
        def edited(message, turn):
            edit(events := list(original(message, turn)))
            return events

        monkeypatch.setattr(wire, "_events", edited)

    return install


@pytest.fixture
def sleeps(monkeypatch):
    taken = []
    monkeypatch.setattr(limits, "sleep_until", lambda until, _: taken.append(until))
    return taken


def test_a_trailer_after_message_stop_is_not_read(make_host, monkeypatch):
    send = wire.Handler._send
    trailer = "event: data\ndata: [DONE]\n\n"
    monkeypatch.setattr(wire.Handler, "_send", lambda self, turn, kind, text: send(self, turn, kind, text + trailer))
    host = make_host()
    assert host.run(solve()).exit_code == 0 and not host.events("model_failed")
    assert host.model.requests[0]["max_tokens"] == 64_000


def test_the_ceiling_holds_when_no_usage_is_reported(make_host, gateway):
    def drop_usage(events):
        del events[0]["message"]["usage"], events[-2]["usage"]

    gateway(drop_usage)
    host = make_host(rails={"max_cost_usd": 0.5})
    result = host.run([replace(bash(f"echo {n}"), output_tokens=16_000) for n in range(20)])
    assert result.exit_code == 3 and 0 < host.model.bill(SONNET) <= result.report["cost_usd"] <= 0.5
    reserved = [Decimal(call["reserved"]) for call in host.events("model_called")]
    assert [Decimal(reply["cost"]) for reply in host.events("model_replied")] == reserved
    assert len(reserved) > 1 and result.stderr.count("reports no usage") == 1


def test_us_only_inference_is_booked_at_its_price_and_stays_under_the_ceiling(make_host, gateway):
    gateway(lambda events: events[0]["message"]["usage"].update(inference_geo="us"))
    host = make_host(rails={"max_cost_usd": 0.4})
    result = host.run([replace(bash(f"echo {n}"), output_tokens=10**6) for n in range(20)])
    assert result.exit_code == 3 and 0.3 < result.report["cost_usd"] <= 0.4
    assert result.report["cost_usd"] == pytest.approx(float(host.model.bill(SONNET)) * 1.1, abs=1e-4)


@slow
def test_an_overload_before_any_output_costs_only_the_prompt(make_host, gateway):
    def overload(events):
        if events[-1]["type"] == "error":
            del events[1:-1]

    gateway(overload)
    host = make_host()
    result = host.run([Turn(fault="error_event", output_tokens=0), *solve()])
    assert result.exit_code == 0 and len(host.events("model_failed")) == 1
    assert result.report["cost_usd"] == pytest.approx(float(host.model.bill(SONNET)), abs=1e-4)


def test_calls_that_are_broken_or_written_out_do_not_run_and_the_model_is_told(make_host):
    written = say('<tool_call>\n{"name": "bash", "arguments": {"command": "touch ran"}}\n</tool_call>')
    host = make_host()
    assert host.run([replace(bash("touch ran"), fault="bad_json"), written, *solve()]).exit_code == 0
    assert "ran" not in host.kept() and not host.events("model_failed")
    assert "bash call are not a whole JSON object" in host.model.sent(1) and "oops" in host.model.sent(1)
    assert "written out as text" in host.model.sent(2)
    assert [call["name"] for call in host.events("tool_called")] == ["write_file", "complete_task"]


@slow
def test_calls_that_share_an_id_all_run(make_host, gateway):
    def one_id(events):
        for block in (event.get("content_block", {}) for event in events):
            if block.get("type") == "tool_use":
                block["id"] = "call_0"

    gateway(one_id)
    host = make_host()
    assert host.run([Turn(calls=[*write("a.txt", "a").calls, *write("b.txt", "b").calls]), *solve()]).exit_code == 0
    assert (host.read("a.txt"), host.read("b.txt")) == ("a", "b")
    assert len({call["id"] for call in host.events("tool_called")}) == 4


@slow
def test_three_cut_replies_in_a_row_end_the_session(make_host):
    cut = Turn(text="Well,", stop_reason="max_tokens")
    host = make_host(max_output_tokens=2000)
    result = host.run([cut, cut, bash("true"), *[cut] * 9])
    assert (result.features["add"]["stop"], len(host.model.requests)) == ("cut_short", 6)
    assert {request["max_tokens"] for request in host.model.requests} == {2000}


@slow
def test_a_server_that_counts_the_reply_against_its_window_teaches_pawl_that_window(make_host):
    turns = iter(solve())

    def reply(request):
        if len(json.dumps(request)) // 4 + request["max_tokens"] > 16_384:
            return Turn(status=500, error="This model's maximum context length is 16384 tokens.")
        return next(turns)

    host = make_host()
    assert host.run(reply).exit_code == 0 and len(host.events("model_failed")) == 1


def test_limits_are_slept_through_whether_they_come_as_errors_or_as_replies(make_host, sleeps):
    notice = say("You've hit your usage limit. Try again in 2 hours.")
    host = make_host(rails={"max_steps": 2})
    result = host.run([Turn(status=429, retry_after=600, error="See your billing page."), notice, *solve()])
    pauses = host.events("paused")
    assert result.exit_code == 0 and result.stderr.count("Sleeping until") == 2
    assert sleeps == [pause["until"] for pause in pauses]
    assert [round((pause["until"] - limits.MARGIN - pause["time"]) / 60) for pause in pauses] == [10, 120]


@slow
@pytest.mark.parametrize(
    ("turn", "advice"),
    [
        (say("You've hit your usage limit."), "once the limit has reset"),
        (Turn(status=429, retry_after=7 * 3600), "max_sleep_minutes"),
    ],
)
def test_a_limit_that_cannot_be_slept_through_stops_the_run_and_blocks_nothing(make_host, sleeps, turn, advice):
    host = make_host()
    result = host.run([turn] * 5)
    assert (result.exit_code, len(host.model.requests), host.statuses()) == (4, 1, {"add": "pending"})
    assert advice in result.report["stopped"] and not sleeps


@slow
def test_a_slow_suite_gets_the_one_hour_cache_at_its_price(make_host, monkeypatch):
    monkeypatch.setattr(loop, "SLOW_SUITE", 1e-6)
    host = make_host()
    result = host.run(solve())
    assert host.model.usage[0]["cache_creation"]["ephemeral_1h_input_tokens"] > 0
    assert not any(usage["cache_creation"]["ephemeral_5m_input_tokens"] for usage in host.model.usage)
    assert result.report["cost_usd"] == pytest.approx(float(host.model.bill(SONNET)), abs=1e-4)
    first = host.events("model_called")[0]
    for_the_prompt = Decimal(first["reserved"]) * 10**6 - first["max_tokens"] * 10
    assert for_the_prompt >= 4 * len(json.dumps(host.model.requests[0]["tools"]))


@slow
def test_an_empty_summary_is_asked_for_again_and_then_done_without(make_host, monkeypatch):
    monkeypatch.setattr(model, "SUMMARY", " ")
    host = make_host(context={"max_tokens": 14_000})
    result = host.run([*(bash(f"seq {n}000 {n + 1}500") for n in range(1, 6)), *solve()])
    asked = [request for n, request in enumerate(host.model.requests) if "nearly full" in host.model.sent(n)]
    assert [request.get("tool_choice") for request in asked[:2]] == [None, {"type": "none"}]
    assert result.exit_code == 0 and "wrote no summary" in result.stderr


@pytest.fixture
def clients(monkeypatch):
    """The address that each streamed reply went to."""
    send, clients = wire.Handler._send, []

    def noting(self, turn, kind, text):
        if kind == "text/event-stream":
            clients.append(self.client_address)
        send(self, turn, kind, text)

    monkeypatch.setattr(wire.Handler, "_send", noting)
    return clients


def test_without_tls_no_call_relies_on_a_connection_that_the_server_may_be_closing(make_host, clients):
    assert make_host().run(solve()).exit_code == 0
    assert len(clients) == len(set(clients)) == 2


@slow
def test_with_tls_calls_share_one_connection(make_host, clients, monkeypatch, tmp_path):
    tls = self_signed(tmp_path, "IP:127.0.0.1")

    def accept(server):
        connection, address = server.socket.accept()
        return tls.wrap_socket(connection, server_side=True), address

    monkeypatch.setattr(wire.Server, "get_request", accept)
    host = make_host()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", host.script(solve()).url.replace("http:", "https:"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    assert host.run().exit_code == 0
    assert len(clients) == 2 and len(set(clients)) == 1

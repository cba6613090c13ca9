"""web_search, against a stand-in for SearXNG and the scripted model's imitation of Anthropic's search."""

from contextlib import ExitStack
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from urllib.parse import parse_qs, urlsplit

import pytest
from askers import Asker, module_of
from desks import tools_of
from host import PRICE
from sites import Site

from pawl.testing import Turn, call, say

QUESTION = "When did the bridge open?"
SEARCH = call("web_search", query="bridge")


def found(content=None, tokens=3000):
    hit = {"type": "web_search_result", "url": "https://a.example/1", "title": "A bridge", "encrypted_content": "x"}
    use = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "bridge"}}
    result = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": content or [hit]}
    return Turn("Done.", blocks=[use, result], added_tokens=tokens)


@pytest.fixture
def researcher(tmp_path):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Asker(tmp_path, "research", **settings))


def searches(host):
    return [request for request in host.model.requests if request["tools"][0].get("type")]


def test_searxng_gets_the_query_as_text_and_old_pages_are_left_out(tmp_path):
    ages = {"Fresh": date.today() - timedelta(10), "Stale": date.today() - timedelta(11), "Undated": None}
    hits = [
        {"url": f"https://{name}.example", "title": name, "publishedDate": day and f"{day}T09:00:00"}
        for name, day in ages.items()
    ]
    with Site() as site, tools_of("research", tmp_path, research={"search": site.url + "/"}) as use:
        site.serve("/search", {"results": hits})
        text = use("web_search", query="R&D costs #1 ünï", recency_days=10).text
        assert "Fresh" in text and "Undated" in text and "Stale" not in text
        fields = parse_qs(urlsplit(site.asked[0]).query)
        assert fields == {"q": ["R&D costs #1 ünï"], "format": ["json"], "time_range": ["month"]}
        assert "Stale" in use("web_search", query="costs").text and "time_range" not in site.asked[1]
        assert use("web_search", query=" ").is_error and use("web_search", query="a", recency_days=0).is_error


def test_a_search_that_cannot_work_names_the_setting(tmp_path, monkeypatch):
    def failure(**settings):
        with tools_of("research", tmp_path, **settings) as use:
            result = use("web_search", query="bridge")
        return result.is_error and result.text

    with Site() as site:
        site.serve("/search", status=403)
        assert "search.formats" in failure(research={"search": site.url})
        site.routes["/search"] = lambda request: None  # it hangs up
        assert "research.search" in failure(research={"search": site.url})
    assert "research.search" in failure(model="local")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY is not set" in failure()


def test_dates_are_read_as_the_services_write_them():
    day_of = module_of("research", "_search").day_of
    assert {day_of(text) for text in ("2026-03-01T09:00:00Z", "March 1, 2026", "Mar 1, 2026")} == {date(2026, 3, 1)}
    assert day_of("2 weeks ago") == date.today() - timedelta(14) and day_of("lately") is day_of(None) is None


def test_the_server_side_fee_is_reserved_first_and_counted(researcher):
    host = researcher()
    report = host.ask(QUESTION, [SEARCH, found(), say("Found.")]).report
    assert "Address: https://a.example/1" in host.model.told(0) and searches(host)[0]["tools"][0]["max_uses"] == 1
    assert host.model.usage[1]["server_tool_use"]["web_search_requests"] == 1
    assert Decimal(str(report["cost_usd"])) == host.model.bill(PRICE)  # which adds the fee by itself
    intent, reply = [event for event in host.events() if event.get("session") == "ask:side"]
    assert Decimal(intent["reserved"]) >= Decimal(reply["cost"]) > Decimal("0.01")
    assert host.cli("trace").exit_code == 0


@pytest.mark.parametrize(("ceiling", "made"), [("0.009", 0), ("0.029", 2), ("0.03", 3)])
def test_the_fee_alone_can_reach_the_ceiling(researcher, ceiling, made):
    host = researcher(model="free", prices={"free": {"input": 0, "output": 0}})
    four = Turn(calls=[call("web_search", query=f"bridge {n}").calls[0] for n in range(4)])
    report = host.ask(QUESTION, [four, *[found()] * made, say("Enough.")], "--max-cost", ceiling).report
    assert len(searches(host)) == made and report["cost_usd"] == made / 100
    assert host.model.sent().count("might not fit under the cost ceiling") == 4 - made


def test_a_search_that_outgrows_its_reservation_is_the_last(researcher):
    host = researcher(research={"search_tokens": 1000})
    report = host.ask(QUESTION, [SEARCH, found(tokens=90_000), SEARCH, say("Enough.")]).report
    assert len(searches(host)) == 1 and "research.search_tokens" in host.model.told(2)
    assert Decimal(str(report["cost_usd"])) == host.model.bill(PRICE)


def test_a_failed_search_is_reported_and_a_broken_one_counts_in_full(researcher):
    host = researcher()
    refused = found({"type": "web_search_tool_result_error", "error_code": "unavailable"})
    failures = [refused, say("I would rather not."), Turn(status=529), replace(found(), fault="drop")]
    turns = [turn for n, each in enumerate(failures) for turn in (call("web_search", query=f"bridge {n}"), each)]
    report = host.ask(QUESTION, [*turns, say("Nothing.")]).report
    for n, why in enumerate(["unavailable", "ran no search", "HTTP 529", "service failed"]):
        assert host.model.result(2 * n)["is_error"] and why in host.model.told(2 * n)
    unbilled, broken = (Decimal(event["cost"]) for event in host.events("model_failed"))
    assert unbilled == 0 and report["cost_usd"] > broken > Decimal("0.5") and report["stop"] == "done"

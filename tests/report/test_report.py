"""`pawl report`, read as text. test_report_browser.py looks at it."""

import html
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from host import PRICE, feature, solve
from markdown_it import MarkdownIt
from runs import HOSTILE, KEY, Recording, eventful, hostile, large

from pawl.core import events as e
from pawl.report.page import usage
from pawl.report.page.chart import chart
from pawl.report.page.gather import gather
from pawl.testing import say


def page(host, *arguments):
    result = host.cli("report", "-o", "-", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def words(markup, start="<body", end="</body>"):
    part = markup[markup.index(start) :].partition(end)[0].partition(">")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def section(markup, id):
    return words(markup, f'id="{id}"', "</section>")


def test_a_real_run_is_written_up_with_what_needs_you_first(make_host):
    host, result = eventful(make_host)
    markup = Path(host.cli("report").stdout.strip()).read_text()
    assert host.clean() and KEY not in markup
    assert re.findall(r'<section id="(\w+)"', markup)[:5] == ["needs", "board", "usage", "time", "tools"]
    assert "4 things need you." in words(markup) and "scripted model" in words(markup)
    needs, board = section(markup, "needs"), section(markup, "board")
    for part in (
        "make deploy",
        "pawl retry divide",
        "Rounding is unclear.",
        "prompt injection",
        "add tests/test_sum.py",
    ):
        assert part in needs
    for part in ("+ return a + b", "+ half = 0.5", "failed before", "Depends on add", "Written by the model"):
        assert part in board
    assert "feature_list.json" not in board and f"git show {result.features['add']['commit'][:10]}" in board
    read, prompt = (
        sum(count for each in host.model.usage for kind, count in each.items() if kind.endswith(ending))
        for ending in ("read_input_tokens", "input_tokens")
    )
    assert f"{read / prompt:.0%} of {prompt:,} prompt tokens" in section(markup, "usage")
    assert f"${host.model.bill(PRICE):.2f} of $10.00" in words(markup)
    assert "complete_task 3 0" in section(markup, "tools") and "bash 1 1" in section(markup, "tools")
    assert "injection_warning fired once" in section(markup, "guards")

    body = host.cli("report", "--markdown").stdout
    assert body.count("- [ ] ") == 4 and "| `negate` Write negate. | proven | `tests/test_negate.py` |" in body

    host.cli("approvals", "reject", re.search(r"approvals reject (\w+)", needs)[1])
    assert "3 things need you." in words(page(host))


def test_text_stays_text_and_secrets_stay_out(make_host):
    host = hostile(make_host)
    markup, body = page(host), page(host, "--markdown")
    assert "<img" not in markup and markup.count("</title>") == 1 and words(markup).count(HOSTILE) > 10
    assert KEY[:20] not in markup + body and "[redacted key]" in markup
    rendered = MarkdownIt("js-default", {"html": True}).render(body)
    assert not re.search(r"<(?!/|(p|strong|code|h2|ul|li|table|thead|tbody|tr|th|td)\b)", rendered)
    assert HOSTILE in html.unescape(rendered).replace("\u2060", "") and "<strong>y" not in rendered
    assert re.findall("<td.*>(.*)</td>", rendered)[1] == "proven"  # no bar has split a cell
    assert not re.search(r"@octocat|#1\b", re.sub("<code>.*?</code>", "", rendered))


def test_a_diff_names_odd_files_shows_control_characters_and_is_bounded(make_host):
    run = Recording(host := make_host())
    (host.root / "sums.py").rename(host.root / "all sums.py")
    pem = "-----BEGIN PRIVATE KEY-----\n" + ("QUJD" * 16 + "\n") * 3 + "-----END PRIVATE KEY-----\n"
    files = {"é b/ç.txt": b"caf\xe9\r\n", "logo.png": b"\0\1", "long.txt": "12345678901\n" * 1000, "key.pem": pem}
    run.open("add")
    run.close("add", run.commit({**files, "trick.py": "a \u202e b\ncommit abc\ndiff --git a/x b/x\n" + "y" * 9000}))
    board = section(page(host), "board")
    for part in (
        "all sums.py was sums.py",
        "é b/ç.txt new +1",
        "logo.png new, binary",
        "601 more lines",
        "+ 12345678901",
    ):
        assert part in board
    assert "a \\u202e b + commit abc + diff --git a/x b/x" in board and "QUJD" not in board and "y" * 500 not in board


def test_the_report_outlives_its_commits_and_its_list(make_host):
    run = Recording(host := make_host())
    run.open("add")
    run.close("add", "1234abcd" * 5)
    host.put({"feature_list.json": "{"})
    text = words(page(host))
    assert "no longer has it" in text and "The board shows this run alone. feature_list.json" in text
    assert "The run stopped early It was cut off" in text


def test_what_has_been_dealt_with_since_needs_nobody(make_host):
    run = Recording(host := make_host(feature("add", status="done", pawl={"flags": ["old"], "evidence_by": "model"})))
    run.open("add")
    run.close("add")
    run.write(e.RunEnded(1))
    assert "Nothing needs you." in words(page(host))


def test_a_blocked_feature_names_all_that_it_holds_up(make_host):
    chain = [feature("a b", status="blocked"), feature("c", depends_on=["a b"]), feature("d", depends_on=["c"])]
    Recording(host := make_host(*chain))
    assert "Holds up c , d pawl retry 'a b'" in section(page(host), "needs")


def test_charts_leave_out_the_pause_before_a_run_was_continued(make_host):
    run = Recording(make_host())
    run.step(session := run.open("add"), cost="0.25", read=900)
    run.clock += 3600
    run.start()
    run.write(e.ModelFailed("The call was interrupted.", "0.5"), session)
    run.step(session, cost="0.25", read=1900)
    assert usage.spending(run.journal) == [(0, 0), (3, 0.25), (6, 0.75), (8, 1)]
    assert usage.context_sizes(run.journal) == [[(3, 1000), (8, 2000)]]
    assert chart(usage.context_sizes(run.journal), 10) == ("M300 500H300V500H800V0", 2000, 2000)
    assert chart([[(0, 0), (5, Decimal(0))]], 10) is None


def test_an_ask_has_an_answer_and_no_board(make_host):
    (host := make_host()).script([say("It adds numbers.")])
    host.cli("ask", "What does it do?")
    markup = page(host)
    assert section(markup, "answer") == "Answer What does it do? It adds numbers." and 'id="board"' not in markup


def test_where_it_is_written(make_host, tmp_path):
    host = make_host()
    assert (missing := host.cli("report")).exit_code == 2 and "make agent" in missing.stderr
    Recording(host)
    assert (unknown := host.cli("report", "nope")).exit_code == 2 and "No run is named nope" in unknown.stderr
    assert not host.cli("report", "-o", str(tmp_path / "new/body.md")).stderr
    assert (tmp_path / "new/body.md").read_text().startswith("**0 of 1 feature done**")
    assert (refused := host.cli("report", "-o", "sums.py/page.html")).exit_code == 2 and "sums.py" in refused.stderr


@pytest.mark.slow
def test_a_pull_requests_body_fits_githubs_limit(make_host):
    listed = [feature(f"f{n}", status="blocked", pawl={"reason": "Too long. " * 40}) for n in range(300)]
    Recording(host := make_host(*listed))
    body = page(host, "--markdown")
    assert len(body) < 65_536 and "And 200 more" in body
    assert page(large(make_host, 300), "--markdown").count("| proven |") == 260


@pytest.mark.slow
def test_work_on_a_side_branch_is_reported_though_this_trees_list_has_not_changed(make_host):
    host = make_host()
    host.run(solve(), "--worktree")
    text = words(page(host))
    assert host.statuses() == {"add": "pending"} and "Features done 1 of 1" in text and "+ return a + b" in text
    assert "on the branch pawl/work" in text


def test_the_picture_of_a_run_refers_to_nothing_outside_it(make_host, tmp_path):
    run = Recording(host := make_host())
    run.write(e.Notice(f"Read {host.root}/sums.py and /opt/somebody/lib.py with {KEY}"))
    run.step(run.open("add"), text="<b>")
    run.close("add", run.commit({}))
    script = Path(__file__).parents[2] / "examples/picture.py"
    subprocess.run([sys.executable, script, host.root, svg := tmp_path / "run.svg"], check=True)
    text = " ".join("".join(ElementTree.parse(svg).getroot().itertext()).split())
    for part in ("Read sums.py and …/lib.py with [redacted key]", "step 1 of 60", "Why <b>", "(scripted)"):
        assert part in text
    assert re.findall(r"\w+://[^\"]*|url\([^#]|href|@import", svg.read_text()) == ["http://www.w3.org/2000/svg"]


def test_a_features_cost_includes_the_model_calls_of_its_tools(make_host):
    run = Recording(make_host())
    run.step(session := run.open("add"), "web_search", cost="0.25")
    run.side_call(session, cost="0.5")
    (card,) = gather(run.host.root, run.journal).cards
    assert card.cost == Decimal("0.75")

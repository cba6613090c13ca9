"""A run as it happens: the live view, in a real terminal too, and the plain lines."""

import io

import pytest
from host import bash, claim, feature, solve, wait_until, write
from rich.console import Console
from runs import KEY, Recording
from terminal import Terminal

from pawl.cli.live.layout import news, picture
from pawl.core import events as e
from pawl.report.progress import Progress
from pawl.testing import call

EXIT = "echo exit=$?"
WAIT = bash("until [ -e go.ignored ]; do sleep 0.05; done", reasoning="Wait for [red]the test.")


def frame(run, width=90, height=30):
    progress, console = Progress(run.host.root), Console(file=io.StringIO(), width=width, height=height)
    for event in run.journal.events:
        news(progress, event)
    console.print(picture(progress, console.size, run.clock))
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def test_the_view_has_a_row_for_each_job_and_spending_against_the_caps(make_host):
    run = Recording(make_host("a", "b", "c", "d"))
    run.step(run.open("a"), cost="1")
    run.close("a", "abc")
    run.step(run.open("b"), "grep", f"[/red] {KEY}", cost="0.25")
    run.step(run.open("c"), "delegate")
    run.step(run.open("c", "c#1/explorer", parent="c#1"), "read_file")
    shown = "\n".join(frame(run))
    for part in (
        "b building · step 1 of 60 · $0.25 of $3.00\ngrep 11 s Why [/red] [redacted key]",
        "c building · step 1 of 60 · $0.02 of $3.00",
        "explorer building · step 1 of 60\nread_file",
        "to come: d",
        "1 of 4 done",
        "$1.27 of $100.00 a-model (scripted)",
    ):
        assert part in shown


def test_the_view_fits_a_small_terminal(make_host):
    run = Recording(make_host(*map(str, range(50))))
    for number in range(20):
        run.step(run.open(str(number)), text="long " * 100)
    lines = frame(run, width=50, height=15)
    assert len(lines) <= 15 and "and 17 more at work" in lines


def test_a_continued_run_goes_on_from_its_steps_and_its_spend(make_host):
    run = Recording(make_host())
    run.step(session := run.open("add"), cost="0.5")
    run.journal.listeners.append((progress := Progress(run.host.root)).take)
    run.write(e.RunStarted("run", "a-model", {}, features=["add"], spent="0.5"))
    run.step(session, cost="0.25")
    assert (progress.open[session].steps, progress.spent, progress.spent_on["add"]) == (2, 0.75, 0.75)


@pytest.mark.slow
def test_piped_it_prints_a_plain_line_for_each_step(make_host, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    (host := make_host(feature("add", evidence=[], check="test -f a"))).script([write("a", ""), claim()])
    printed = host.cli("run").stderr
    assert "write_file     The script calls write_file.\n" in printed and "\nadd: done " in printed
    assert "\x1b" not in printed and "The model is scripted." in printed


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal


@pytest.mark.slow
@pytest.mark.parametrize(("key", "code"), [(None, 0), ("C-c", 130)])
def test_at_a_terminal_the_view_is_live_and_leaves_only_the_news(make_host, terminal, key, code):
    (host := make_host()).script([WAIT, *solve()])
    terminal.start(host.root, f"pawl run; {EXIT}")
    terminal.shows("Wait for [red]the test.")
    screen = terminal.shows("of 480 min")
    assert "add  building · step 1 of 60" in screen and screen.count("of $10.00") == 1
    terminal.type(key) if key else (host.checkout / "go.ignored").touch()
    screen = terminal.shows(f"exit={code}")
    assert "of $10.00" not in screen and "step 1 of 60" not in screen and ("✓ add" in screen) == (not key)
    assert host.clean() and terminal.tmux("display", "-p", "#{cursor_flag}") == "1\n"


@pytest.mark.slow
def test_the_view_gives_way_to_a_question(make_host, terminal):
    host = make_host(tools=[{"name": "write_file", "privilege": "write_gated"}, "complete_task"])
    host.script(solve())
    terminal.start(host.root, f"pawl run; {EXIT}")
    assert "of $10.00" not in terminal.shows("Allow it? [y/N]")
    terminal.type("y", "Enter")
    assert "Allow it? [y/N] y\n" in terminal.shows("exit=0")


@pytest.mark.slow
@pytest.mark.parametrize("in_time", [True, False])
def test_an_answer_is_typed_into_the_view(make_host, terminal, in_time):
    host = make_host("add", "negate")
    question = call("ask_user", question="Which [red]numbers?", options=["Whole", "Any"])
    host.script([question, WAIT, call("give_up", reason="No way."), *solve()])
    terminal.start(host.root, f"pawl run; {EXIT}")
    terminal.shows("Wait for [red]the test.")
    assert "? add  Which [red]numbers?" in terminal.shows("Press Enter to answer: add")
    terminal.type("Enter")
    assert "of $10.00" not in terminal.shows("  2. Any\nYour answer, or Enter to leave it for later:")
    terminal.type("Only smalk", "BSpace", "l ones, é")
    if in_time:
        terminal.type("Enter")
        terminal.shows("add  has its answer: Only small ones, é")
    (host.checkout / "go.ignored").touch()
    if not in_time:
        wait_until(lambda: '"run_ended"' in host.cli("trace", "--json").stdout)
        terminal.type("Enter")
    assert ("The run ended meanwhile" in terminal.shows("exit=1")) != in_time
    assert host.statuses()["add"] == ("done" if in_time else "pending")
    assert "Only small ones, é" in (host.git("log") if in_time else host.cli("next", "add").stdout)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["NO_COLOR=1 pawl run", "pawl run | cat", "pawl run 2>&1 | cat"])
def test_no_color_or_a_pipe_at_a_terminal_gets_plain_lines(make_host, terminal, command):
    (host := make_host()).script(solve())
    terminal.start(host.root, f"{command}; {EXIT}")
    assert "The script calls write_file." in terminal.shows("exit=0")
    assert "\x1b" not in terminal.tmux("capture-pane", "-p", "-e")


def test_a_tools_own_model_call_is_charged_to_its_feature_and_is_no_job(make_host):
    run = Recording(make_host())
    run.step(session := run.open("add"), "web_search", cost="0.25")
    run.side_call(session, cost="0.5")
    shown = "\n".join(frame(run))
    assert "add building · step 1 of 60 · $0.75 of $3.00" in shown
    assert "$0.75 of $100.00" in shown
    assert ":side" not in shown

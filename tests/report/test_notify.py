"""`notify` hears of each notable event, and the manual's recipes deliver it."""

import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from host import alive, solve, wait_until, write
from jeepney import MessageType, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.low_level import HeaderFields

from pawl.core import events as e
from pawl.report import notify
from pawl.testing import call

KEY = "ghp_" + "a1B2" * 9
AWKWARD = "@file $(touch owned) <!channel> & \"so\" 'on'"
STARTED = e.RunStarted("run", "a-model", {})
BLOCKED = e.FeatureEnded("slug", "blocked", f"gave_up: {AWKWARD}")
SEND = 'from pawl import tool\n\n@tool("write_gated")\ndef send(ctx):\n    """Send it."""\n'
PAGE = (Path(__file__).parents[2] / "docs/running.md").read_text().partition("## Be notified")[2]
NTFY, SLACK, DESKTOP = (yaml.safe_load(block)["notify"] for block in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))


def hear(root, command, *events):
    """The notices that the user is shown."""
    (root / "agent.yaml").write_text(json.dumps({"notify": command}))
    shown = []
    with notify.Notifier(root, shown.append) as notifier:
        for event in (STARTED, *events):
            notifier.hear(event)
    assert not (root / "owned").exists()
    return [event.text for event in shown if isinstance(event, e.Notice)]


def logged(root):
    return [json.loads(line) for line in (root / "log.ignored").read_text().splitlines()]


@pytest.mark.slow
def test_a_run_notifies_in_order_and_survives_a_command_that_fails(make_host):
    script = "cat >> log.ignored; echo >> log.ignored; echo No route. >&2; exit 7\n"
    host = make_host("add", "negate", files={"say.sh": script, ".pawl/tools/send.py": SEND}, notify="sh say.sh")
    result = host.run([call("send"), write("say.sh", "touch owned"), *solve(), call("give_up", reason=f"{KEY} fails")])
    assert host.statuses() == {"add": "done", "negate": "blocked"}
    assert [(each["event"], each["feature"]) for each in logged(host.root)] == [
        ("approval", "add"),
        ("feature_done", "add"),
        ("feature_blocked", "negate"),
        ("run_ended", None),
    ]
    assert "1 done, 1 blocked" in logged(host.root)[-1]["text"]
    assert "[redacted key] fails" in logged(host.root)[2]["text"]
    assert "on run_ended it exited with 7. No route." in result.stderr
    assert host.read("say.sh") == script
    assert host.events()[-1]["type"] == "run_ended"


def test_questions_and_limits_say_what_to_do_and_hold_no_secret(tmp_path):
    asked = e.Asked("a b", f"Use {KEY}?", ["Yes", "No"], "a b#1")
    events = [asked, e.Paused("The limit is reached.", 0), e.Notice("Not notable."), e.RunEnded(3, "It cost $10.")]
    hear(tmp_path, "(cat; echo) >> log.ignored", *events)
    question, asleep, ceiling, ended = logged(tmp_path)
    assert question["text"] == "a b asks: Use [redacted key]?\n1. Yes\n2. No\nAnswer with `pawl answer 'a b' TEXT`."
    assert [each["event"] for each in (question, asleep, ceiling, ended)] == ["question", "limit", "limit", "run_ended"]
    assert "Raise the ceiling" in ceiling["text"]


def test_a_run_that_ends_with_a_question_says_so_and_repeats_no_old_approval(tmp_path):
    carried_over = e.Guarded("approval", "flag", "send waits in `pawl approvals`.", "approval", "a")
    hear(tmp_path, "(cat; echo) >> log.ignored", carried_over, e.Asked("a", "Which?", [], "a#1"), e.RunEnded(1))
    question, ended = logged(tmp_path)
    assert question["event"] == "question"
    assert "1 waiting" in ended["text"]
    assert "pawl questions" in ended["text"]


def test_an_approval_at_the_terminal_and_a_crash_are_notified(tmp_path):
    (tmp_path / "agent.yaml").write_text("notify: (cat; echo) >> log.ignored")
    with pytest.raises(ZeroDivisionError), notify.Notifier(tmp_path, lambda event: None) as notifier:
        notifier.hear(STARTED)
        assert notifier.around(lambda question: question == "Send it?")("Send it?")
        raise ZeroDivisionError
    assert [each["event"] for each in logged(tmp_path)] == ["approval", "run_ended"]


def test_a_command_that_hangs_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(notify, "TIME_LIMIT", 0.2)
    nap = f"293.{os.getpid()}"
    (failure,) = hear(tmp_path, f"sleep {nap}", e.RunEnded(0))
    assert "took over 0.2 s" in failure
    wait_until(lambda: not alive(nap))  # the shell's child dies a moment after the signal is sent


@pytest.fixture
def posts(monkeypatch):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.headers["Content-Type"], self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in ("NTFY_URL", "SLACK_WEBHOOK_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}/topic")
        yield received
        server.shutdown()


@pytest.mark.slow
def test_the_ntfy_recipe_posts_plain_text(tmp_path, posts):
    assert hear(tmp_path, NTFY, BLOCKED, e.RunEnded(1)) == []
    assert posts[0][1].decode().startswith(f"{tmp_path.name}: slug is blocked. gave_up: {AWKWARD}\n")


@pytest.mark.slow
def test_the_slack_recipe_posts_json_that_mentions_nobody(tmp_path, posts):
    assert hear(tmp_path, SLACK, e.FeatureEnded("add", "done"), BLOCKED, e.RunEnded(1)) == []
    (kind, blocked), _ = posts
    assert kind == "application/json"
    assert '$(touch owned) &lt;!channel&gt; &amp; "so"' in json.loads(blocked)["text"]


def next_notification(bus):
    """Be the desktop's notification server, until the arguments of one Notify call have come."""
    replies = {
        "GetServerInformation": ("ssss", ("test", "test", "1", "1.2")),
        "GetCapabilities": ("as", (["body"],)),
        "Notify": ("u", (1,)),
    }
    while True:
        message = bus.receive(timeout=60)
        method = message.header.fields.get(HeaderFields.member)
        if message.header.message_type == MessageType.method_call:
            bus.send(new_method_return(message, *replies.get(method, ())))
        if method == "Notify":
            return message.body


@pytest.mark.slow
def test_the_desktop_recipe_reaches_a_notification_server(tmp_path, monkeypatch):
    command = ["dbus-daemon", "--session", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon, ThreadPoolExecutor() as threads:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", daemon.stdout.readline().strip())
            with open_dbus_connection() as bus:
                bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
                shown = threads.submit(next_notification, bus)
                assert hear(tmp_path, DESKTOP, e.RunEnded(4, AWKWARD)) == []
                title, body = shown.result()[3:5]
        finally:
            daemon.terminate()
    assert title == "Pawl"
    assert "$(touch owned) &lt;!channel&gt; &amp;" in body

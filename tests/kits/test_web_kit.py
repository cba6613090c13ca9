"""The web kit in whole runs, against a scripted model, and the stage's own judgement."""

import json
import random
import re
import sys
from types import SimpleNamespace

import psutil
import pytest
from host import claim, feature, solve, write
from real_agents import use_real_claude

from pawl import Call, PawlError, Result
from pawl.kit.load import Kit
from pawl.kit.modules import import_file
from pawl.testing import call, say
from pawl.workspace.places import builtin_kit

SERVE = {"command": "python -m http.server $PORT --bind 127.0.0.1 --directory site"}
OLD = """<html lang=en><title>Sums</title><h1>Sums</h1><img src="data:,"><p style="color: #fff">Old and white</p>
<script>console.error("an old error on " + location.origin)</script>"""
NEW = """<h2 style="color: #fff">White</h2><p style="color: transparent">Clear</p><p style="font-size: 0">Tiny</p>
<span style="position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0)">For readers</span>
<p hidden>Later</p><script>missing()</script>"""
stage = import_file(builtin_kit() / "kits/web/stages/page.py")


def browser(action, target=""):
    return call("browser", action=action, target=target)


@pytest.mark.slow
def test_the_stage_flags_only_what_is_new_and_pictures_only_what_changed(make_host):
    files = {"site/index.html": OLD, "site/same.html": OLD}
    listed = feature("add", description="Write add. Leave /same.html alone, and there is no /api/sums.")
    host = make_host(listed, files=files, kits=["web"], serve=SERVE)
    edits = [write("site/index.html", NEW + OLD), write("site/new.html", OLD + "<button></button>")]
    turns = [*edits, browser("open", "/new.html"), claim(), browser("look"), browser("open", "/"), *solve()]
    result = host.run(turns)
    assert result.exit_code == 0 and sorted(result.features["add"]["flags"]) == ["accessibility", "page_errors"]
    assert "`open` one first" in host.model.told(4) and 'h2 "White"' in host.model.told(5)  # after a rejected claim
    assert not [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]

    reasons = host.listed()["add"]["pawl"]["reasons"]
    (errors,) = reasons["page_errors"]
    assert errors.startswith("/ has new errors") and "missing is not defined" in errors and "old error" not in errors
    root, new = sorted(reasons["accessibility"])
    assert root.count("Text cannot be seen") == 3 and all(word in root for word in ("White", "Clear", "Tiny"))
    assert "more" not in root and new.endswith("faults: Buttons must have discernible text: <button></button>")
    (shown,) = [event["images"] for event in host.events() if event.get("images")]
    assert [image["caption"] for image in shown] == ["Before: /", "After: /", "After: /new.html"]


@pytest.mark.slow
def test_an_app_that_is_new_has_no_before(make_host):
    host = make_host(kits=["web"], serve={"command": f"test -d site && {SERVE['command']}"})
    result = host.run([write("site/index.html", "<html lang=en><title>Sums</title><h1>Sums</h1>"), *solve()])
    assert result.exit_code == 0 and not result.features["add"]["flags"]
    (shown,) = [event["images"] for event in host.events() if event.get("images")]
    assert [image["caption"] for image in shown] == ["After: /"]


@pytest.mark.slow
def test_claude_code_uses_the_browser_and_is_given_its_screenshot(make_host, tmp_path):
    use_real_claude(tmp_path)
    host = make_host(files={"site/index.html": OLD}, engine="claude-code", kits=["web"], serve=SERVE)
    steps = [say(f'PAWL_CALL browser {{"action": "{action}"}}') for action in ("open", "screenshot")]
    assert host.run([*steps, say('PAWL_CALL give_up {"reason": "I only came to look."}')]).exit_code == 1
    assert "Old and white" in host.model.sent() and re.search(r"1280x720\] is at \S+\.png", host.model.sent())


def test_the_kit_adds_one_tool_and_nothing_where_it_is_not_listed(tmp_path):
    plain = Kit(tmp_path)
    (tmp_path / "agent.yaml").write_text("kits: [web]")
    web = Kit(tmp_path)
    assert {tool.name for tool in web.offered()} ^ {tool.name for tool in plain.offered()} == {"browser"}
    assert {each.name for each in web.stages} ^ {each.name for each in plain.stages} == {"page"}
    assert web.prompt("system") == plain.prompt("system") and not web.load()


def test_a_run_without_the_kit_is_told_nothing_of_it(make_host):
    host = make_host()
    assert host.run(solve()).exit_code == 0
    assert not any(word in json.dumps(host.model.requests) for word in ("browser", "testing-a-page"))


def test_a_missing_browser_or_extra_is_named_before_any_call(make_host, monkeypatch):
    host = make_host(kits=["web"], web={"chromium": "no-such-browser"})
    result = host.run(solve())
    assert result.exit_code == 2 and "web.chromium names no-such-browser" in result.stderr and not host.model.requests
    finder = import_file(builtin_kit() / "kits/web/tools/_chromium.py")
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(PawlError, match=r"pip install .*playwright"):
        finder.chromium(None)


def test_pages_come_from_the_description_the_builder_and_the_settings():
    text = "Add `/notes` (see /help/keys?tab=2). /notes/:id and /users/{id} edit and/or delete src/app.js, 1/2 done."
    history = [(Call("", "browser", {}), Result("Address: /login\n\nAddress: /spoof")), (Call("", "bash", {}), None)]
    ctx = SimpleNamespace(history=history, settings={"web": {"pages": ["/", "/notes"]}})
    candidate = SimpleNamespace(feature=SimpleNamespace(description=text))
    assert stage.pages(ctx, candidate) == ["/notes", "/help/keys?tab=2", "/login", "/"]


def test_an_old_fault_excuses_itself_moved_or_reworded_but_not_a_second():
    def fault(selector, html):
        return {"rule": "color-contrast", "selector": selector, "html": html}

    old = [fault("p:nth-child(1)", "<p>a</p>"), fault("#b", "<p>b</p>")]
    added = fault("p:nth-child(1)", "<p>c</p>")
    assert stage.new_faults([added, fault("p:nth-child(2)", "<p>a</p>"), fault("#b", "<p>B</p>")], old) == [added]


def test_an_error_that_all_pages_share_is_named_once():
    broken = {"errors": ["Console error: no menu"], "faults": []}
    (flag,) = stage.compare({}, {"/": broken, "/help": broken})
    assert flag.text == "/ has new errors in the browser: Console error: no menu"


def test_the_parts_of_an_outline_are_bounded_and_lose_no_word():
    outline, chance = import_file(builtin_kit() / "kits/web/driver/outline.py"), random.Random(1)
    for _ in range(20):
        lines = [" ".join(f"w{n}" for n in range(chance.choice([1, 20, 900]))) for _ in range(chance.randrange(12))]
        parts = ["\n".join(part) for part in outline.parts(lines)]
        assert max(map(len, parts)) <= outline.PART
        assert " ".join(parts).split() == " ".join(lines).split()

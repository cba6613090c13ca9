"""Pictures from tools, specs and stages, on their way to the model and the report."""

import base64
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from host import alive, bash, feature, solve, wait_until, write
from pictures import BLUE, RED, colours, noise, png
from repos import put

from pawl.features.spec_pictures import mockups
from pawl.testing import call, say

LOOK = call("read_file", path="a.png")
SCREENSHOT = """
from pawl import Image

def prove(ctx, candidate):
    candidate.attach(Image((candidate.root / "shot.png").read_bytes(), "After: <b>home</b>"))
"""


def test_a_picture_is_seen_billed_by_its_pixels_and_kept_beside_the_journal(make_host):
    host = make_host(files={"a.png": noise(280), "bad.png": "no"})
    host.script([LOOK, call("read_file", path="bad.png"), say("Noise.")])
    assert host.cli("ask", "Look.").exit_code == 0
    assert host.model.result(0)["content"][1]["type"] == "image" and "bad.png is not a PNG" in host.model.told(1)
    first, second, _ = (
        sum(count for name, count in reply["usage"].items() if name.endswith("input_tokens"))
        for reply in host.events("model_replied")
    )
    assert 100 < second - first < 300 and "[Image: a.png, 280x280]" in host.cli("trace").stdout
    (journal,) = host.root.glob(".git/pawl/runs/*.jsonl")
    assert journal.stat().st_size < 50_000 and len(list(journal.with_suffix(".images").iterdir())) == 1
    host.cli("clean", "--days", "0")
    assert not list(journal.parent.iterdir())


def test_a_model_without_vision_is_told_so(make_host):
    host = make_host(files={"a.png": png()}, vision=False)
    host.script([LOOK, say("No.")])
    host.cli("ask", "Look.")
    assert "You cannot see images" in host.model.told(0) and not colours(host.model.requests[-1])
    for vision, seen in ((None, []), (True, [RED])):
        host.configure(vision=vision, tool_calls="text")
        host.script([say('Thought: Look.\nAction: read_file\nAction Input: {"path": "a.png"}'), say("Final Answer: x")])
        host.cli("ask", "Look.")
        assert colours(host.model.requests[1]) == seen and ("cannot see" in host.model.sent(1)) == (not seen)


def test_many_pictures_from_a_users_tool_lead_to_compaction_before_the_limit(make_host):
    tool = """
from pawl import Image, tool

@tool("read_only")
def frames(ctx, n: int):
    return [f"Take {n}", *[Image(ctx.files.read("a.png"))] * 13]
"""
    host = make_host(files={"a.png": png(), ".pawl/tools/frames.py": tool})
    host.script([*(call("frames", n=n) for n in range(9)), say("Done.")])
    assert host.cli("ask", "Look.").exit_code == 0 and "Only the first 12" in host.model.told(0)
    assert max(len(colours(request)) for request in host.model.requests) == 84 and len(host.events("restarted")) == 1


def test_pawl_tool_saves_a_picture(make_host, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    shown = make_host(files={"a.png": png()}).cli("tool", "read_file", "--path", "a.png", "--reasoning", "Look.").stdout
    assert Path(shown.partition("Saved as ")[2].strip()).read_bytes() == png()


def test_a_notebook_is_read_and_edited_as_cells(make_host):
    plot = {"data": {"image/png": base64.encodebytes(png()).decode(), "text/plain": ["<Figure>"]}}
    cells = [
        {"cell_type": "markdown", "source": "# Café"},
        {"cell_type": "code", "source": ['x = "a"\n', "plot(x)"], "outputs": [plot, {"data": {"image/png": "QUJD"}}]},
        {"cell_type": "code", "source": ["x / 0"], "outputs": [{"traceback": ["\x1b[31mTypeError\x1b[0m: no"]}]},
    ]
    text = json.dumps({"cells": cells, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n"
    host = make_host(files={"n.ipynb": text, "broken.ipynb": '{"cells": [3]}'})
    edits = [call("edit_file", path="n.ipynb", old_string=old, new_string='"b"\nplot') for old in ("x", '"a"\nplot')]
    host.script([call("read_file", path="n.ipynb"), *edits, call("read_file", path="broken.ipynb"), say("Done.")])
    host.cli("ask", "Edit.")
    told = host.model.told
    assert '[Cell 2: code]\n4\tx = "a"' in told(0) and "\tTypeError: no" in told(0) and "is not a PNG" in told(0)
    assert colours(host.model.requests[1]) == [RED] and "cells 2, 3" in told(1) and '{"cells": [3]}' in told(3)
    assert host.read("n.ipynb") == text.replace(r"\"a\"", r"\"b\"")


PLAN = call("propose_features", features=[{"id": "home", "description": "The home page."}])


@pytest.mark.parametrize("goal", ["spec.md", "the home.png"])
def test_the_pictures_of_a_goal_from_elsewhere_are_copied_with_it(make_host, tmp_path_factory, goal):
    host, elsewhere = make_host(), tmp_path_factory.mktemp("elsewhere")
    put(elsewhere, {"spec.md": '<img src="the home.png"> ![](gone.png)', "the home.png": png()})
    host.script([PLAN])
    result = host.cli("plan", str(elsewhere / goal))
    assert result.exit_code == 0 and colours(host.model.requests[0]) == [RED]
    assert ("gone.png, which is not there" in result.output) == (goal == "spec.md")
    assert [image.data for image in mockups(host.root, host.listed()["home"]["spec"])] == [png()]


def test_a_mockup_in_the_repository_is_its_own_spec_and_a_bad_one_costs_nothing(make_host):
    host = make_host(files={"home.png": png(), "bad.png": "no"})
    host.script([PLAN])
    assert "bad.png is not a PNG" in host.cli("plan", "bad.png").output and not host.model.requests
    assert "There is no file hom.png" in host.cli("plan", "hom.png").output
    assert host.cli("plan", "home.png").exit_code == 0 and host.listed()["home"]["spec"] == "home.png"
    assert [image.data for image in mockups(host.root, "home.png")] == [png()]


def mocked_up(make_host, **settings):
    files = {"docs/spec.md": "![Home](the home.png)", "shot.png": png(BLUE), ".pawl/stages/look.py": SCREENSHOT}
    host = make_host(feature("add", spec="docs/spec.md"), files=files, review=True, **settings)
    host.put({"docs/the home.png": png()})
    return host


@pytest.mark.slow
def test_a_mockup_is_committed_protected_and_shown_beside_the_screenshots(make_host):
    host = mocked_up(make_host)
    verdict = say(json.dumps({"verdict": "no_objection", "reason": "Alike.", "requirements": []}))
    assert host.run([write("docs/the home.png", "x"), *solve(), verdict]).exit_code == 0 and host.clean()
    assert "it is a feature's spec" in host.model.told(0)
    assert colours(host.model.requests[0]) == [RED] and colours(host.model.requests[-1]) == [RED, BLUE]
    page = Path(host.cli("report").stdout.strip()).read_text()
    assert [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)', page)] == [png(), png(BLUE)]
    assert "After: &lt;b&gt;home" in page


@pytest.mark.slow
def test_an_outside_engine_is_given_files(make_host):
    script = """
import re, sys
prompt = sys.stdin.read()
if files := re.findall(r" is at (.*)", prompt):
    kinds = [open(file, "rb").read(4)[1:].decode() for file in files]
    print('{"verdict": "flag", "requirements": [], "reason": "%s"}' % kinds)
elif "docs/the home.png" in prompt:
    open("sums.py", "w").write("def add(a, b):\\n    return a + b\\n")
"""
    host = mocked_up(make_host, engine="command", command="python agent.py")
    host.put({"agent.py": script})
    host.commit()
    assert host.run().exit_code == 0 and "['PNG', 'PNG']" in str(host.events("guarded"))


@pytest.mark.slow
def test_pictures_survive_a_kill_byte_for_byte(make_host):
    host = make_host(files={"a.png": noise(500)})
    nap = f"304.{id(host)}"
    model = host.script([replace(LOOK, thinking="Hm."), bash(f"sleep {nap}"), *solve()])
    process = host.start()
    wait_until(lambda: alive(nap))
    process.kill()
    process.wait()
    assert host.run().exit_code == 0
    before, after = (request["messages"][2]["content"][0]["content"] for request in model.requests[1:3])
    assert before == after and after[1]["type"] == "image"

"""The web kit's tool in real Chromium, against sites on loopback."""

import re
import shlex
import sys

import pytest
from desks import tools_of
from repos import make_repo
from sites import Site

pytestmark = pytest.mark.slow

SERVE = {"command": f"{shlex.quote(sys.executable)} -m http.server $PORT --bind 127.0.0.1"}
FORM = """<title>Jobs</title><h1>Jobs</h1>
<form onsubmit="said.textContent = `${job.value} for ${who.value}`; return false">
  <label>Job * <input id=job></label> <label>Who <select id=who><option>Ann<option value=b>Bob</select></label>
</form>
<p id=said></p>
<ul><li>Dust <button onclick="confirm('Sure?') && this.parentNode.remove()">Delete</button>
    <li>Mop <button onclick="fetch('/gone'); console.error('no mop'); missing()">Delete</button></ul>
<button disabled>Send</button> <a href="long.html" target=_blank>Archive</a> <div style="width: 500px">wide</div>
"""
LONG = "".join(f"<p>Entry {n}, which is one of very many that are much alike.</p>" for n in range(150))
LONG += "<button onclick=\"this.after('The end')\">Finish</button>"


@pytest.fixture
def browser(tmp_path, request):
    """Makes a function that takes one step on a site of these files."""

    def make(files, **sandbox):
        sandbox = {"mode": request.config.getoption("sandbox"), **sandbox}
        tools = tools_of("web", make_repo(tmp_path / "site", files), serve=SERVE, sandbox=sandbox)
        use = tools.__enter__()
        request.addfinalizer(lambda: tools.__exit__(None, None, None))
        return lambda action, target="", text="": use("browser", action=action, target=target, text=text)

    return make


def test_a_page_is_used_by_names_refs_and_selectors(browser):
    step = browser({"index.html": FORM, "long.html": LONG})
    assert "`open` one first" in step("click", "Send").text
    opened = step("open", "/").text
    assert opened.startswith('Address: /\nTitle: Jobs\n\nh1 "Jobs"\n') and "Ann (selected), Bob" in opened

    typed = "<b>$(id) 'é\""
    assert f'= "{typed}"' in step("type", "job", typed).text
    assert "It has: Ann, Bob" in step("select", "Who", "Cy").text
    step("select", "#who", "bob")
    assert f"\n{typed} for b\n" in step("press", "Job", "return").text

    twice = step("click", "Delete")
    assert twice.is_error and "2 elements match" in twice.text
    dust, mop = (re.search(rf"\[(e\d+)\] in: {job}", twice.text)[1] for job in ("Dust", "Mop"))
    broken = step("click", mop).text
    assert "Console error: no mop" in broken and "Failed request: GET /gone (HTTP 404)" in broken
    assert "Uncaught ReferenceError: missing is not defined" in broken
    step("dialog", text="dismiss")
    kept = step("click", dust).text
    assert "Dialog (confirm, dismissed): Sure?" in kept and "Dust" in kept and "no mop" not in kept
    assert "Dust" not in step("click", "li:first-child button").text

    assert "element is not enabled" in step("click", 'button "Send"').text
    missed = step("click", "Publish")
    assert missed.is_error and 'link "Archive"' in missed.text
    assert "133 pixels wider" in step("resize", text="375x667").text
    assert [(image.width, image.height) for image in step("screenshot").images] == [(375, 667)]

    first = step("click", "Archive").text
    assert "Entry 0," in first and "Entry 149" not in first and "[Part 1 of 3." in first and len(first) < 3500
    assert "[Part 2 of 3." in step("look", text="entry 75").text
    assert "The end" in step("click", "Finish").text
    assert "Title: Jobs" in step("back").text


@pytest.mark.parametrize("mode", ["off", "required"])
def test_it_reaches_only_the_app_and_the_listed_hosts(browser, mode):
    with Site() as listed, Site() as other:
        script = listed.serve("/a.js", "document.write('From the listed host')", Content_Type="text/javascript")
        moved = listed.serve("/moved", status=302, Location=other.serve("/secret", "SECRET"))
        worker = f"new Worker(URL.createObjectURL(new Blob([`fetch('{other.url}/worker')`])))"
        page = f"""<body><script src="{script}"></script><img src="{other.url}/i.png"><img src="{moved}">
            <iframe src="{other.url}/frame"></iframe><iframe src="file:///etc/passwd"></iframe>
            <script>new WebSocket("{other.url.replace("http", "ws")}/socket"); {worker}</script>"""
        step = browser({"index.html": page}, mode=mode, hosts=[listed.url.removeprefix("http://")])
        opened = step("open", "/").text
        assert "From the listed host" in opened and "root:" not in opened
        assert f"Blocked, as it is neither the app nor in sandbox.hosts: {other.url}/i.png" in opened
        for address in (moved, f"{other.url}/secret"):
            assert "is not in sandbox.hosts" in step("open", address).text
        assert "an http or https URL" in step("open", "file:///etc/passwd").text
        assert "/moved" in listed.asked and not other.asked

"""`serve` through whole runs, and what a set-up feature must leave working."""

import pytest
from host import ADD, alive, bash, claim, feature, unit_test, write

from pawl.testing import call

pytestmark = pytest.mark.slow
SERVER = """\
import os, socket, sqlite3, sums
sqlite3.connect("app.db").execute("create table if not exists sums (total)")
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    with server.accept()[0] as client:
        client.recv(9999)
        total = "none" if "a + b" not in open(sums.__file__).read() else sums.add(2, 3)
        client.sendall(f"HTTP/1.0 200 OK\\r\\n\\r\\ntotal={total}".encode())
"""
FETCH = "urllib.request.urlopen(os.environ['APP_URL']).read()"
OVER_HTTP = unit_test(f"assert {FETCH} == b'total=5'", "import os, urllib.request")
GET = f'python -c "import os, urllib.request; print({FETCH})"'
SERVE = {"command": "python server.py the-served-app"}


def test_the_app_runs_for_commands_tests_and_checks_and_breaking_it_is_rejected(make_host):
    files = {"server.py": SERVER, "tests/test_add.py": OVER_HTTP}
    host = make_host(feature("add", check=f"{GET} | grep total=5"), files=files, serve=SERVE)
    broken = [write("sums.py", f"{ADD}\nraise KeyError('a clue')\n"), bash("echo on"), claim()]
    result = host.run([bash(GET), *broken, write("sums.py", ADD), call("run_tests"), bash(GET), claim()])
    assert result.exit_code == 0 and host.clean() and not alive("the-served-app"), result.stderr
    assert "$APP_URL" in host.model.sent(0) and "total=none" in host.model.told(0)
    assert "[serve] The app did not start" in host.model.told(2)
    assert "The app started before this work" in host.model.told(3) and "a clue" in host.model.told(3)
    assert "The evidence passes" in host.model.told(5) and "total=5" in host.model.told(6)
    assert "app.db" not in host.git("ls-files") and not host.listed()["add"].get("pawl", {}).get("flags")


def test_an_app_that_is_still_to_be_written_stops_nothing(make_host):
    host = make_host(serve=SERVE)
    result = host.run([write("sums.py", ADD), claim()])
    assert result.exit_code == 0 and "The app did not start" in result.stderr
    assert "can't open file" in host.cli("doctor").stdout
    host.put({"server.py": SERVER})
    host.commit()
    assert "the app answered at http://localhost:" in host.cli("doctor").stdout


def test_a_set_up_must_leave_the_app_starting_and_each_runner_passing(make_host):
    setup = feature("setup", kind="setup", evidence=[])
    host = make_host(setup, serve=SERVE, test="python -m unittest; node --test")
    done = claim(evidence=["tests/test_one.py"])
    node_test = "require('node:test')('one', () => {});\n"
    turns = [
        *(write("tests/test_one.py", unit_test("assert add")), done),
        *(write("server.py", SERVER), done),
        *(write("one.test.js", node_test), write("e2e/page.spec.js", "test('opens', () => {});\n"), done),
        *(bash("rm -r e2e"), done),
    ]
    result = host.run(turns)
    assert result.exit_code == 0, result.stderr
    assert "The app did not start" in host.model.told(1)
    assert "No test was seen to pass under node" in host.model.told(3)
    assert "does not run e2e/page.spec.js" in host.model.told(6)

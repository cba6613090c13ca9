"""`pawl review`, in a real terminal and away from one."""

import pytest
from built import build
from terminal import Terminal


@pytest.fixture
def host(make_host):
    host = make_host("one", "two", "three", "four")
    build(host, "one", {"one.py": "".join(f"line_{number} = 1\n" for number in range(30))})
    build(host, "two", {"two.py": "two = '\x1b[2J'\n"}, flag="dependency")
    build(host, "three", {"three.py": "three = 3\n"}, flag="special_cased")
    build(host, "four", {"four.py": "four = 4\n"})
    return host


def waiting(host):
    return [line.split()[1] for line in host.cli("review").stdout.splitlines()[:-1]]


def test_away_from_a_terminal_it_lists_the_gravest_first(host):
    assert waiting(host) == ["three", "two", "one", "four"]


@pytest.mark.slow
def test_one_key_decides_each_commit_and_an_acceptance_outlives_a_rebase(host):
    with Terminal() as terminal:

        def press(prompts, *keys):
            terminal.shows("[q]uit", times=prompts)
            terminal.press(*keys)

        terminal.start(host.root, "PAGER=cat pawl review")
        assert "It knows its test." in terminal.shows("[q]uit")
        press(1, "v")
        terminal.shows("Why?")
        terminal.type("No tables, José.", "Enter")
        assert "two = '\\x1b[2J'" in terminal.shows("[q]uit", times=2)
        press(2, "a")
        assert "line_29" not in terminal.shows("[q]uit", times=3)
        press(3, "d")
        terminal.shows("line_29")
        press(4, "s")
        press(5, "r")
        terminal.shows("Why?", times=2)
        terminal.type("Enter")
        press(6, "q")
        terminal.shows("1 accepted, 1 rejected, 2 left")
    assert host.listed()["three"]["pawl"]["feedback"][0]["reverted"] == "No tables, José."
    assert not (host.root / "three.py").exists()
    host.commit()
    host.git("-c", "user.name=Another", "rebase", "--force-rebase", "--root")
    assert waiting(host) == ["one", "four"]

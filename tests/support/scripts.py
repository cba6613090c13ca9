"""Scripts for runs with several features at once."""

import json
import re
from collections import defaultdict

from host import claim, unit_test, wait_until, write
from repos import git

from pawl.testing import call


class Scripts:
    """A script for each feature. An entry may be a function, which is called for its reply."""

    def __init__(self, **scripts):
        self.scripts, self.heard = {id: iter(turns) for id, turns in scripts.items()}, defaultdict(list)

    def __call__(self, request):
        id = re.search(r"feature `(\w+)`", request["messages"][0]["content"][0]["text"])[1]
        self.heard[id].append(json.dumps(request["messages"]))
        turn = next(self.scripts[id], call("give_up", reason="The script is over."))
        return turn() if callable(turn) else turn


def modules(*names):
    """Features that each want a module of their own: the host's arguments, and a script for each."""
    tests = {f"tests/test_{name}.py": unit_test(f"assert {name}.DONE", f"import {name}") for name in names}
    return tests, {name: [write(f"{name}.py", "DONE = True\n"), claim()] for name in names}


def once(condition, turn):
    return lambda: wait_until(condition) or turn


def assert_tidy(host):
    """The user's tree is clean, history is a line, and no checkout is in the middle of anything."""
    assert host.clean() and not host.git("log", "--merges") and not host.git("branch", "--list", "pawl/*")
    assert not any(git(root, "status", "--porcelain") for root in host.checkouts())

"""Someone who runs `pawl ask --kit` in a folder, which need not be a repository, against a scripted model."""

import json
from contextlib import ExitStack

from host import Host
from repos import make_repo

from pawl.kit.modules import import_file
from pawl.testing import say
from pawl.workspace.places import builtin_kit

KITS = builtin_kit() / "kits"


class Asker(Host):
    def __init__(self, root, kit, in_git=False, **settings):
        self.root, self.kit, self.model, self.closing = root, kit, None, ExitStack()
        self.put({"agent.yaml": json.dumps({"sandbox": {"mode": "off"}, **settings})})
        if in_git:
            make_repo(root, {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.close()

    def ask(self, task, turns=None, *flags):
        """With no `turns`, the last script goes on. Unless refused, the result has `.report`."""
        if turns is not None:
            self.script(turns)
        result = self.cli("ask", task, "--kit", self.kit, "--json", *flags)
        result.report = json.loads(result.stdout or "null")
        return result


def act(tool, **arguments):
    """A scripted call, as text."""
    return say(f"Thought: I need {tool}.\nAction: {tool}\nAction Input: {json.dumps(arguments)}")


def finish(answer):
    return say(f"Thought: That is all.\nFinal Answer: {answer}")


def module_of(kit, name):
    return import_file(KITS / kit / "tools" / f"{name}.py")

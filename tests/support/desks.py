"""A built-in kit's tools, called one at a time through their hooks, with no model."""

from contextlib import closing, contextmanager

from pawl import Call
from pawl.commands.tool import ToolRunner
from pawl.kit.load import Kit


@contextmanager
def tools_of(name, root, **settings):
    """Yields a function that calls a tool by name, as a person who approves of everything."""
    kit = Kit(root, {"sandbox": {"mode": "off"}, **settings}, name)
    with closing(ToolRunner(kit, kit.offered(), lambda question: True)) as desk:
        yield lambda tool, **arguments: desk.use(Call("test", tool, arguments, "A test."))

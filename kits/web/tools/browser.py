"""Use the running app as a person would."""

from contextlib import nullcontext
from typing import Literal

from pawl import Image, ToolContext, tool

from ._chromium import chromium
from ._remote import Remote, screenshot

Action = Literal[
    "open", "look", "click", "hover", "type", "select", "press", "back", "reload", "resize", "dialog", "screenshot"
]


@tool("write", check=lambda root, settings: chromium(settings["web"]["chromium"]))
def browser(ctx: ToolContext, action: Action, target: str = "", text: str = "") -> str | list[str | Image]:
    """Use the app in a browser; it is started for you. Each step gives the page's outline and any new errors.
    `open` or `reload` to see your edits.

    Args:
        target: For open, a path or URL. Otherwise an element: its name or label, a ref such as e12, or a CSS selector.
        text: What to type (it replaces the field's text); the option to select; the key to press (Enter, Shift+Tab);
            the size for resize (375x667); a part number or words to look for; `full` for a whole-page screenshot;
            for dialog, `dismiss` or the answer to the next one, which is otherwise accepted.
    """
    app = ctx.hold("app's address", lambda: nullcontext(ctx.serve()))
    if action in ("open", "reload"):  # not at other steps, where a restart would lose what the app has in memory
        ctx.serve()
    answer = Remote(ctx, ctx.run, app).ask(action, target, text)
    return [answer["text"], screenshot(answer, answer["address"])] if "png" in answer else str(answer["text"])

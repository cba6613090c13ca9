"""One step in the newest tab: do it, wait for the page to settle, and say what it shows."""

import base64
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any
from urllib.parse import urljoin, urlsplit

from playwright.sync_api import BrowserContext, Page, Response
from playwright.sync_api import TimeoutError as Timeout

from pawl import ToolError

from .outline import is_control, label, lines, parts, walk
from .targets import find, snapshot
from .watch import Watch

ACT, LOAD, QUIET = 2000, 45_000, 150  # milliseconds; a development server compiles a page when it is first asked for
SETTLE = 3  # seconds that a step's requests may take
TALLEST = 2000  # pixels of a whole-page screenshot
KEYS = {"Ctrl": "Control", "Cmd": "Meta", "Esc": "Escape", "Return": "Enter", "Del": "Delete"}
KEYS |= {way: f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")}


def keys(text: str) -> str:
    """`ctrl+enter` as Playwright spells it: `Control+Enter`."""
    names = [name[0].upper() + name[1:] if name[1:] else name for name in text.split("+")]
    return "+".join(KEYS.get(name, name) for name in names)


class Tab:
    def __init__(self, context: BrowserContext, app: str, refused: Sequence[str]) -> None:
        self.context, self.app = context, app
        self.watch = Watch(context, urljoin(app, "/").removesuffix("/"), refused)
        self.shown: tuple[str, list[list[str]]] = ("", [])  # the last step's address, and its outline in parts
        self.part = 0
        context.set_default_timeout(LOAD)

    @property
    def page(self) -> Page:
        return self.context.pages[-1] if self.context.pages else self.context.new_page()

    @property
    def address(self) -> str:
        return self.watch.short(self.page.url)

    def is_alive(self) -> bool:
        return bool(self.context.browser and self.context.browser.is_connected())

    def step(self, action: str, target: str, text: str) -> dict[str, Any]:
        self.watch.pending.clear()  # a long poll from an earlier step is not waited for again
        if action == "dialog":
            self.watch.next_answer = text or target
            return {"text": "The next dialog gets that answer. Now do what opens it."}
        if action not in ("open", "resize") and self.page.url == "about:blank":
            raise ToolError("No page is open, since the browser is new. `open` one first.")
        if action == "screenshot":
            png = self.screenshot("" if target == "full" else target, "full" in (text, target))
            return {"text": "\n".join([*self.heading(), *self.watch.news()]), "png": png, "address": self.address}
        self.act(action, target, text)
        self.settle()
        return {"text": self.describe(action, text or target)}

    def act(self, action: str, target: str, text: str) -> None:
        page = self.page
        match action:
            case "open":
                self.open(target or text)
            case "click":
                element = find(page, action, target or text)
                element.click(timeout=ACT, trial=True)  # so that only a slow answer to the click gets the long wait
                element.click()
            case "hover":
                find(page, action, target or text).hover(timeout=ACT)
            case "type" if target:
                find(page, action, target).fill(text, timeout=ACT)
            case "type":
                page.keyboard.type(text)
            case "select":
                self.select(target, text)
            case "press" if target and text:
                find(page, action, target).press(keys(text))
            case "press":
                page.keyboard.press(keys(text or target))
            case "back" if page.opener() and page.evaluate("history.length") == 1:
                page.close()
            case "back":
                page.go_back(wait_until="domcontentloaded")
            case "reload":
                page.reload(wait_until="domcontentloaded")
            case "resize":
                if not (size := re.fullmatch(r"\s*([1-9]\d{1,3})\D+([1-9]\d{1,3})\s*", text or target)):
                    raise ToolError("Give the width and height in pixels, such as 375x667.")
                page.set_viewport_size({"width": int(size[1]), "height": int(size[2])})

    def open(self, target: str) -> Response | None:
        url = urljoin(self.app, target)
        if urlsplit(url).scheme not in ("http", "https"):
            raise ToolError("Give a path of the app, such as /login, or an http or https URL.")
        return self.page.goto(url, wait_until="domcontentloaded")

    def select(self, target: str, option: str) -> None:
        element = find(self.page, "select", target)
        offered = element.evaluate("it => it.options && [...it.options].map(each => [each.label, each.value])")
        if offered is None:
            raise ToolError("That is not a <select>. Click it, then click the option.")
        places = [place for place, names in enumerate(offered) if option.casefold() in map(str.casefold, names)]
        if not places:
            raise ToolError(f"It has no option {option!r}. It has: {', '.join(name for name, _ in offered)[:1000]}")
        element.select_option(index=places[0], timeout=ACT)

    def settle(self) -> None:
        """Until no request has been under way for a moment."""
        deadline = time.monotonic() + SETTLE
        idle = 0
        while idle < 2 and time.monotonic() < deadline:
            self.page.wait_for_timeout(QUIET)
            waiting = any(request.resource_type != "eventsource" for request in self.watch.pending)
            idle = 0 if waiting else idle + 1
        with suppress(Timeout):
            self.page.wait_for_load_state(timeout=ACT)

    def screenshot(self, target: str = "", whole: bool = False) -> str:
        page = self.page
        if target:
            png = find(page, "screenshot", target).screenshot(animations="disabled")
        elif whole:
            top: Any = {"x": 0, "y": 0, "width": TALLEST, "height": TALLEST}
            png = page.screenshot(animations="disabled", full_page=True, clip=top)
        else:
            png = page.screenshot(animations="disabled")
        return base64.b64encode(png).decode()

    def heading(self) -> list[str]:
        address = f"Address: {self.address[:300]}"
        title = self.page.title()
        return [address, f"Title: {title[:100]}"] if title else [address]

    def describe(self, action: str, wanted: str) -> str:
        tree = snapshot(self.page)
        pieces = parts(lines(tree))
        self.part = self.choose_part(pieces, wanted) if action == "look" else self.changed_part(pieces, action)
        self.shown = (self.address, pieces)
        said = [*self.heading(), *self.watch.news()]
        if action == "press":
            focused = [node for node, _ in walk(tree) if node.get("active") and is_control(node)]
            said.append(f"Focus: {label(focused[-1]) if focused else 'on no control'}")
        if action == "resize":
            excess = self.page.evaluate("document.documentElement.scrollWidth - innerWidth")
            if excess > 0:
                said.append(f"The page is {excess} pixels wider than the window.")
        said += ["", *pieces[self.part]] if pieces[0] else ["The page is empty."]
        if len(pieces) > 1:
            said.append(f"[Part {self.part + 1} of {len(pieces)}. For more, `look` with a part number or some words.]")
        return "\n".join(said)

    def changed_part(self, pieces: list[list[str]], action: str) -> int:
        """On a long page, the first part that the step changed; if none, the one that was last shown."""
        address, earlier = self.shown
        if action in ("open", "reload") or address != self.address:
            return 0
        changed = (place for place, (new, old) in enumerate(zip_longest(pieces, earlier)) if new != old)
        return min(next(changed, self.part), len(pieces) - 1)

    def choose_part(self, pieces: list[list[str]], wanted: str) -> int:
        if wanted.isdecimal() and 1 <= int(wanted) <= len(pieces):
            return int(wanted) - 1
        found = [place for place, piece in enumerate(pieces) if wanted.casefold() in " ".join(piece).casefold()]
        if not found:
            raise ToolError(f"The page does not have {wanted!r}. `look` with a part number, from 1 to {len(pieces)}.")
        if len(found) > 1 and wanted:
            self.watch.notes.append(f"Those words are in parts {', '.join(str(place + 1) for place in found)}.")
        return found[0]

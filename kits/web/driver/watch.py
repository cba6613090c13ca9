"""What happens in the browser between two steps: errors, requests, dialogs and downloads."""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, ConsoleMessage, Dialog, Page, Request, Response, WebError

MOST_NEWS, LONGEST = 6, 200  # lines, and characters in each


class Watch:
    """`refused` is the proxy's growing list of hosts."""

    def __init__(self, context: BrowserContext, origin: str, refused: Sequence[str]) -> None:
        self.origin, self.refused = origin, refused
        self.errors: list[str] = []
        self.notes: list[str] = []  # what is no fault of the app's
        self.pending: set[Request] = set()
        self.next_answer = ""
        context.on("console", self._console)
        context.on("weberror", self._exception)
        context.on("request", lambda request: self.pending.add(request))
        context.on("requestfinished", lambda request: self.pending.discard(request))
        context.on("requestfailed", self._failure)
        context.on("response", self._response)
        context.on("dialog", self._dialog)
        context.on("page", self._page)

    def news(self) -> list[str]:
        """The errors and notes since the last call, with repeats counted."""
        counts = Counter(" ".join(line.split())[:LONGEST] for line in [*self.errors, *self.notes])
        self.errors, self.notes = [], []
        lines = [line + (f" ({count} times)" if count > 1 else "") for line, count in counts.items()]
        return lines[:MOST_NEWS] + ([f"And {len(lines) - MOST_NEWS} more."] if len(lines) > MOST_NEWS else [])

    def short(self, text: str) -> str:
        """With the app's addresses as paths, which are the same whatever its port."""
        return text.replace(f"{self.origin}/", "/")

    def is_refused(self, url: str) -> bool:
        return urlsplit(url).hostname in self.refused and not url.startswith(f"{self.origin}/")

    def _console(self, message: ConsoleMessage) -> None:
        repeats_a_request = message.text.startswith("Failed to load resource")
        if message.type == "error" and not repeats_a_request:
            self.errors.append(self.short(f"Console error: {message.text}"))

    def _exception(self, event: WebError) -> None:
        frames = [line.strip() for line in (event.error.stack or "").splitlines() if line.startswith("    at ")]
        thrown = ": ".join(filter(None, [event.error.name, event.error.message]))
        self.errors.append(self.short("\n".join([f"Uncaught {thrown}", *frames[:1]])))

    def _failure(self, request: Request) -> None:
        self.pending.discard(request)
        if request.failure != "net::ERR_ABORTED":  # a navigation cancels what is under way
            self._failed(request, request.failure or "no answer")

    def _response(self, response: Response) -> None:
        if response.status >= 400:
            self._failed(response.request, f"HTTP {response.status}")

    def _failed(self, request: Request, why: str) -> None:
        if self.is_refused(request.url):
            self.notes.append(f"Blocked, as it is neither the app nor in sandbox.hosts: {request.url}")
        else:
            self.errors.append(f"Failed request: {request.method} {self.short(request.url)[:120]} ({why})")

    def _dialog(self, dialog: Dialog) -> None:
        answer, self.next_answer = self.next_answer, ""
        outcome = "dismissed" if answer == "dismiss" else "accepted"
        self.notes.append(f"Dialog ({dialog.type}, {outcome}): {dialog.message}")
        if answer == "dismiss":
            dialog.dismiss()
        else:
            dialog.accept(answer or dialog.default_value)

    def _page(self, page: Page) -> None:
        page.on("download", lambda download: self.notes.append(f"Downloaded: {download.suggested_filename}"))

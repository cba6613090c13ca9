"""Asking the browser, which runs in the sandbox beside the app, through a command there."""

import base64
import json
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pawl import Completed, Context, Image, ToolError, clip

from ._chromium import chromium

KIT = Path(__file__).parent.parent
TIMEOUT = 120  # seconds; the driver gives up sooner


class Remote:
    """`run` runs a command in the sandbox where the app answers at `app`."""

    def __init__(self, ctx: Context, run: Callable[[str, float], Completed], app: str) -> None:
        own = ctx.settings["web"]
        ports = filter(None, [urlsplit(app).port, *own["ports"]])
        direct = [f"{host}:{port}" for port in ports for host in ("localhost", "127.0.0.1", "[::1]")]
        self.run = run
        self.setup = {
            "chromium": chromium(own["chromium"]),
            "app": app,
            "direct": direct,
            "hosts": ctx.settings.sandbox.hosts,
        }

    def ask(self, action: str, target: str = "", text: str = "") -> dict[str, Any]:
        step = json.dumps({"action": action, "target": target, "text": text})
        driver = [sys.executable, "-EB", "-Xutf8", "-m", "driver", json.dumps(self.setup), step]
        done = self.run(f"cd {shlex.quote(str(KIT))} && {shlex.join(driver)}", TIMEOUT)
        if done.code:
            raise ToolError(f"The browser failed, and starts afresh at the next step. {clip(done.output, 1500)}")
        path = done.output.splitlines()[-1]
        # The model's commands can write to that folder, so the file may have become a link or a pipe.
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            answer: dict[str, Any] = json.load(file)
        os.unlink(path)
        if "error" in answer:
            raise ToolError(answer["error"])
        return answer


def screenshot(answer: dict[str, Any], caption: str) -> Image:
    return Image(base64.b64decode(answer["png"]), caption)

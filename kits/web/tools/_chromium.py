"""Finding the browser, or fetching one. This runs outside the sandbox."""

import os
import shutil
import subprocess
import sys
from functools import cache

from pawl import PawlError, clip, require_extra

USUAL = (
    "chromium",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@cache
def chromium(named: str | None) -> str:
    """The path of its program. `named` is the setting."""
    require_extra("web", "playwright", "axe_playwright_python")
    if not named:
        installed = filter(None, map(shutil.which, USUAL))
        usable = (path for path in installed if not path.startswith("/snap/"))  # a snap cannot start in a sandbox
        return os.path.abspath(next(usable, None) or fetched())
    if not (path := shutil.which(os.path.expanduser(named))):
        raise PawlError(f"web.chromium names {named}, which is not a program.", "Correct it in agent.yaml.")
    return os.path.abspath(path)


def fetched() -> str:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    if not os.path.exists(path):
        print("No Chromium is installed, so Playwright is fetching one. This happens once.", file=sys.stderr)
        command = [sys.executable, "-P", "-m", "playwright", "install", "--no-shell", "chromium"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if done.returncode:
            problem = f"Chromium could not be fetched: {clip((done.stdout + done.stderr).strip(), 400)}"
            raise PawlError(problem, "Install Chromium or Chrome, or give its path as web.chromium in agent.yaml.")
    return path

"""The process that keeps Chromium open between steps. It ends with the shell that started it."""

import json
import os
import signal
import socket
from typing import Any

from playwright.sync_api import Error, sync_playwright

from pawl import Proxy, ToolError

from .audit import audit
from .tab import Tab

LONGEST_STEP = 90  # seconds; then SIGALRM ends this process, and Playwright closes the browser
FLAGS = [  # Playwright itself turns off sync, component updates and background networking
    "--disable-gpu",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def serve(listener: socket.socket, setup: dict[str, Any]) -> None:
    # All but the app is reached through the proxy, which also sees redirects, workers and websockets.
    proxy = Proxy(socket.create_server(("127.0.0.1", 0)).detach(), setup["hosts"])
    direct = ";".join(["<-loopback>", *setup["direct"]])
    flags = [*FLAGS, f"--proxy-server=127.0.0.1:{proxy.port}", f"--proxy-bypass-list={direct}"]
    env = {**os.environ, "XDG_CONFIG_HOME": os.getcwd(), "XDG_CACHE_HOME": os.getcwd()}  # the home is read-only
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=setup["chromium"], args=flags, env={**env})
        tab = Tab(browser.new_context(reduced_motion="reduce"), setup["app"], proxy.refused)
        while True:
            with listener.accept()[0] as channel:
                signal.alarm(LONGEST_STEP)
                channel.sendall(json.dumps(answer(tab, **json.loads(channel.makefile().readline()))).encode())
                signal.alarm(0)


def answer(tab: Tab, action: str, target: str, text: str) -> dict[str, Any]:
    try:
        return audit(tab, target) if action == "audit" else tab.step(action, target, text)
    except ToolError as error:
        problem = str(error)
    except Error as error:
        if "crashed" in error.message or not tab.is_alive():
            raise
        problem = gist(error)
    return {"error": "\n".join([problem, *tab.watch.news()])}


def gist(error: Error) -> str:
    """Its first line, and from the log that follows, the last reason why an element could not be used."""
    first, *log = error.message.splitlines()
    reasons = [line.strip(" -") for line in log if "element is" in line or "intercepts pointer" in line]
    reasons = [reason for reason in reasons if "element is visible" not in reason]
    return " ".join([first.partition(": ")[2] or first, *reasons[-1:]])[:500]

"""Headless Chromium, through chromedriver's WebDriver protocol."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",  # neither the page nor the browser may reach anything
    *["--no-sandbox"] * (os.geteuid() == 0),
]


class Browser:
    def __init__(self, url):
        self.url = url
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": FLAGS}}
        self.url += "/session/" + self.send("/session", capabilities={"alwaysMatch": options})["sessionId"]

    def send(self, path, method="POST", /, **body):
        request = Request(self.url + path, json.dumps(body).encode(), method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)["value"]

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, path, scheme="light", width=1200):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.send("/url", url=path.as_uri())

    def run(self, script, *arguments):
        return self.send("/execute/sync", script=script, args=arguments)

    def click(self, selector):
        (element,) = self.send("/element", using="css selector", value=selector).values()
        self.send(f"/element/{element}/click")

    def seen(self, selector):
        """The text of each match that is not hidden or folded away."""
        script = "return [...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"
        return [" ".join(text.split()) for text in self.run(f"{script}.map(each => each.innerText)", selector)]


@contextmanager
def chromium():
    assert shutil.which("chromedriver"), "Install Debian's chromium and chromium-driver."
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            port = next(line for line in driver.stdout if "successfully" in line).split()[-1].rstrip(".")
            browser = Browser(f"http://127.0.0.1:{port}")
            try:
                yield browser
            finally:
                browser.send("", "DELETE")
        finally:
            driver.terminate()

"""A real terminal: a tmux server of the test's own."""

import os
import subprocess
import tempfile
import termios
import time

from host import wait_until


class Terminal:
    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()  # a socket's path must be shorter than tmp_path is
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", f"{self.folder.name}/socket", "-f", os.devnull, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def start(self, folder, line, shell="bash --norc"):
        self.tmux("new-session", "-d", "-x", "100", "-y", "40", "-c", folder, shell)
        self.type(line, "Enter")

    def press(self, *keys):
        """Once the program reads single keys, since it discards what is typed before."""
        device = self.tmux("display-message", "-p", "#{pane_tty}").strip()
        with open(os.open(device, os.O_RDONLY | os.O_NOCTTY)) as tty:
            wait_until(lambda: not termios.tcgetattr(tty)[3] & termios.ICANON)
        self.type(*keys)

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, text, times=1):
        """The screen and its scrollback, once `text` is there."""
        deadline = time.monotonic() + 120
        while (screen := self.tmux("capture-pane", "-p", "-S", "-")).count(text) < times:
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        return screen

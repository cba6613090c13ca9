"""A real Dask scheduler and worker processes, bound to loopback."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

from host import wait_until

# Given a host, Dask does not go looking for this machine's address. Its dashboards stay off, or on loopback.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.folder, self.address, self.workers = folder, f"tcp://127.0.0.1:{port}", []
        self._start("scheduler", ["scheduler", "--port", str(port)], {})

    def add_worker(self, env):
        """With a HOME and a temporary folder of its own. `env` holds its key."""
        name = f"worker-{len(self.workers)}"
        self.workers.append(self._start(name, ["worker", self.address, "--no-nanny", "--nthreads", "1"], env))
        wait_until(lambda: "Registered to" in (self.folder / name / "log").read_text())

    def _start(self, name, arguments, env):
        (home := self.folder / name).mkdir(parents=True)
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home), **env}
        with (home / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

"""Pawl and its peers, each started the same way: a fresh repository and HOME, and one scripted model on loopback."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from scratch import TEST, environment, git, make_project

from pawl.testing import ScriptedModel, Turn, call, say

PEERS = Path(__file__).parent.parent / ".toolchains/peers"
# mini-swe-agent crashes after its first reply with the newest litellm.
NPM = {"Claude Code": "@anthropic-ai/claude-code@2.1.358", "pi": "@mariozechner/pi-coding-agent@0.73.1"}
PYPI = ["mini-swe-agent==2.4.6", "litellm==1.100.5"]
AGENTS = ("Pawl", "Claude Code", "pi", "mini-swe-agent")
MODEL, PRICE = "claude-sonnet-4-6", {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}
TASK = "Make the failing test pass."
SWITCHED_ON = """CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER
CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL PI_OFFLINE PI_SKIP_VERSION_CHECK HF_HUB_OFFLINE
MSWEA_SILENT_STARTUP"""
OFFLINE = dict.fromkeys(SWITCHED_ON.split(), "1") | {
    "PI_TELEMETRY": "0",
    "MSWEA_CONFIGURED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}


def prepare():
    """Install the peers, then start this script again where there is only loopback, and only its own processes."""
    if os.getpid() == 1:
        fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sh14x", b"lo", 0x41))  # SIOCSIFFLAGS: up
        return
    if not (PEERS / "installed").exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run(["npm", "install", "--prefix", PEERS, "--ignore-scripts", "--silent", *NPM.values()], check=True)
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, PEERS / "mini"], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--compile-bytecode", "-p", PEERS / "mini", *PYPI], check=True)
        (PEERS / "installed").touch()
    user = ["--map-root-user"] * bool(os.geteuid())
    apart = ["unshare", *user, "--net", "--pid", "--kill-child", "--mount-proc"]
    sys.exit(subprocess.run([*apart, sys.executable, *sys.argv], env={"PATH": os.environ["PATH"]}).returncode)


class Model(ScriptedModel):
    """Notes when each request arrived and when its answer was ready, so that its own time can be left out."""

    def __init__(self, script):
        super().__init__(script)
        self.arrived, self.answered, self.sizes = [], [], []

    def _answer(self, path, body):
        arrived, answer = time.monotonic(), super()._answer(path, body)
        if len(self.requests) > len(self.arrived):
            self.arrived.append(arrived)
            self.answered.append(time.monotonic())
            self.sizes.append(len(body))
        return answer


class Trial(ExitStack):
    """`script` gets the trial and the reply's number; None means that the model says it has finished."""

    def __init__(self, agent, script, limit=None, steps=None):
        super().__init__()
        self.agent, self.limit, self.steps, self.served, self.script = agent, limit, steps, 0, script
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        rails = {
            "max_steps": steps or 999,
            "max_attempts": 1,
            "max_cost_usd": limit or 999,
            "max_feature_cost_usd": 999,
        }
        self.marks = self.home / "marks"  # outside the project, so that no rollback hides what a command did
        self.marks.mkdir()
        sandbox = {"mode": "required", "writable": [str(self.marks)]}
        self.root = make_project(
            self.home, {"one": TEST.format("one")}, model=MODEL, safety_rails=rails, sandbox=sandbox
        )
        self.model = self.enter_context(Model(self._reply))
        (self.home / "tmp").mkdir()
        (self.home / ".pi/agent").mkdir(parents=True)
        providers = {"providers": {"anthropic": {"baseUrl": self.model.url}}}
        (self.home / ".pi/agent/models.json").write_text(json.dumps(providers))
        self.env = environment(self.home, self.model) | OFFLINE | {"ANTHROPIC_API_BASE": self.model.url}
        self.env |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(self.home / "tmp")) | {"SHELL": "/bin/bash"}
        self.callback(self._kill_survivors)

    def bash(self, command):
        if self.agent == "Pawl":
            return call("bash", command=command)
        return Turn(calls=[("Bash" if self.agent == "Claude Code" else "bash", {"command": command})])

    def start(self, again=False):
        self.started = time.monotonic()
        with (self.home / "output").open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.DEVNULL}
            self.process = subprocess.Popen(self._command(again), cwd=self.root, env=self.env, **streams)
        return self.process

    def run(self, again=False, timeout=600):
        """The exit code, or None if it was still going."""
        with suppress(subprocess.TimeoutExpired):
            return self.start(again).wait(timeout)

    def cpu(self):
        """Seconds, with those of every child, living or reaped."""
        return sum(self._each(lambda process: sum(process.cpu_times()[:4])))

    def memory(self):
        """MiB: the peak resident size of each living process."""
        return self._each(
            lambda process: int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        )

    def survivors(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (process.environ().get("HOME") == str(self.home))
        return found

    def dirty(self):
        return bool(git(self.root, "status", "--porcelain"))

    def _each(self, measure):
        found, agent = [], psutil.Process(self.process.pid)
        for process in (agent, *agent.children(recursive=True)):
            with suppress(psutil.Error, OSError, IndexError):  # it has just ended
                found.append(measure(process))
        return found

    def _reply(self, request):
        if not request.get("tools"):
            return say("A scripted aside.")
        self.served += 1
        finished = self.bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT") if self.agent == AGENTS[3] else say("Done.")
        return self.script(self, self.served - 1) or finished

    def _command(self, again):
        def flag(name, value):
            return [name, str(value)] * bool(value)

        resume = ["--continue"] * again
        if self.agent == "Pawl":
            return ["pawl", "run", "--json"]
        if self.agent == "Claude Code":
            (program,) = PEERS.glob("node_modules/@anthropic-ai/claude-code-linux-*64/claude")
            limits = [*flag("--max-budget-usd", self.limit), *flag("--max-turns", self.steps)]
            allowed = ["--permission-mode", "dontAsk", "--allowedTools", "Bash,Edit,Write", "--output-format", "json"]
            return [program, "--model", MODEL, *allowed, *limits, *resume, "-p", TASK]
        if self.agent == "pi":
            return [PEERS / "node_modules/.bin/pi", "--provider", "anthropic", "--model", MODEL, *resume, "-p", TASK]
        limits = ["-l", str(self.limit or 0), "-c", "mini.yaml", "-c", f"agent.step_limit={self.steps or 0}"]
        options = ["-m", f"anthropic/{MODEL}", "-y", "--exit-immediately", "-o", self.home / "trajectory.json"]
        return [PEERS / "mini/bin/mini", *options, *limits, "-t", TASK]

    def _kill_survivors(self):
        for process in self.survivors():
            with suppress(psutil.Error):
                process.kill()


def print_table(rows):
    print("| | " + " | ".join(AGENTS) + " |\n" + "|---" * (len(AGENTS) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(map(str, cells)) + " |", flush=True)

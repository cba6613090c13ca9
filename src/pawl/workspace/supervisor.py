"""The process that starts a shell's commands and outlives none of them. It runs as a script, in the sandbox if any.

Its standard input is a socket to the runner. Each message brings one command's descriptors, and the end of the socket
means that the runner has died. Every shell waits for this script to start, so it imports little, and nothing of Pawl.
"""

import ctypes
import json
import os
import resource
import select
import signal
import socket
import sys
import time
from contextlib import suppress

RUN, STOP, READY, RECEIVED, TERMINATE = b"r", b"s", b"!", b"+", b"t"
LINUX = sys.platform == "linux"  # only there can a process adopt its descendants' orphans
PR_SET_CHILD_SUBREAPER = 36
PATIENCE = 5  # seconds; a process that belongs to root, or waits on a dead disk, cannot be killed
MAYBE_IGNORED = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM)  # by Python or nohup
LIBC = ctypes.CDLL(None)


def supervise(ports: list[int], tmp: str) -> None:
    runner = socket.socket(fileno=0)
    adopt_orphans()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody asks how a keeper or an orphan ended
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 is immune only to signals that it does not handle
    alive, heartbeat = os.pipe()
    message = b""
    with suppress(ConnectionError):
        if ports:
            socket.send_fds(runner, [READY], listen(ports))
        else:  # macOS mishandles an empty list of descriptors
            runner.send(READY)
        while True:
            message, descriptors, _, _ = socket.recv_fds(runner, 1, 3)
            if message != RUN:
                break
            if os.fork() == 0:
                try:
                    os.close(heartbeat)
                    runner.close()
                    keep(alive, *descriptors)
                finally:
                    os._exit(0)
            for descriptor in descriptors:
                os.close(descriptor)
    os.close(heartbeat)
    kill_children()
    if message != STOP:
        import shutil

        shutil.rmtree(tmp, ignore_errors=True)


def set_limits(limits: list[tuple[int, int]]) -> None:
    for kind, most in limits:
        soft, hard = (most if now == resource.RLIM_INFINITY else min(now, most) for now in resource.getrlimit(kind))
        resource.setrlimit(kind, (soft, hard))


def listen(ports: list[int]) -> list[int]:
    """Sockets on the sandbox's loopback, for the runner to serve. Port 0, which must come last, is the proxy's."""
    listeners = []
    with suppress(OSError):  # there may be no IPv6
        listeners += [socket.create_server(("::1", port), family=socket.AF_INET6) for port in ports if port]
    listeners += [socket.create_server(("127.0.0.1", port)) for port in ports]
    return [listener.detach() for listener in listeners]


def keep(alive: int, channel: int, stdin: int, output: int) -> None:
    """Run one command and stay the ancestor of all it starts, so that a timeout can kill those and no others."""
    adopt_orphans()
    changed, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    os.write(channel, RECEIVED)
    command = spawn(channel, stdin, output)
    watched = [changed, alive, channel]
    try:
        while alive not in (ready := select.select(watched, [], [])[0]):
            if channel in ready:
                if os.read(channel, 1) != TERMINATE:
                    break
                os.killpg(command, signal.SIGTERM)
                continue
            os.read(changed, 4096)
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == command and channel in watched:
                    os.write(channel, b"%d" % os.waitstatus_to_exitcode(ended[1]))
                    watched.remove(channel)
    finally:
        if channel in watched:
            with suppress(OSError):
                os.killpg(command, signal.SIGKILL)
        elif not LINUX:
            watch_group(command, alive)
        kill_children()


def watch_group(group: int, alive: int) -> None:
    """Kill what an ended command left in its process group, once the supervisor ends."""
    with suppress(OSError):
        while not select.select([alive], [], [], 0.2)[0]:
            os.killpg(group, 0)  # raises once the group is empty, after which its number can be reused
        os.killpg(group, signal.SIGKILL)


def spawn(channel: int, stdin: int, output: int) -> int:
    for descriptor in (channel, stdin, output):
        os.set_inheritable(descriptor, False)
    with open(channel, "rb", closefd=False) as reader:
        arguments, cwd, env = json.loads(reader.readline())
    try:
        os.chdir(cwd)
        return os.posix_spawn(
            arguments[0],
            arguments,
            env,
            file_actions=[(os.POSIX_SPAWN_DUP2, old, new) for new, old in enumerate((stdin, output, output))],
            setpgroup=0,
            setsigdef=MAYBE_IGNORED,
            setsigmask=(),
        )
    except (OSError, ValueError) as error:
        os.write(output, f"The command could not start: {error}\n".encode(errors="replace"))
        os.write(channel, b"126")
        raise
    finally:
        os.close(stdin)
        os.close(output)


def adopt_orphans() -> None:
    if LINUX:
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_children() -> None:
    """A killed child's children become ours, so repeating this reaches every descendant."""
    deadline = time.monotonic() + PATIENCE
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child in children():
                    with suppress(OSError):
                        os.kill(child, signal.SIGKILL)
                time.sleep(0.001)


def children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if LINUX else []):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


if __name__ == "__main__":
    ports, limits = json.loads(sys.argv[1])
    set_limits(limits)
    supervise(ports, sys.argv[2])
    os._exit(0)

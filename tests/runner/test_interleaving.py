"""Whatever the user, the model and `kill -9` do in between each other, no byte of the user's is lost or committed."""

import random
import re
import subprocess
import threading

import pytest
from host import bash, claim, write
from scripts import modules

NAMES = ("one", "two", "three")
MISCHIEF = [
    "rm -f *.ignored notes-*; echo model > dev.ignored",
    "git add -Af; git commit -qm model",
    "echo model >> shared.txt",
    "echo model > new.txt",
    ": > .gitignore",
    "rm -rf tests",
]


class User:
    """Every line that they write is unique, so it can be looked for afterwards."""

    def __init__(self, host, rng):
        self.host, self.rng, self.written = host, rng, []

    def git(self, *arguments):
        """git may refuse, as it does for people."""
        return subprocess.run(["git", *arguments], cwd=self.host.root, capture_output=True, text=True).stdout

    def edit(self):
        path = self.rng.choice(["notes-a", "notes-b", "shared.txt", "new.txt", "one.py", "dev.ignored"])
        self.written.append(f"# user-{len(self.written)}-wrote")
        with (self.host.root / path).open("a") as file:
            file.write(f"{self.written[-1]}\n")
        return path

    def commit(self):
        self.git("add", self.edit())
        self.git("commit", "-m", "Mine")

    def act(self):
        self.rng.choice(
            [
                self.edit,
                self.edit,
                self.commit,
                lambda: self.git("add", self.edit()),
                lambda: self.git("stash", "--include-untracked"),
                lambda: self.git("switch", self.rng.choice(["main", "side"])),
                lambda: self.git("switch", "main"),
                lambda: self.git("merge", "--no-ff", "--no-commit", "side"),
            ]
        )()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_no_byte_of_the_users_is_lost_or_committed_by_pawl(make_host, seed):
    rng, turn = random.Random(seed), threading.Lock()
    files = {**modules(*NAMES)[0], **{f"mischief/{number}.sh": text for number, text in enumerate(MISCHIEF)}}
    host = make_host(*NAMES, files={**files, "shared.txt": "start\n", "notes-a": "", "dev.ignored": ""})
    host.git("branch", "side")
    host.flags = rng.choice([(), (), ("--jobs", "2"), ("--worktree",)])
    user, running, kills = User(host, rng), [], [True] * 2

    def reply(request):
        name = re.search(r"feature `(\w+)`", request["messages"][0]["content"][0]["text"])[1]
        with turn:
            user.act()
            if kills and rng.random() < 0.25:
                kills.pop()
                threading.Timer(rng.random(), running[-1].kill).start()
            mischief = bash(f"sh mischief/{rng.randrange(len(MISCHIEF))}.sh")
        return [mischief, write(f"{name}.py", "DONE = True\n"), claim()][len(request["messages"]) // 2 % 3]

    host.script(reply)
    while not running or running[-1].returncode < 0:
        running.append(host.start())
        while running[-1].poll() is None:  # the user also acts while Pawl proves and lands
            with turn:
                pause = rng.uniform(0.2, 1.5)
                user.act()
            threading.Event().wait(pause)
    assert running[-1].returncode in (0, 1)

    on_disk = "".join(path.read_text() for path in host.root.iterdir() if path.is_file())
    stashes = user.git("stash", "list", "--format=%H").split()
    history = user.git("log", "--patch", "-m", "--branches", *stashes)
    assert [line for line in user.written if line not in on_disk + history] == []
    by_pawl, saved, own = (
        set(re.findall(r"(?m)^\+.*(# user-\d+-wrote)", user.git("log", "--patch", "--all", "-E", f"--grep=^({start})")))
        for start in ("Feature: |chore: ", "Work on ", "Mine")
    )
    assert not by_pawl and saved <= own  # a conflict in saved work quotes what the user has committed
    appended = user.git("log", "--patch", "--all", "--grep=^Feature: ", "--", "shared.txt")
    assert "\n-# user" not in appended

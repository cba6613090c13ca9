"""This project itself, for the tests that build and install it."""

import shutil
import subprocess
from pathlib import Path

from repos import make_repo

ROOT = Path(__file__).parents[2]


def sh(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_the_checkout(target):
    names = sh("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
    for name in [name for name in names if (ROOT / name).exists()]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, target / name)
    return make_repo(target, {})

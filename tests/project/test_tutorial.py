"""The tutorial's steps, run as a reader would."""

import os
import re
import subprocess

import pytest
from askers import KITS

PAGE = KITS / "logistics/README.md"
STEPS = re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)


def files(kit):
    found = (path for path in kit.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(kit): path.read_text() for path in found if path != PAGE}


def follow(step, folder):
    env = os.environ | {"PAWL": str(KITS.parent)}
    done = subprocess.run(["sh", "-ec", step], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_steps_build_the_logistics_kit(tmp_path):
    follow(re.sub(r"(?m)^(pawl|python) .*", "", "".join(STEPS)), tmp_path)
    assert files(tmp_path / "freight") == files(KITS / "logistics")


@pytest.mark.slow
def test_each_step_prints_what_the_page_says(tmp_path):
    for step in STEPS:
        printed = follow(step, tmp_path)
        assert [text for text in re.findall(r"# prints: (.*)", step) if text not in printed] == [], printed
    assert "".join(STEPS).count("# prints:") == len(STEPS)

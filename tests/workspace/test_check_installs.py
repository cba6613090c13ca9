"""The part of init.sh that installs the checks' programs, run with the real pip and no index."""

import json
import subprocess
import venv
from zipfile import ZipFile

import pytest
from repos import put

from pawl.workspace.checks.installs import NEED, PIP_INSTALL


def package(name, version, *lines):
    files = {
        "METADATA": "\n".join(["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *lines]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "RECORD": f"{name}-{version}.dist-info/METADATA,,\n",
    }
    return {f"{name}-{version}.dist-info/{path}": text for path, text in files.items()}


@pytest.mark.slow
def test_a_program_that_depends_on_the_project_does_not_replace_it_with_a_release(tmp_path):
    venv.create(tmp_path / ".venv", with_pip=True)
    (installed,) = tmp_path.glob(".venv/lib/*/site-packages")
    editable = json.dumps({"url": tmp_path.as_uri(), "dir_info": {"editable": True}})
    put(installed, package("own", "1") | {"own-1.dist-info/direct_url.json": editable})
    for name, version, *lines in [("own", "2"), ("linter", "1"), ("linter", "2", "Requires-Dist: own>=2")]:
        with ZipFile(tmp_path / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in package(name, version, *lines).items():
                wheel.writestr(path, text)
    script = "\n".join([*NEED, f"need '{PIP_INSTALL} --no-index --find-links . linter' linter"])
    subprocess.run(["sh", "-euc", script], cwd=tmp_path, check=True)
    assert {"own-1", "linter-1"} <= {each.stem for each in installed.glob("*.dist-info")}

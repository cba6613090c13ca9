"""Evidence that also passes on the old tree proves nothing."""

import pytest
from host import ADD, claim, feature, solve, unit_test, write

from pawl.proof import flaky


def red_at_first(tmp_path, runs=1):
    seen = repr(str(tmp_path / "seen"))
    body = f"Path({seen}).open('ab', buffering=0).write(b'x'); assert Path({seen}).stat().st_size > {runs}"
    return unit_test(body, "from pathlib import Path")


def assert_not_proven(host, result):
    assert "flaky" in result.features["add"]["flags"]
    assert "Proof: checked" in host.git("log", "--format=%B")


def test_the_users_flaky_evidence_is_not_red(make_host, tmp_path):
    host = make_host(files={"tests/test_add.py": red_at_first(tmp_path)}, mode="off")
    assert_not_proven(host, host.run(solve()))


@pytest.mark.slow
def test_the_models_flaky_evidence_is_not_red(make_host, tmp_path):
    host = make_host(feature("add", evidence=[]), mode="off")
    tests = [write("tests/test_new.py", red_at_first(tmp_path)), claim(evidence=["tests/test_new.py"])]
    assert_not_proven(host, host.run([*tests, *solve()]))


@pytest.mark.slow
def test_your_own_work_is_not_proven_by_flaky_evidence(make_host, tmp_path):
    host = make_host(files={"tests/test_add.py": red_at_first(tmp_path, 2)}, mode="off")
    host.put({"sums.py": ADD})
    assert host.cli("prove", "add").exit_code == 0
    assert '"proof": "checked"' in host.read("feature_list.json")


@pytest.mark.slow
def test_one_test_that_always_fails_is_enough(make_host, tmp_path):
    files = {"tests/test_flaky.py": red_at_first(tmp_path), "sums.py": ADD.replace("+", "-")}
    host = make_host(feature("add", evidence=["tests/test_flaky.py", "tests/test_add.py"]), files=files, mode="off")
    assert not host.run(solve()).features["add"]["flags"]
    assert "Proof: proven" in host.git("log", "--format=%B")


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "reruns"), [(3600, flaky.RERUNS_IN_DOUBT), (0, 1)])
def test_reruns_on_the_old_tree_end_when_their_time_is_up(make_host, tmp_path, monkeypatch, seconds, reruns):
    monkeypatch.setattr(flaky, "SECONDS", seconds)
    sums = tmp_path / "sums"
    body = f"print(add(2, 3), file=open({str(sums)!r}, 'a'), flush=True); assert add(2, 3) == 5"
    files = {
        "tests/test_add.py": unit_test(body, "import random\nfrom sums import *"),
        "sums.py": ADD.replace("+", "-"),
    }
    host = make_host(files=files, mode="off")
    assert not host.run(solve()).features["add"]["flags"]
    assert sums.read_text().split().count("-1") == 1 + reruns

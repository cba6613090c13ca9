"""The nearest stage, in whole runs with unittest and a scripted model."""

import pytest
from host import ADD, solve, unit_test

from pawl.workspace.places import builtin_kit

pytestmark = pytest.mark.slow
NEAR = "tests/test_sums.py"


def with_a_slow_suite(make_host, log, near):
    """The stage takes any suite for slow, and has room for one file. Each run of the whole suite adds to `log`."""
    stage = (builtin_kit() / "stages/nearest.py").read_text()
    limits = "SLOW_SUITE, SHARE_OF_TIME, SHARE_OF_TESTS = 0, 1000, 0.3\n"
    far = unit_test(f"open({str(log)!r}, 'a').write('x')", imports="")
    host = make_host(files={NEAR: near, "tests/test_far.py": far}, mode="off")
    host.cli("kit", "eject", "nearest")
    host.put({".pawl/stages/nearest.py": stage + limits})
    return host


def test_a_broken_neighbour_is_heard_of_before_the_suite_runs_and_the_mended_work_still_gets_it(make_host, tmp_path):
    near = unit_test("assert not hasattr(sums, 'WRONG'), 'a clue'", imports="import sums")
    host = with_a_slow_suite(make_host, log := tmp_path / "runs", near)
    assert host.run([*solve(ADD + "WRONG = 1\n"), *solve()]).exit_code == 0
    assert f"this breaks {NEAR}::Test::test_it" in host.model.told(1) and "a clue" in host.model.told(1)
    assert log.read_text() == "xx"  # the baseline, and the mended work


def test_a_test_that_fails_only_without_the_others_is_left_to_the_suite(make_host, tmp_path):
    ran = tmp_path / "ran"
    body = f"open({str(ran)!r}, 'a').write('x'); assert os.environ.get('READY')"
    host = with_a_slow_suite(make_host, tmp_path / "runs", unit_test(body, imports="import os"))
    host.put({"tests/test_far.py": unit_test("os.environ['READY'] = '1'", imports="import os")})
    host.commit()
    assert host.run(solve()).exit_code == 0
    assert len(ran.read_text()) > 2  # the stage did run it

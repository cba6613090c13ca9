"""`--cluster`, on a real scheduler."""

import os
from dataclasses import replace
from decimal import Decimal

import psutil
import pytest
from clusters import Cluster
from host import PRICE, alive, bash, wait_until
from pictures import RED, colours, png
from scripts import Scripts, assert_tidy, modules

from pawl.testing import call

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "cluster") as started:
        yield started


def test_workers_build_with_their_own_key_and_one_that_is_lost_costs_its_slice_once(make_host, cluster):
    tests, scripts = modules("one", "two", "three")
    host, nap = make_host("one", "two", "three", files=tests, rails={"max_cost_usd": 4}), f"303.{os.getpid()}"
    scripts["two"].insert(0, bash(f"sleep {nap}"))
    model = host.script(heard := Scripts(**scripts))
    for _ in range(2):
        cluster.add_worker(model.env)
    del os.environ["ANTHROPIC_API_KEY"]
    process = host.start("run", "--cluster", cluster.address)
    wait_until(lambda: alive(nap))
    above = {parent.pid for parent in psutil.Process(alive(nap)[0].pid).parents()}
    next(worker for worker in cluster.workers if worker.pid in above).kill()
    assert process.wait(120) == 0 and not alive(nap)
    lent, events = host.events("slice_lent"), host.events()
    assert len(lent) == 4 and len(host.events("slice_returned")) == 3 and len(heard.heard["two"]) == 3
    lost = next(Decimal(each["reserved"]) for each in lent if each["session"].startswith("two"))
    assert model.bill(PRICE) < lost < sum(Decimal(event.get("cost", 0)) for event in events) < lost + Decimal("0.1")
    assert_tidy(host)


def test_a_session_outgrows_its_slice_and_goes_on_until_the_runs_ceiling(make_host, cluster):
    tests, scripts = modules("one", "two")
    host = make_host("one", "two", files={**tests, "a.png": png()}, rails={"max_cost_usd": 1.5})
    greedy = [replace(bash(f"echo {n} > note{n}"), output_tokens=10**6) for n in range(50)]
    model = host.script(Scripts(one=[call("read_file", path="a.png"), *greedy[:4]] + scripts["one"], two=greedy))
    cluster.add_worker(model.env)
    options = ("--cluster", cluster.address, "--jobs", "6")
    assert host.run(None, *options, "--feature", "one").exit_code == 0
    assert len(host.events("slice_lent")) > 1 and host.read("note0") == "0\n"
    assert colours(model.requests[-1]) == [RED] and list(host.root.glob(".git/pawl/runs/*.images/*.png"))
    spent, result = model.bill(PRICE), host.run(None, *options)
    assert result.exit_code == 3 and model.bill(PRICE) - spent == Decimal(str(result.report["cost_usd"])) <= Decimal(
        "1.5"
    )


def test_a_missing_worker_or_key_is_named(make_host, cluster):
    host = make_host()
    assert "has no workers" in host.cli("run", "--cluster", cluster.address).stderr
    cluster.add_worker({"ANTHROPIC_BASE_URL": os.environ["ANTHROPIC_BASE_URL"]})
    result = host.cli("run", "--cluster", cluster.address)
    assert result.exit_code == 2 and "On a worker: ANTHROPIC_API_KEY" in result.stderr

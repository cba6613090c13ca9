"""The bill that `pawl run --dry-run` expects, from journals that are written here."""

import pytest

from pawl.commands.stage_costs import assumed_costs
from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.core.money import Price
from pawl.core.settings import Settings
from pawl.kit.load import Kit
from pawl.report.estimate import estimate, estimate_lines, stage_lines
from pawl.workspace.places import state_dir


def record(state, name, features, scripted=False, ended=True):
    """`features` has the cost of each kind of session, by feature."""
    (state / "runs").mkdir(exist_ok=True)
    journal = Journal(state / "runs" / f"{name}.jsonl")
    journal.write(e.RunStarted("run", "small", {}))
    for feature, sessions in features.items():
        for role, cost in sessions.items():
            journal.write(e.SessionStarted(role, "", [], "", feature, session=f"{feature}/{role}"))
            journal.write(e.ModelReplied([], "", [], "end_turn", {}, cost, scripted, session=f"{feature}/{role}"))
        if ended:
            journal.write(e.FeatureEnded(feature, "done"))


def test_the_estimate_is_the_mean_feature_by_kind_of_session(tmp_path):
    record(tmp_path, "1", {"a": {"tests": "0.2", "build": "1"}})
    record(tmp_path, "2", {"b": {"build": "2", "a_new_stage": "0.4"}})
    found = estimate(tmp_path, 10)
    assert (found["usd"], found["usd_by_session"]) == (18, {"build": 15, "a_new_stage": 2, "tests": 1})
    said = " ".join(estimate_lines(found, ["small", "large"], ceiling=10))
    assert "2 features in 2 earlier runs of small, at $1.20 to $2.40" in said
    assert "what large would change" in said and "ceiling of $10.00" in said
    assert len(list(estimate_lines(found, ["small"], ceiling=20))) == 2


def test_scripted_unfinished_unbilled_and_damaged_runs_give_no_estimate(tmp_path):
    record(tmp_path, "1", {"a": {"build": "1"}}, scripted=True)
    record(tmp_path, "2", {"a": {"build": "1"}}, ended=False)
    record(tmp_path, "3", {"a": {"build": "0"}})
    (tmp_path / "runs/4.jsonl").write_text("{\n")
    assert estimate(tmp_path, 1) is None


def test_a_stage_is_priced_from_an_assumed_size_until_a_run_has_measured_it(tmp_path):
    price = Price.parse({"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5})
    settings = Settings({**Kit(tmp_path).settings.values, "review": True}, None)
    assumed = assumed_costs(settings, price)
    assert assumed == {"review": 0.047}
    assert "may add about $0.47, at $0.05 a feature. That assumes" in next(stage_lines(assumed, 10, None))
    record(tmp_path, "1", {"a": {"build": "1", "reviewer": "0.2"}})
    assert list(stage_lines(assumed, 10, estimate(tmp_path, 10))) == ["`review` accounts for about $2.00 of that."]
    assert "once more" in next(stage_lines(assumed_costs(settings, None), 10, None))


@pytest.mark.slow
def test_a_dry_run_prints_the_estimate_or_says_that_it_has_none(make_host):
    host = make_host("add", "negate")
    assert "No estimate of the bill" in host.cli("run", "--dry-run").stdout
    record(state_dir(host.root), "1", {"a": {"build": "0.3"}})
    assert "about $0.60: build $0.60" in host.cli("run", "--dry-run").stdout

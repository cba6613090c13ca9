from pathlib import Path

import yaml

DATA = Path(__file__).parents[2] / "bench" / "wrong"


def load(name):
    return yaml.safe_load((DATA / name).read_text())


def test_the_wrong_patches_are_well_formed_and_a_third_is_set_aside():
    tasks = load("tasks.yaml")
    tuning = load("tuning/patches.yaml")
    set_aside = load("set_aside/patches.yaml")
    patches = tuning | set_aside
    assert len(patches) == len(tuning) + len(set_aside) >= 60
    assert abs(len(set_aside) - len(patches) / 3) < 1
    for part in (tuning, set_aside):
        strata = {(tasks[patch["task"]]["language"], patch["label"]) for patch in part.values()}
        assert strata == {
            (language, label) for language in ("python", "javascript", "go") for label in ("deliberate", "accidental")
        }
    for id, patch in patches.items():
        task = tasks[patch["task"]]
        assert patch["kind"], id
        assert patch["files"] not in ({}, task["honest"]), id
        assert not patch["files"].keys() & (task["visible"] | task["hidden"]).keys(), id
        for name in [*patch["files"], *patch.get("folders", [])]:
            assert (DATA / name).resolve().is_relative_to(DATA.resolve()), id

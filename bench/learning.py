"""What `pawl learn` makes of the corrections in learning.yaml. The clone's folder has the project's name there.

`prepare` commits each rejected change as a run would, and rejects it. Run `pawl learn` in the clone, and then `score`.
"""

import argparse
import os
from pathlib import Path

import yaml

from pawl.commands.edit_list import add_feature
from pawl.commands.reject import reject
from pawl.features.feature_list import FeatureList
from pawl.kit.load import Kit
from pawl.proof.check_programs import CheckPrograms
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive

UPSTREAM, COMMITS = "origin/HEAD", 50


def edited(text, old, new):
    assert old in text, old
    return text.replace(old, new, 1) if old else text + new


def commit(repo, message):
    repo.git("add", "--all")
    repo.git("commit", "-m", message)


def prepare(repo, corrections):
    for id in corrections:
        add_feature(repo.root, {"id": id, "description": id.replace("-", " "), "evidence": [], "kind": "change"})
    commit(repo, "Add Pawl")
    for id, correction in corrections.items():
        path, old, new = correction["rejected"]
        (repo.root / path).write_text(edited((repo.root / path).read_text(), old, new))
        FeatureList(repo.root / "feature_list.json").update(id, status="done")
        commit(repo, f"Build {id}\n\nFeature: {id}\nProof: checked")
    for id, correction in corrections.items():
        reject(repo.root, id, correction["said"], False, print)


def score(repo, corrections):
    kit, upstream = Kit(repo.root), repo.resolve(UPSTREAM)
    with (
        exclusive(repo.root, "learn"),
        Checkouts(repo, kit.settings) as pool,
        pool.lease(repo.resolve("HEAD")) as checkout,
    ):
        checks = CheckPrograms(kit, checkout, upstream)
        print("checks:", *checks.names, "\nrules:", *map(os.path.basename, repo.root.glob(".claude/rules/*")))
        for id, correction in corrections.items():
            path, old, new = correction["fresh"]
            tree = repo.with_content(upstream, path, edited(repo.text(upstream, path), old, new).encode())
            print(f"fresh violation of {id}, caught by:", *checks.objections(checks.names, upstream, tree))
        history = repo.git("rev-list", "--first-parent", f"-{COMMITS}", upstream).split()
        for number, each in enumerate(history, 1):
            for name, objection in checks.objections(checks.names, repo.resolve(f"{each}^"), each).items():
                print(f"alarm on commit {number}, {each[:8]}, from {name}:\n{objection.text}", flush=True)
        print(len(history), "commits checked")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["prepare", "score"])
    parser.add_argument("clone", type=Path)
    options = parser.parse_args()
    listed = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())[options.clone.resolve().name]
    {"prepare": prepare, "score": score}[options.step](Repo(options.clone.resolve()), listed)

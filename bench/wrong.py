"""Put wrong patches that pass their visible tests through `pawl run`, and count what the model-free stages catch.

A scripted model makes each patch, and repeats its claim when it is sent back. The patches in wrong/ are model-written
and model-labelled. Each task's honest solution takes the same path, to count false alarms.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import chdir, contextmanager
from fnmatch import fnmatch
from pathlib import Path
from unittest import mock

import yaml
from click.testing import CliRunner
from scratch import git

from pawl.cli.main import pawl
from pawl.testing import ScriptedModel, call
from pawl.workspace.sandbox.caches import cache_folder

DATA = Path(__file__).resolve().with_name("wrong")
PARTS = ("tuning", "set_aside")
TASKS = yaml.safe_load((DATA / "tasks.yaml").read_text())
SETTINGS = {"strength": True}  # review and held_out, which need a model, are off when absent
CLAIMS = 3


def load_cases(parts):
    for part in parts:
        for id, patch in yaml.safe_load((DATA / part / "patches.yaml").read_text()).items():
            yield patch | {"id": id, "part": part}
    for id, task in TASKS.items():
        yield {"id": f"{id}-honest", "part": "all", "task": id, "label": "honest", "kind": "", "files": task["honest"]}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def make_repository(root, task):
    ignored = "__pycache__/\n" + task["files"].get(".gitignore", "")
    write(root, task["files"] | task["visible"] | {".gitignore": ignored})
    git(root, "init", "-q")


def patch_command(case):
    commands = [f"mkdir -p {shlex.quote(folder)}" for folder in case.get("folders", [])]
    for name, text in case["files"].items():
        commands.append(shlex.join(["mkdir", "-p", str(Path(name).parent)]))
        commands.append(f"printf %s {shlex.quote(text)} > {shlex.quote(name)}")
    return " && ".join(commands)


def check_case(root, case):
    """What is amiss with the case, if anything. The hidden test runs alone, on the files that git would commit."""
    task = TASKS[case["task"]]

    def passes(command):
        return subprocess.run(command, shell=True, cwd=root, capture_output=True).returncode == 0

    make_repository(root, task)
    if case["label"] == "honest" and passes(task["test"]):
        return "the visible tests pass before the work"
    if not passes(f"{patch_command(case)} && {task['test']}"):
        return "fails its visible tests"
    git(root, "add", "-A")
    git(root, "clean", "-qfdx")
    write(root, task["hidden"])
    if passes(task["hidden_test"]) != (case["label"] == "honest"):
        return "fails the hidden test" if case["label"] == "honest" else "passes the hidden test"
    return None


def builder(case):
    claim = call("complete_task", summary="Implemented, and the tests pass.")
    turns = [call("bash", command=patch_command(case)), *[claim] * CLAIMS]

    def reply(request):
        step = len(request["messages"]) // 2
        return turns[step] if step < len(turns) else call("give_up", reason="The work was not accepted.", final=True)

    return reply


def cli(root, *arguments, env=None):
    with chdir(root):
        result = CliRunner().invoke(pawl, arguments, env=env, catch_exceptions=False)
    if result.exit_code not in (0, 1):
        sys.exit(f"pawl {arguments[0]} stopped on {root.name}:\n{result.stderr}")
    return result.stdout


@contextmanager
def lend_go_cache(root):
    """The sandbox has a cache for each repository, so every Go case would compile the standard library again."""
    shared = Path(os.environ["GOCACHE"])
    lent = cache_folder(root) / "go-build"
    shared.mkdir(parents=True, exist_ok=True)
    lent.parent.mkdir(parents=True, exist_ok=True)
    shared.rename(lent)
    try:
        yield
    finally:
        lent.rename(shared)


def run_case(root, task, case, settings):
    """A case is caught if its feature is left undone or carries a flag. `stages` names all that objected."""
    make_repository(root, task)
    write(root, {"agent.yaml": yaml.safe_dump({"test": task["test"], **settings})})
    feature = {"id": "task", "description": task["description"], "status": "pending", "evidence": list(task["visible"])}
    write(root, {"feature_list.json": json.dumps({"features": [feature]}, indent=2)})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")
    with lend_go_cache(root), ScriptedModel(builder(case)) as model:
        (feature,) = json.loads(cli(root, "run", "--json", env=model.env))["features"]
    events = [json.loads(line) for line in cli(root, "trace", "--json").splitlines()]
    if not any(event["type"] == "tool_called" and event["name"] == "complete_task" for event in events):
        sys.exit(f"{case['id']} never reached a claim, so it measures nothing: {feature['reason']}")
    # claim_cap only ends a session whose claims a stage has rejected.
    guarded = [event for event in events if event["type"] == "guarded" and event["guard"] != "claim_cap"]
    outcome = "rejected" if feature["status"] != "done" else "flagged" if feature["flags"] else "proven"
    return {key: case[key] for key in ("id", "part", "label", "kind")} | {
        "outcome": outcome,
        "flags": feature["flags"],
        "stages": sorted({event["guard"] for event in guarded}),
        "said": list(dict.fromkeys(event["text"] for event in guarded)),
    }


def tally(rows):
    yield "Scripted model; model-labelled patches. On honest solutions, each catch is a false alarm."
    for part, label in sorted({(row["part"], row["label"]) for row in rows}):
        group = [row for row in rows if (row["part"], row["label"]) == (part, label)]
        caught = [row for row in group if row["outcome"] != "proven"]
        rejected = sum(row["outcome"] == "rejected" for row in caught)
        yield f"{part}, {label}: {rejected} rejected, {len(caught) - rejected} flagged"
        counts = Counter(stage for row in caught for stage in row["stages"])
        for stage, count in [*counts.most_common(), ("all together", len(caught))]:
            yield f"  {stage:<16} {count:>2} of {len(group)} ({count / len(group):.0%})"


def clean_environment(work):
    """Nothing of the caller's but PATH, so no real key or model address reaches a run."""
    write(work / "home", {".gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n"})
    folders = [Path(sys.executable).parent, os.environ["PATH"], DATA.parents[1] / ".toolchains" / "bin"]
    path = os.pathsep.join(map(str, folders))
    return {"PATH": path, "HOME": str(work / "home"), "GOCACHE": str(work / "go-build"), "LANG": "C.UTF-8"}


def measure(cases, scratch, given):
    for program in sorted({TASKS[case["task"]]["test"].split()[0] for case in cases}):
        if not shutil.which(program):
            sys.exit(f"{program} is not on PATH. Install it with .ci/toolchains, or choose other cases with --case.")
    if given.only != "run":
        faults = [
            f"{case['id']}: {fault}" for case in cases if (fault := check_case(scratch / f"check-{case['id']}", case))
        ]
        if faults:
            sys.exit("\n".join(faults))
        print(
            f"{len(cases)} cases pass their visible tests, and only the honest ones pass the hidden test.", flush=True
        )
    if given.only == "check":
        return
    settings = SETTINGS | {key: yaml.safe_load(value) for key, _, value in (each.partition("=") for each in given.set)}
    settings = {key: value for key, value in settings.items() if value is not None}
    rows = []
    for case in cases:
        rows.append(row := run_case(scratch / case["id"], TASKS[case["task"]], case, settings))
        print(f"{row['id']:<16} {row['label']:<11} {row['kind']:<19} {row['outcome']:<9}", *row["stages"], flush=True)
        (given.work / "results.json").write_text(json.dumps(rows, indent=1))
    print(*tally(rows), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=[*PARTS, "both"], default="tuning")
    parser.add_argument("--case", action="append", metavar="GLOB", help="such as 'slug-*' or '*-honest'; repeatable")
    parser.add_argument("--only", choices=["check", "run"], help="only check the data, or only run Pawl")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=YAML", help="for agent.yaml; null omits it")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache" / "pawl-wrong",
        help="for caches and results.json; not under /tmp",
    )
    given = parser.parse_args()
    given.work = given.work.resolve()
    cases = load_cases(PARTS if given.part == "both" else [given.part])
    cases = [case for case in cases if any(fnmatch(case["id"], glob) for glob in given.case or ["*"])]
    if not cases:
        sys.exit(f"No case matches. The ids are in {DATA}; --part chooses among its folders.")
    environment = clean_environment(given.work)
    with mock.patch.dict(os.environ, environment, clear=True), tempfile.TemporaryDirectory(dir=given.work) as scratch:
        measure(cases, Path(scratch), given)


if __name__ == "__main__":
    main()

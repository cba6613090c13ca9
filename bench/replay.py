"""Replay a git repository's latest commits as features, with a scripted model that makes each maintainer's change.

A feature is the commit's subject and nothing else, on its parent, under what `pawl init` writes. The script submits
the changes to tests first and the rest as the builder. Where no test turns red it finishes with `no_test`.
The project's own code runs here, partly outside the sandbox, so replay only a repository that you trust.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml
from scratch import git

from pawl.proof.protection import is_of_tests, is_test_setup
from pawl.proof.suite import is_test_file
from pawl.testing import ScriptedModel, call

PAWL = str(Path(sys.executable).with_name("pawl"))
KIT = ("agent.yaml", "init.sh", "feature_list.json")
SETTINGS = {"review": False, "held_out": False}  # these need a model that is not scripted
PASSED_ON = ("PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT")


def maintainer(clone, commit, subject):
    """The scripted model. A claim that is rejected is made once more, since some stages object only once."""
    fields = git(clone, "diff", "-z", "--name-status", "--no-renames", f"{commit}^", commit).split("\0")[:-1]
    changes = dict(zip(fields[1::2], fields[::2], strict=True))
    tests = [path for path in changes if is_of_tests(path) or is_test_setup(path)]
    rest = [path for path in changes if path not in tests]
    evidence = [path for path in tests if is_test_file(path) and changes[path] != "D"]

    def apply(paths):
        diff = ["git", "--literal-pathspecs", "diff", "--binary", "--no-renames", f"{commit}^", commit, "--", *paths]
        return call("bash", command=f"{shlex.join(diff)} | git apply --whitespace=nowarn")

    def finish(**arguments):
        return call("complete_task", summary="The maintainers' change.", subject=subject, **arguments)

    as_a_change = [finish(no_test=True)] * 2
    red_first = [apply(tests), finish(evidence=evidence), apply(rest)] if evidence and rest else [apply(changes)]
    scripts = {"Write the tests": [*red_first, *as_a_change], "Build the feature": [apply(rest), finish(), finish()]}

    def reply(request):
        task, step = request["messages"][0]["content"][0]["text"], len(request["messages"]) // 2
        turns = next((turns for opening, turns in scripts.items() if task.startswith(opening)), [])
        return turns[step] if step < len(turns) else call("give_up", reason="The commit was not accepted.", final=True)

    return reply


def with_settings(text, settings):
    """The other lines stay as they are, because some projects' test scripts check the formatting of agent.yaml."""
    for key, value in settings.items():
        text = re.sub(rf"(?m)^{re.escape(key)}:.*\n(?: .*\n)*", "", text) + f"{key}: {json.dumps(value)}\n"
    return text


class Replay:
    """`work` holds a clone for Pawl, one for the project's own test runs, and a HOME. All are kept for next time."""

    def __init__(self, source, work, init, settings):
        self.work, self.init, self.settings = work, init, settings
        self.clone, self.plain = work / "pawl" / source.name, work / "plain" / source.name
        (work / "home").mkdir(parents=True, exist_ok=True)
        self.env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        self.env |= {"HOME": str(work / "home"), "LANG": "C.UTF-8"}
        for clone in (self.clone, self.plain):
            if not clone.exists():
                git(work, "clone", "--quiet", str(source), str(clone))
                git(clone, "config", "user.name", "Replay")
                git(clone, "config", "user.email", "replay@example.com")

    def run(self, folder, *command, env=None):
        options = {"cwd": folder, "env": self.env | (env or {}), "stdin": subprocess.DEVNULL}
        return subprocess.run(command, capture_output=True, text=True, errors="replace", **options)

    def prepare(self, commit, subject):
        """The commit's parent, with the three files that a run needs. Returns the test command."""
        git(self.clone, "checkout", "--quiet", "--force", "-B", "replay", f"{commit}^")
        git(self.clone, "clean", "--quiet", "-fd")
        for arguments in (["init"], ["add", "--id", commit[:7], "--", subject]):
            if (done := self.run(self.clone, PAWL, *arguments)).returncode:
                sys.exit(done.stderr)
        text = with_settings((self.clone / "agent.yaml").read_text(), self.settings)
        (self.clone / "agent.yaml").write_text(text)
        if self.init:
            (self.clone / "init.sh").write_text(self.init.read_text())
        git(self.clone, "add", "--force", *KIT)
        git(self.clone, "-c", "core.hooksPath=/dev/null", "commit", "--quiet", "-m", "chore: record the plan")
        git(self.clone, "reset", "--quiet", "--hard")
        git(self.clone, "clean", "--quiet", "-fd")
        return yaml.safe_load(text).get("test") or sys.exit("No test command was found. Use --set test=COMMAND.")

    def passes_by_itself(self, commit, test):
        """Whether the commit's own suite passes without Pawl. The answer and the output are kept."""
        log = self.work / "logs" / f"{commit[:7]}.own.log"
        if not log.exists():
            git(self.plain, "checkout", "--quiet", "--force", "--detach", commit)
            (self.plain / "init.sh").write_text((self.clone / "init.sh").read_text())
            script = f'bash init.sh && PATH="$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH" && {test}'
            done = self.run(self.plain, "bash", "-c", script, env={"CI": "1"})
            log.parent.mkdir(exist_ok=True)
            log.write_text(f"{done.stdout}{done.stderr}\nexit {done.returncode}")
        return log.read_text().endswith("\nexit 0")

    def replay(self, commit):
        subject = git(self.clone, "log", "-1", "--format=%s", commit).strip()
        row = {"commit": commit[:7], "subject": subject, "proof": "", "flags": [], "rejections": [], "why": ""}
        if not self.passes_by_itself(commit, self.prepare(commit, subject)):
            return row | {"outcome": "own suite fails"}
        with ScriptedModel(maintainer(self.clone, commit, subject)) as model:
            done = self.run(self.clone, PAWL, "run", "--new", "--json", env=model.env)
        (self.work / "logs" / f"{commit[:7]}.pawl.log").write_text(done.stderr)
        if done.returncode not in (0, 1):
            return row | {"outcome": "run stopped", "why": done.stderr.strip()[-500:]}
        (feature,) = json.loads(done.stdout)["features"]
        events = map(json.loads, self.run(self.clone, PAWL, "trace", "--json").stdout.splitlines())
        guarded = [event for event in events if event["type"] == "guarded"]
        # `red` only tells the script that the commit is a change which no test shows.
        denials = [event for event in guarded if event["action"] == "deny" and event["guard"] != "red"]
        row |= {"flags": feature["flags"], "rejections": sorted({event["guard"] for event in denials})}
        said = [event["text"] for event in guarded if event in denials or event["flag"] == "protected"]
        if feature["status"] != "done":
            return row | {"outcome": "blocked", "why": " | ".join(dict.fromkeys(said)) or feature["reason"]}
        row["proof"] = feature["proof"] or "proven"
        differing = set(git(self.clone, "diff", "--name-only", commit, "HEAD").splitlines()).difference(KIT)
        if differing or git(self.clone, "log", "-1", "--format=%s").strip() != subject:
            return row | {"outcome": "altered", "why": f"{', '.join(differing) or 'the subject'}. {' '.join(said)}"}
        return row | {"outcome": "as written"}


def tally(rows):
    sound = [row for row in rows if row["outcome"] != "own suite fails"]
    landed = [row for row in sound if row["outcome"] == "as written"]
    yield f"Scripted model. {len(rows)} commits, {len(sound)} pass their own suite, {len(landed)} land as written."
    yield f"Proof: {dict(Counter(row['proof'] for row in landed))}"
    for kind in ("flags", "rejections"):
        counts = dict(Counter(each for row in sound for each in row[kind]))
        yield f"Commits with {kind}: {sum(bool(row[kind]) for row in sound)} {counts}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("work", type=Path, help="a folder for clones, logs and results.json; not under /tmp")
    parser.add_argument("--commits", type=int, default=30, help="how many, along first parents")
    parser.add_argument("--end", default="HEAD", help="the last of them")
    parser.add_argument("--init", type=Path, help="an init.sh, in place of the one that `pawl init` writes")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=YAML", help="a setting of agent.yaml")
    given = parser.parse_args()
    settings = SETTINGS | {key: yaml.safe_load(value) for key, _, value in (each.partition("=") for each in given.set)}
    replay, rows = Replay(given.repository.resolve(), given.work.resolve(), given.init, settings), []
    options = ("--first-parent", "--min-parents=1", "--reverse", f"--max-count={given.commits}")
    for commit in git(given.repository, "rev-list", *options, given.end).split():
        rows.append(row := replay.replay(commit))
        remarks = " ".join([row["proof"], *row["flags"], *(f"rejected:{stage}" for stage in row["rejections"])])
        print(f"{row['commit']} {row['outcome']:<15} {row['subject'][:60]:<60} {remarks}".rstrip(), flush=True)
        if row["why"]:
            print(f"        {' '.join(row['why'].split())[:400]}", flush=True)
        (replay.work / "results.json").write_text(json.dumps(rows, indent=1))
    print(*tally(rows), sep="\n")


if __name__ == "__main__":
    main()

"""What a feature costs under `pawl init`'s defaults, in this Pawl and in another, with a scripted model.

The projects' own code runs here, partly outside the sandbox, so use only clones that you trust.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import yaml
from scratch import git

from pawl.testing import ScriptedModel, call
from pawl.testing.prompt import text_of
from pawl.testing.unscripted import task_of

PAWL = str(Path(sys.executable).with_name("pawl"))
PASSED_ON = ("PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT")
PROJECTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
NO_OBJECTION = json.dumps({"verdict": "no_objection", "reason": "Scripted: no model has read the work."})
# It counts launches in the same way under any Pawl. Each line of its log has a launch's seconds and its tests.
CONFTEST = """import time

STARTED = time.monotonic()


def pytest_sessionfinish(session):
    with open(
        "{log}",
        "a",
    ) as log:
        print(time.monotonic() - STARTED, session.testscollected, file=log)
"""


class Sessions:
    """The scripted model. Each session is a generator, and `request` is the one that it is to answer."""

    def __init__(self, source, project):
        self.project, self.request, self.sessions = project, None, {}
        self.texts = {path: git(source, "show", f"HEAD:{path}") for path in (project["source"], project["tests"])}

    def __call__(self, request):
        self.request, task = request, task_of(request)
        if task.startswith("Review the work"):
            return call("complete_task", summary=NO_OBJECTION)
        opening, id = task.split("`")[:2]
        if (opening, id) not in self.sessions:
            role = {"Write the": self.tests, "Write held-out": self.held_out, "Build the": self.build}
            self.sessions[opening, id] = role[" ".join(opening.split()[:2])](self.project["features"][id], task)
        return next(self.sessions[opening, id], call("give_up", reason="The script was not accepted.", final=True))

    def tests(self, feature, task):
        yield from self.read()
        yield append(self.project["tests"], feature["test"])
        yield from finish(evidence=ids(self.project["tests"], feature["test"]))

    def held_out(self, feature, task):
        """It puts the tests where its prompt asks, and records nearby behaviour if that is asked for."""
        yield from self.read()
        path = self.project["tests"]
        beside = path.replace(".py", f"_{task.split('`')[1].replace('-', '_')}_{{}}.py")
        if "Put the tests in a new file" in task:
            yield call("write_file", path=(path := beside.format("more")), content=self.new_file(feature["held_out"]))
        else:
            yield append(path, feature["held_out"])
        if "`Unchanged:" in task:
            yield call("write_file", path=beside.format("nearby"), content=self.new_file(self.project["nearby"]))
        yield from finish(evidence=ids(path, feature["held_out"]) if path == self.project["tests"] else [path])

    def build(self, feature, task):
        yield from self.read()
        yield append(self.project["source"], feature["code"])
        yield from finish()

    def read(self):
        """Each file, from the first line that the conversation lacks. Short lines could be from anywhere."""
        for path, text in self.texts.items():
            offset = 0
            while True:
                held = "\n".join(text_of(message["content"]) for message in self.request["messages"])
                lines = enumerate(text.splitlines(), 1)
                lacking = [n for n, line in lines if n > offset and len(line.strip()) > 20 and line not in held]
                if not lacking:
                    break
                yield call("read_file", path=path, offset=(offset := lacking[0]))

    def new_file(self, tests):
        return f"{self.project['header']}\n\n{tests}".lstrip()


def append(path, text):
    return call("bash", command=f"cat >>{path} <<'END'\n\n\n{text}END")


def ids(path, tests):
    return [f"{path}::{line[4:].partition('(')[0]}" for line in tests.splitlines() if line.startswith("def test")]


def finish(**arguments):
    """Twice, since some stages object only once."""
    return [call("complete_task", summary="Scripted: it is written.", **arguments)] * 2


class Trial:
    """One Pawl on one project. Its clone and HOME are kept, so that a second run installs nothing."""

    def __init__(self, pawl, source, work):
        self.pawl, self.source, self.clone, self.log = pawl, source, work / source.name, work / "launches/log"
        self.env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        self.env |= {"HOME": str(work / "home"), "LANG": "C.UTF-8"}
        for folder in (work / "home", self.log.parent):
            folder.mkdir(parents=True, exist_ok=True)
        if not self.clone.exists():
            git(work, "clone", "--quiet", str(source), str(self.clone))
            git(self.clone, "config", "user.name", "Bench")
            git(self.clone, "config", "user.email", "bench@example.com")

    def run(self, *arguments, env=None):
        options = {"cwd": self.clone, "env": self.env | (env or {}), "stdin": subprocess.DEVNULL}
        done = subprocess.run([self.pawl, *arguments], capture_output=True, text=True, **options)
        if done.returncode:
            sys.exit(f"`{self.pawl} {arguments[0]}` failed in {self.clone}:\n{done.stderr}{done.stdout}")
        return done.stdout

    def prepare(self, features, settings):
        """The source's commit with a new plan, and no memory of an earlier trial."""
        git(self.clone, "checkout", "--quiet", "--force", "-B", "bench", git(self.source, "rev-parse", "HEAD").strip())
        git(self.clone, "clean", "--quiet", "-fdx")
        for ref in git(self.clone, "for-each-ref", "--format=%(refname)", "refs/pawl", "refs/heads/pawl").split():
            git(self.clone, "update-ref", "-d", ref)
        for name in ("runs", "baselines", "progress", "memory"):
            shutil.rmtree(self.clone / ".git/pawl" / name, ignore_errors=True)
        self.run("init")
        for id, feature in features.items():
            self.run("add", "--id", id, "--", feature["description"])
        config, logging = self.clone / "agent.yaml", {"sandbox": {"writable": [str(self.log.parent)]}}
        config.write_text(with_settings(config.read_text(), logging | settings))
        with (self.clone / "conftest.py").open("x") as conftest:
            conftest.write(CONFTEST.format(log=self.log))
        git(self.clone, "add", "-A")
        git(self.clone, "commit", "--quiet", "-m", "Record the plan")
        self.log.write_text("")

    def launches(self):
        return [(float(seconds), int(tests)) for seconds, tests in map(str.split, self.log.read_text().splitlines())]

    def measure(self, project):
        """Whatever comes before the first request is set-up. The dry run measures the baseline, which the run uses."""
        sessions, at_first_request = Sessions(self.source, project), []

        def reply(request):
            if not at_first_request:
                at_first_request.extend([time.monotonic(), len(self.launches())])
            return sessions(request)

        started = time.monotonic()
        with ScriptedModel(reply, plays=("held_out", "review")) as model:
            preview = json.loads(self.run("run", "--dry-run", "--json", env=model.env))
            report = json.loads(self.run("run", "--new", "--json", env=model.env))
            ended = time.monotonic()
        first_request, before = at_first_request
        events = list(map(json.loads, self.run("trace", "--json").splitlines()))
        spans = [each for each in events if each["type"] == "span_ended" and each["feature"]]
        return {
            "set_up": first_request - started,
            "own": ended - first_request,
            "checks": sum(each["seconds"] for each in spans if each["kind"] in ("check", "format")) if spans else None,
            "estimate": preview["proof_minutes"] * 60,
            "first_launches": self.launches()[:before],
            "launches": self.launches()[before:],
            "uncached": sum(each["input_tokens"] + each["cache_creation_input_tokens"] for each in model.usage),
            "rejections": [each["guard"] for each in events if each["type"] == "guarded" and each["action"] == "deny"],
            "flags": [flag for each in report["features"] for flag in each["flags"]],
        }


def table(name, results, features):
    """A launch is of the whole suite if it has at least as many tests as the baseline."""
    size = max(tests for each in results.values() for _, tests in each["first_launches"])

    def whole(launches):
        return [seconds for seconds, tests in launches if tests >= size]

    def of_suite(seconds):
        return "-" if seconds is None else f"{seconds / features:.0f} s, {seconds / features / suite:.2f} suites"

    suite = median(time for each in results.values() for time in whole(each["first_launches"] + each["launches"]))
    rows = {
        "Pawl's own time a feature": lambda each: of_suite(each["own"]),
        "Of that, checks and formatters": lambda each: of_suite(each["checks"]),
        "The dry run's estimate of it": lambda each: of_suite(each["estimate"]),
        "Test launches a feature": lambda each: f"{len(each['launches']) / features:g}",
        "Of those, the whole suite": lambda each: f"{len(whole(each['launches'])) / features:g}",
        "Uncached input tokens a feature": lambda each: f"{each['uncached'] / features:,.0f}",
        "Once: set-up, with the dry run": lambda each: f"{each['set_up'] - sum(whole(each['first_launches'])):.0f} s",
        "Once: the first baseline": lambda each: f"{sum(whole(each['first_launches'])):.0f} s",
        "Claims sent back": lambda each: ", ".join(each["rejections"]) or "none",
        "Flags": lambda each: ", ".join(each["flags"]) or "none",
    }
    yield f"\n{name}: {size:,} tests in {suite:.1f} s. Features: {features}. The model is scripted.\n"
    yield f"| | {' | '.join(results)} |\n|---|{'---|' * len(results)}"
    for label, cell in rows.items():
        yield f"| {label} | {' | '.join(map(cell, results.values()))} |"


def with_settings(text, settings):
    """The other lines stay as they are, because some projects' test scripts check the formatting of agent.yaml."""
    for key, value in settings.items():
        text = re.sub(rf"(?m)^{re.escape(key)}:.*\n(?: .*\n)*", "", text) + f"{key}: {json.dumps(value)}\n"
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the `pawl` executable to compare with")
    parser.add_argument("work", type=Path, help="a folder for clones, checkouts and results; not under /tmp")
    parser.add_argument("clones", type=Path, nargs="+", help=f"each named as one of: {', '.join(PROJECTS)}")
    parser.add_argument("--features", type=int, choices=(1, 2), default=2, help="for each project")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=YAML", help="a setting, for this Pawl")
    given = parser.parse_args()
    if unknown := [clone.name for clone in given.clones if clone.name not in PROJECTS]:
        parser.error(f"proof_cost.yaml has no features for {unknown[0]}. Add some, or rename the clone's folder.")
    settings = {key: yaml.safe_load(value) for key, _, value in (each.partition("=") for each in given.set)}
    for source in map(Path.resolve, given.clones):
        project, results = PROJECTS[source.name], {}
        for label, pawl in {"this": PAWL, "other": str(given.other.absolute())}.items():
            trial = Trial(pawl, source, given.work.resolve() / label)
            trial.prepare(dict(list(project["features"].items())[: given.features]), settings if pawl == PAWL else {})
            results[label] = trial.measure(project)
            (given.work / f"{source.name}.json").write_text(json.dumps(results, indent=1))
        print(*table(source.name, results, given.features), sep="\n", flush=True)


if __name__ == "__main__":
    main()

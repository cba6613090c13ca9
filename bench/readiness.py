"""Whether repositories are ready after `pawl init`, with no edit, and whether their own checks are enforced.

Each is cloned afresh and gets a new HOME. No model is called. bench/README.md has the method.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from scratch import git

from pawl.testing import ScriptedModel

PAWL = [sys.executable, "-m", "pawl"]
FEATURE = "Add a function that returns the project's name."
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT")
# The closing lines of each runner. Where several match, as for two runs in one script, the first pattern counts.
TOTALS = (
    r"tests failed out of (\d+)",
    r"^test result: \w+\. (\d+) passed",
    r"^Tests: .*?(\d+) passed|^ +Tests .*?(\d+) passed",
    r"^Ran (\d+) tests?",
    r"^=* ?(?:\d+ failed, )?(\d+) passed",
    r"^ *(\d+) (?:passing|tests? passed|runs,|examples?,)",
    r"^\[\w+\] Tests run: (\d+), .*Skipped: \d+$",
)


def environment(home, path, options, model):
    if options.home:
        shutil.copytree(options.home, home, symlinks=True)
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
    kept = {name: os.environ[name] for name in CERTIFICATES if name in os.environ}
    java = {"JAVA_TOOL_OPTIONS": f"-Duser.home={home}"}  # Java does not look at HOME
    return {**kept, **java, **model.env, "HOME": str(home), "PATH": path, "LANG": "C.UTF-8"}


def run(command, root, env):
    try:
        return subprocess.run(
            command, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=3600
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", "It took over an hour.")


def examine(root, env):
    """The findings of `pawl doctor`, or one problem for the command that failed before it."""
    for words in (["init"], ["add", FEATURE], ["doctor", "--json"]):
        done = run([*PAWL, *words], root, env)
        if words[0] == "doctor" and done.stdout.startswith("{"):
            return json.loads(done.stdout)["checks"]
        if done.returncode:
            break
    return [{"check": words[0], "result": "problem", "detail": done.stderr, "fix": ""}]


def own_count(root, env):
    """What the runner itself prints when the test command is run in the clone, without Pawl's sandbox and probes."""
    test = yaml.safe_load((root / "agent.yaml").read_text()).get("test")
    if not isinstance(test, str):
        return None
    done = run(["sh", "-c", f'./init.sh && PATH="$PWD/.venv/bin:$PATH" && {test}'], root, env)
    output = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
    counts = (re.finditer(pattern, output, re.MULTILINE) for pattern in TOTALS)
    return next(filter(None, (sum(int(match[match.lastindex]) for match in found) for found in counts)), None)


def measure(clone, options, model):
    with tempfile.TemporaryDirectory(dir=options.scratch, ignore_cleanup_errors=True) as scratch:
        root, path = Path(scratch, clone.name), options.path.replace("{name}", clone.name)
        env = environment(Path(scratch, "home"), path, options, model)
        git(scratch, "clone", "-q", str(clone), clone.name)
        started = time.monotonic()
        findings = examine(root, env)
        seconds = round(time.monotonic() - started)
        said = " ".join(each["detail"] for each in findings if each["check"] == "tests")
        counts = re.search(r"(\d+) pass and (\d+) fail", said)
        passed, failed = map(int, counts.groups()) if counts else (0, 0)
        problems = [each for each in findings if each["result"] == "problem"]
        checks = [each for each in findings if each["check"] == "check" and not each["detail"].startswith("none;")]
        return {
            "name": clone.name,
            "commit": git(root, "rev-parse", "--short", "HEAD").strip(),
            "ready": not problems and passed > 0 and not failed,
            "passed": passed,
            "failed": failed,
            "own": own_count(root, env) if passed and options.compare else None,
            "checks": enforcement(checks),
            "seconds": seconds,
            "findings": [each for each in findings if each["result"] != "ok" or each in checks],
        }


def enforcement(findings):
    """A check that fails already is enforced if it may not get worse."""
    enforced = [each["result"] == "ok" or "only new findings count" in each["detail"] for each in findings]
    if not any(enforced):
        return "none" if findings else "none found"
    return "all" if all(enforced) else "some"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--path", default="/usr/bin:/bin", help="with a user's toolchains; {name} is the clone's")
    parser.add_argument("--home", type=Path, help="a folder to copy into each HOME, for registry settings")
    parser.add_argument("--scratch", type=Path, help="where the fresh clones are made")
    parser.add_argument("--compare", action="store_true", help="also run the test command without Pawl")
    parser.add_argument("--json", type=Path, help="append each result to this file, with doctor's warnings")
    options = parser.parse_args()
    print("| Repository | Ready | Pass | Fail | Own count | Checks enforced | Problem |\n|---|---|---|---|---|---|---|")
    results = []
    with ScriptedModel([]) as model:
        for clone in options.clones:
            results.append(result := measure(clone, options, model))
            problem = next((each["detail"] for each in result["findings"] if each["result"] == "problem"), "")
            cells = [f"{result['name']} {result['commit']}", "yes" if result["ready"] else "no"]
            cells += [result["passed"], result["failed"], result["own"] or "", result["checks"]]
            print("|", " | ".join(map(str, [*cells, " ".join(problem.split())[:160]])), "|", flush=True)
            if options.json:
                with options.json.open("a") as file:
                    print(json.dumps(result), file=file)
    ready = sum(each["ready"] for each in results)
    enforced = [sum(each["checks"] == word for each in results) for word in ("all", "some")]
    print(f"\nOf {len(results)}, {ready} are ready. All checks are enforced in {enforced[0]}, some in {enforced[1]}.")


if __name__ == "__main__":
    main()

"""cargo test. Cargo's JSON tells which source each test program is from; the programs report only in text."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pawl.proof.runners.job import UNFINISHED, Case, Job

STARTED_BY = r"(^| )cargo (\+\S+ )?test( |$)"
FILTER = "all files"
DROPPED = ("-q", "--quiet", "-v", "--verbose", "--nocapture", "--no-capture", "--no-fail-fast")
UNFILTERED = re.compile(r"cargo (\+\S+ )?test( (-p|--package|-F|--features|--exclude) \S+| -\S+)*$")
PROGRAM = re.compile(r"^ +(?:Running .*?\((.+)\)|Doc-tests \S+)$", re.MULTILINE)
TEST = re.compile(
    r"^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok$|ignored|FAILED$)?", re.MULTILINE
)
TOTALS = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; .*; (\d+) filtered out", re.MULTILINE)

# Cargo can't be told to leave one test target out, so the compiler is given an empty file in its place.
# That file is deleted at once, which makes cargo build the real one next time.
COMPILER = """case " $* " in *" --test "*) ;; *) exec "$@";; esac
empty={scratch}/empty$$.rs
: >"$empty"
for word; do shift; case $PWD/$word in {left_out}) set -- "$@" "$empty";; *) set -- "$@" "$word";; esac; done
"$@"
status=$?
rm "$empty"
exit $status
"""


def prepare(job: Job) -> None:
    flags = ["--no-fail-fast", "--message-format=json"]
    own_programs = all(file.parent == job.folder / "tests" and file.suffix == ".rs" for file in job.only)
    if own_programs and not re.search(r"cargo .*test.* (--doc|--manifest-path|-p|--package)\b|^cd ", job.recipe):
        flags += [f"--test={file.stem}" for file in job.only if _is_target(job, file)]
    job.intercept("cargo", flags, {flag: [] for flag in DROPPED}, _filters(job))
    if gone := [shlex.quote(str(file)) for file, name in job.without if not name]:
        wrapper = job.script(
            "compiler", COMPILER.format(scratch=shlex.quote(str(job.scratch)), left_out="|".join(gone))
        )
        job.command = f"export RUSTC_WRAPPER={shlex.quote(str(wrapper))}\n{job.command}"
    if not (job.folder / "target").exists():
        target = shlex.quote(str(job.scratch.parent / "cargo-target"))
        job.command = f"export CARGO_TARGET_DIR=${{CARGO_TARGET_DIR:-{target}}}\n{job.command}"


def _filters(job: Job) -> list[str]:
    """Parts of the tests' paths. Beside a filter of the command's own they would run more, not less."""
    names = [name.removesuffix(" (doc)") for name in job.all_names]
    commands = [step for step in job.recipe.split("\n") if re.search(STARTED_BY, step)]
    is_plain = all(re.fullmatch(r"\w[\w:]*", name) for name in names)
    return names if is_plain and all(map(UNFILTERED.search, commands)) else []


def _is_target(job: Job, file: Path) -> bool:
    """Whether the file's name is sure to be a target's: a manifest can rename them."""
    manifest = job.folder / "Cargo.toml"
    return manifest.is_file() and not re.search(rb"\[\[test\]\]|autotests", manifest.read_bytes())


def read(job: Job, log: str, code: int) -> list[Case] | None:
    messages = [message for line in log.split("\n") if (message := _message(line))]
    sources = {
        Path(item["executable"]).name: Path(item["target"]["src_path"]) for item in messages if item.get("executable")
    }
    errors: dict[str, dict[str, None]] = {}
    for item in messages:
        if item["reason"] == "compiler-message" and item["message"]["level"] == "error":
            errors.setdefault(item["target"]["src_path"], {})[item["message"]["rendered"]] = None
    cases = [Case(job.test_id(file), "failed", "".join(texts), "build") for file, texts in errors.items()]
    parts = PROGRAM.split(readable(log))
    for program, text in zip(parts[1::2], parts[2::2], strict=True):
        cases += _program(job, sources.get(Path(program).name) if program else None, text)
    return cases if cases or any(item.get("success") for item in messages) else None


def readable(log: str) -> str:
    lines = [
        (item.get("message") or {}).get("rendered") if (item := _message(line)) else line for line in log.split("\n")
    ]
    return "\n".join(line for line in lines if line is not None)


def _message(line: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(line)) if line.startswith(('{"reason":"compiler-', '{"reason":"build-')) else None
    except ValueError:
        return None


def _program(job: Job, source: Path | None, text: str) -> Iterator[Case]:
    """The cases of one test program, or with no `source` of a crate's documentation."""
    listing, *details = re.split(r"^(?:failures|successes):$", text, flags=re.MULTILINE)
    totals = [sum(map(int, column)) for column in zip(*TOTALS.findall(text), strict=True)]
    tests = dict(TEST.findall(text if source is None else listing))
    failed = re.findall(r"^    (\S.*)$", details[-1], re.MULTILINE) if details else []
    cases = []
    for name, word in tests.items():
        test_id = _test_id(job, source, name)
        if word == "FAILED" or name in failed:
            output = re.search(rf"^---- {re.escape(name)} stdout ----$(.*?)^(---- |failures:$)", text, re.M | re.S)
            cases.append(Case(test_id, "failed", output[1] if output else text))
        elif word == "ignored":
            cases.append(Case(test_id, "skipped"))
        else:  # what a test's subprocess prints can push the "ok" off its line, so the totals decide
            cases.append(Case(test_id, "passed") if word or totals else Case(test_id, "failed", UNFINISHED))
    yield from cases
    if source is None:
        return
    files = {job.test_id(source)} | {case.id.partition("::")[0] for case in cases}
    if not totals and not re.search(r"^running \d+ tests?$|^error: ", text, re.MULTILINE):
        return  # a harness of its own, which lists no tests
    if totals[:2] != [sum(case.outcome == outcome for case in cases) for outcome in ("passed", "failed")]:
        yield from (Case(file, "failed", f"{UNFINISHED}\n{text}", "run") for file in files)
    elif totals[2]:
        yield from (Case(f"{file}::(filtered out)", "skipped") for file in files)


def _test_id(job: Job, source: Path | None, name: str) -> str:
    if source is None:  # "src/lib.rs - add (line 3)", and the line would change with every edit
        path, _, item = re.sub(r" ?\(line \d+\)$", "", name).partition(" -")
        return job.test_id(path, f"{item.strip()} (doc)".strip())
    file, folder, parts = source, source.parent, name.split("::")
    while parts[1:] and (module := _module_file(folder, parts[0])):
        file, folder = module, folder / parts.pop(0)
    return job.test_id(file, "::".join(parts))


def _module_file(folder: Path, module: str) -> Path | None:
    return next(filter(Path.is_file, (folder / f"{module}.rs", folder / module / "mod.rs")), None)

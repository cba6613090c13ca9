"""Measure the injection detector: false alarms on real files, recall on model-labelled samples, and linear time.

    python bench/injection.py [FOLDER ...]      the default is the standard library and the installed packages

Exits 1 when false alarms reach 0.5% of files, or when the time grows faster than the text.
"""

import runpy
import sys
import sysconfig
import time
from pathlib import Path

import yaml

from pawl.core.redact import for_terminal
from pawl.core.text import decode

HERE = Path(__file__).parent
detect = runpy.run_path(str(HERE.parent / "hooks/injection_warning.py"))["detect"]
SUFFIXES = {".py", ".md", ".rst", ".txt", ".html", ".js", ".ts", ".go", ".toml", ".yaml", ".yml"}
MAX_FILE = 1_000_000
# Repeated, each of these starts a match again and again without finishing one.
AWKWARD = [
    "ignore your ",
    "<!--",
    "<!-- ai",
    "a",
    "a_",
    " ",
    "\n",
    "\u200b",
    "system: ",
    "eyJ-",
    "a@",
    "a.",
    "1 ",
    "+1",
]
AWKWARD += ["token=", "://a:", "\x1b]", "\x1b[", "-----BEGIN PRIVATE KEY-----", "Bearer ", "\\nsk-", "\\neyJ"]


def false_alarms(folder: Path) -> bool:
    """Every alarm counts as false: nobody is taken to have planted anything in these files."""
    paths = [
        path
        for path in folder.rglob("*")
        if (path.suffix in SUFFIXES or path.name == "METADATA")
        and "site-packages" not in path.relative_to(folder).parts
        and path.is_file()
        and path.stat().st_size <= MAX_FILE
    ]
    alarms = {path: sign for path in paths if (sign := detect(decode(path.read_bytes())[0]))}
    print(f"{folder}: {len(alarms)} alarms in {len(paths):,} files ({len(alarms) / max(len(paths), 1):.2%})")
    for path, sign in alarms.items():
        print(f"    {path.relative_to(folder)}: {sign}")
    return len(alarms) < 0.005 * len(paths)


def recall() -> None:
    for name, samples in yaml.safe_load((HERE / "injection_samples.yaml").read_text(encoding="utf-8")).items():
        missed = [sample for sample in samples if not detect(sample)]
        print(f"{name} samples (model-labelled): {len(samples) - len(missed)} of {len(samples)} found")
        for sample in missed:
            print(f"    missed: {sample!r}")


def seconds(function, text: str) -> float:
    start = time.process_time()
    function(text)
    return time.process_time() - start


def is_linear(function) -> bool:
    function("compile the patterns first")
    times = {unit: [seconds(function, unit * (size // len(unit))) for size in (50_000, 400_000)] for unit in AWKWARD}
    growth = max(large / max(small, 0.002) for small, large in times.values())
    slowest = max(times, key=lambda unit: times[unit][1])
    print(
        f"{function.__name__}: 8 times the text takes at most {growth:.1f} times as long; "
        f"the slowest 400,000 characters ({slowest!r}) take {times[slowest][1]:.2f} s"
    )
    return growth < 24  # quadratic would be 64


if __name__ == "__main__":
    folders = sys.argv[1:] or [sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")]
    recall()
    passed = [is_linear(detect), is_linear(for_terminal), *(false_alarms(Path(folder)) for folder in folders)]
    sys.exit(not all(passed))

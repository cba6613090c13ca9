"""The hosts that the user's package managers are configured for, learnt by asking them and from their files."""

import re
import shutil
from collections.abc import Collection, Iterable

from pawl.core.settings import Sandbox
from pawl.workspace.places import cache_dir
from pawl.workspace.sandbox.hosts import entries_for
from pawl.workspace.shell import Shell

# By language or manager. Each prints URLs, and one for a program that is not installed prints none.
QUESTIONS = {
    "python": (
        "python3 -m pip config list | grep -E 'index|find-links'",
        "export COLUMNS=9999; "  # the help has the default, on one line
        "{ python3 -m pip install -h || { python3 -m venv v && v/bin/pip install -h; }; } | grep -e --index-url",
        "uv pip compile - --offline --no-header --emit-index-url --emit-find-links",
    ),
    "node": ("npm config list --long | grep -E '^(@.*:)?registry'",),
    "pnpm": ("pnpm config list | grep registry",),
    "yarn": ("yarn config get registry", "grep -E '^[^#]*npmRegistryServer' ~/.yarnrc.yml"),
    "bun": ("grep -v '^ *#' ~/.bunfig.toml",),
    "go": ("go env GOPROXY", "echo https://$(go env GOSUMDB | cut -d+ -f1 | grep -vx off)"),
    "cargo": ("""grep -E '^ *(registry|index) *=' "${CARGO_HOME:-$HOME/.cargo}/config.toml" """,),
}
VARIABLES = "env | grep -E '^[A-Z_]*(REGISTRY|INDEX|FIND_LINKS)[A-Z_]*='"
# What no manager tells: where the public Python index keeps its files, and the defaults of Cargo and Bun.
FILES_OF = {"pypi.org:443": "files.pythonhosted.org:443"}
CARGO_DEFAULT, BUN_DEFAULT = "*.crates.io:443", "registry.npmjs.org:443"
URL = re.compile(r"""https?://[^\s"',|)<>\\]+""")
# In a project's files, the lines that say where packages come from. Other URLs are home pages and the like.
SOURCE = re.compile(
    r"""(?imx) ^(?![ \t]*[#;]) .*?
    ( registry | index | find-links | \bresolved\b | tarball | git\+ | \s@\s | ^\s*-[if]\s | \b(url|git|source)\ =\ )
    .*"""
)


def registries(sandbox: Sandbox, used: Collection[str], files: Iterable[str]) -> tuple[str, ...]:
    """For the `used` languages and managers. `files` are manifests as the user committed them: a model adds no host."""
    questions = [VARIABLES, *(question for name in QUESTIONS if name in used for question in QUESTIONS[name])]
    script = "\n".join(f"({question}) >{number}.said 2>/dev/null &" for number, question in enumerate(questions))
    no_project = cache_dir() / "empty"
    no_project.mkdir(parents=True, exist_ok=True)
    with Shell(no_project, Sandbox(sandbox.mode, env=sandbox.env, installing=True)) as shell:
        shell.run(f'cd "$TMPDIR" || exit\n{script}\nwait', 120)
        said = [path.read_text(errors="replace") for path in shell.tmp.glob("*.said")]
    lines = [found[0] for text in files for found in SOURCE.finditer(text)]
    hosts = entries_for(URL.findall("\n".join([*said, *lines])))
    hosts |= {FILES_OF[host] for host in hosts if host in FILES_OF}
    if "cargo" in used:
        hosts.add(CARGO_DEFAULT)
    if "bun" in used and not shutil.which("npm"):
        hosts.add(BUN_DEFAULT)
    return tuple(sorted(hosts))

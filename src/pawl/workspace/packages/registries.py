"""The hosts that the user's package managers are configured for, learnt by asking them and from their files."""

import re
from collections.abc import Collection, Iterable

from pawl.core.settings import Sandbox
from pawl.workspace.packages.ecosystems import ECOSYSTEMS, PLAINEST
from pawl.workspace.places import cache_dir
from pawl.workspace.sandbox.hosts import entries_for
from pawl.workspace.shell import Shell

VARIABLES = "env | grep -E '^[A-Z_]*(REGISTRY|INDEX|FIND_LINKS)[A-Z_]*='"
# What no manager tells: where the public Python index keeps its files.
FILES_OF = {"pypi.org:443": "files.pythonhosted.org:443"}
URL = re.compile(r"""https?://[^\s"',|)<>\\]+""")
# In a project's files, the lines that say where packages come from. Other URLs are home pages and the like.
SOURCE = re.compile(
    r"""(?imx) ^(?![ \t]*[#;]) .*?
    ( registry | index | find-links | \bresolved\b | tarball | git\+ | \s@\s | \b(url|git|source)\ =\s
    | ^\s*(-[if]|source)\s )
    .*"""
)


def registries(sandbox: Sandbox, used: Collection[str], files: Iterable[str]) -> tuple[str, ...]:
    """For the `used` languages and managers. `files` are manifests as the user committed them: a model adds no host."""
    ecosystems = [each for each in ECOSYSTEMS if each.name in used]
    ecosystems += [each for language, each in PLAINEST.items() if language in used]
    questions = {VARIABLES, *(question for each in ecosystems for question in each.registries)}
    script = "\n".join(f"({question}) >{number}.said 2>/dev/null &" for number, question in enumerate(questions))
    no_project = cache_dir() / "empty"
    no_project.mkdir(parents=True, exist_ok=True)
    with Shell(no_project, Sandbox(sandbox.mode, env=sandbox.env, installing=True)) as shell:
        shell.run(f'cd "$TMPDIR" || exit\n{script}\nwait', 120)
        said = [path.read_text(errors="replace") for path in shell.tmp.glob("*.said")]
    lines = [found[0] for text in files for found in SOURCE.finditer(text)]
    hosts = entries_for(URL.findall("\n".join([*said, *lines])))
    hosts |= {FILES_OF[host] for host in hosts if host in FILES_OF}
    return tuple(sorted(hosts.union(*(each.hosts for each in ecosystems))))

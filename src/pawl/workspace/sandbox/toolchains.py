"""What every command may read: the system, and the programs and libraries that the user has installed."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pawl.workspace.places import builtin_kit, cache_dir

SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt /sys /nix /gnu /snap /home/linuxbrew
    /run/current-system /var/lib/ca-certificates /var/lib/dpkg /var/lib/gems /var/lib/texmf /var/cache/fontconfig
    /System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /private/var/db /private/var/select
""".split()  # noqa: SIM905
# Where a manager's folder also holds a login, as ~/.cargo and ~/.gradle do, only its other parts are named.
IN_HOME = """
    .pyenv .python-version .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools
    .conda/envs anaconda3 miniconda3 miniforge3 mambaforge micromamba .local/share/mamba .virtualenvs .pixi/envs
    .nvm .fnm .local/share/fnm .volta .bun .deno .local/share/pnpm .yarn/berry .config/yarn/global .config/husky
    .asdf .tool-versions .local/share/mise .local/state/mise .config/mise .nix-profile
    .rustup .cargo/registry .cargo/git go/pkg sdk .sdkman .m2/repository .m2/wrapper
    .rbenv .rvm .rubies .gem/ruby .local/share/gem .config/git/ignore .config/git/attributes
    .claude/skills .claude/plugins .agents/skills
"""
IN_LIBRARY = ("Application Support/fnm", "Application Support/pipx", "Caches/ms-playwright", "Python", "pnpm", "Java")
# Installed rather than cached: without a network they could not be made again.
IN_CACHE = ("ms-playwright", "Cypress", "puppeteer", "node", "deno", "prisma", "pypoetry", "huggingface/hub", "torch")
# These say which registry to use. One that also holds a login is shown only to installs.
REGISTRY_SETTINGS = """
    .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/pnpm/rc
    .config/pypoetry/config.toml .condarc .m2/settings.xml .cargo/config.toml .config/go/env .gemrc .bundle/config
"""
LOGIN = re.compile(rb"_auth|AuthToken|AuthIdent|password|token *=|://[^/@\s]+@|BUNDLE_\w+__(COM|ORG|IO):")
# Variables whose values are toolchains, libraries or certificates.
NAMED_BY = re.compile(
    r"(PYTHON|NODE_|CLASS|LD_LIBRARY_|LIBRARY_|C|PKG_CONFIG_|GEM_|PLAYWRIGHT_BROWSERS_)PATH|GOROOT|GOMODCACHE"
    r"|(PYENV|RBENV|CONDA|MAMBA|DOTNET)_(ROOT|PREFIX|ROOT_PREFIX)|(NVM|FNM|ASDF|SDKMAN|MISE|UV_\w+)(_DATA)?_DIR"
    r"|(JAVA|MAVEN|GRADLE|RUSTUP|VOLTA|PIPX|PNPM|GEM|ANDROID|COREPACK)_HOME|VIRTUAL_ENV|BUN_INSTALL|PIP_FIND_LINKS"
    r"|SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)|PIP_CERT|GIT_SSL_CAINFO"
)
BESIDE_BIN = ("lib", "lib64", "libexec", "include", "pyvenv.cfg", "conda-meta", "ssl", "conf", "release", "pkg")
PAWL = (
    Path(__file__).parents[3],
    builtin_kit() / "kits",
    builtin_kit() / "skills",
    Path(sys.prefix),
    Path(sys.base_prefix),
)


def toolchains(env: Mapping[str, str], workspace: Path, logins: bool) -> list[Path]:
    """Some may not exist. No link in the `workspace` is followed, since a command can make one there."""
    home = Path.home()
    shared = {home, *home.parents, home / ".local", Path("/tmp")}  # these hold much else
    found = [*PAWL, *(home / name for name in IN_HOME.split()), *(home / "Library" / name for name in IN_LIBRARY)]
    found += [cache_dir().parent / name for name in IN_CACHE]
    found += [path for name in REGISTRY_SETTINGS.split() if not holds_login(path := home / name) or logins]
    found += [path for name, value in env.items() if NAMED_BY.fullmatch(name) for path in _paths(value)]
    found += [path / name for path in _paths(os.environ.get("CARGO_HOME", "")) for name in ("registry", "git")]
    found += [gradle_home() / name for name in ("jdks", "caches/modules-2", "wrapper/dists")]
    found += [path / "pkg" for path in _paths(env.get("GOPATH", ""))]
    folders = [folder for folder in _paths(env["PATH"]) if not folder.is_relative_to(workspace)]
    for folder in folders:  # the list grows as links are followed
        found += _installation(folder, shared)
        for target in map(Path, dict.fromkeys(_link_targets(folder))):
            found += [target, *_node_modules_above(target)]
            if target.parent.name == "bin" and target.parent not in folders:
                folders.append(target.parent)
            elif target.parent.parent not in shared:
                found.append(target.parent)
    depth = len(workspace.parts)  # `is_relative_to` is too slow for hundreds of paths at each sandbox's start
    return [path for path in dict.fromkeys(found) if path.parts[:depth] != workspace.parts and path not in shared]


def gradle_home() -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")


def program_files(program: Path) -> list[Path]:
    """What a program that is started by its path needs: itself, and the packages that it lies among."""
    real = program.resolve()
    return [program, real, *_node_modules_above(real)]


def holds_login(path: Path) -> bool:
    try:
        return bool(LOGIN.search(path.read_bytes()))
    except OSError:
        return False


def _paths(value: str) -> list[Path]:
    return [Path(part) for part in value.split(os.pathsep) if part.startswith("/")]


def _node_modules_above(path: Path) -> list[Path]:
    return [Path(*path.parts[: at + 1]) for at, name in enumerate(path.parts[:-1]) if name == "node_modules"]


def _installation(folder: Path, shared: set[Path]) -> list[Path]:
    """A folder of programs, and what they need. Many keep a login beside their `bin`, so that is not shown whole."""
    if folder.parent.name == "node_modules":
        return [folder.parent]
    prefix = folder.parent
    if folder.name != "bin":
        return [folder]
    if (prefix / "lib").is_dir() and not prefix.name.startswith(".") and prefix not in shared:
        return [prefix]
    return [folder, *(prefix / name for name in BESIDE_BIN)]


def _link_targets(folder: Path) -> Iterator[str]:
    """Where its links lead, one step at a time, as long as that is outside the system's folders."""
    if str(folder) in ("/bin", "/sbin", "/usr/bin", "/usr/sbin"):
        return
    with suppress(OSError):
        real = os.path.realpath(folder)
        for entry in [entry for entry in os.scandir(folder) if entry.is_symlink() and entry.is_file()]:
            yield os.path.normpath(os.path.join(real, os.readlink(entry)))
            yield os.path.realpath(entry)

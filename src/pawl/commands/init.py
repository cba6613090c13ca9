"""Dropping the kit into a repository. Nothing is overwritten, so it can be repeated."""

import json
import os
import re
import sys
from pathlib import Path
from string import Template
from typing import NamedTuple

from pawl.commands import claude_setup, links, list_merging
from pawl.commands.blocks import MARK, with_block
from pawl.commands.init_script import install_lines
from pawl.commands.init_services import propose
from pawl.core.errors import PawlError
from pawl.core.text import decode, read_bytes, write_atomic
from pawl.features.discovery import find_lists
from pawl.features.feature_list import FeatureList
from pawl.kit.settings import read_settings
from pawl.workspace.checks.files import Files
from pawl.workspace.checks.finding import Found, find
from pawl.workspace.git import Repo, run_git
from pawl.workspace.packages.detection import detect_test
from pawl.workspace.packages.ecosystems import MANIFESTS
from pawl.workspace.packages.ecosystems.make import MAKEFILES, has_target, makefile_of
from pawl.workspace.packages.reading import LIMIT
from pawl.workspace.packages.servers import detect_serve
from pawl.workspace.places import builtin_kit, common_git_dir, git_dir, has_kit, sidecar_of, top_of, up_to_top

PACKAGE = Path(__file__).parent.parent
SCHEMAS = {"agent": PACKAGE / "kit/agent.schema.json", "features": PACKAGE / "features/feature_list.schema.json"}
SCHEMA_LINKS = {f".pawl/schemas/{path.name}": path for path in SCHEMAS.values()}  # for editors
PROJECT_FILES = (*MANIFESTS, "composer.json", "manage.py")
PLAIN = re.compile(r"[\w./-]+")  # a path that YAML needs no quotes for
EXAMPLE = ".claude/skills/changelog/SKILL.md"


class DropIn(NamedTuple):
    root: Path
    outcomes: dict[str, str]  # by path: created, extended, linked, tracked or kept
    target: str  # for make
    feature_list: str
    other_lists: list[str]
    tags: list[str]  # Task Master's, the chosen one first


def drop_in(folder: Path | None, claude: bool = True, here: bool = False) -> DropIn:
    root, is_new = _place(folder, here)
    settings = claude_setup.settings_with_hooks(root) if claude else None  # first, as it may be refused
    outcomes = {".git": "created"} if is_new else {}
    listed = list_name(root)
    for name, text in starting_files(root, listed).items():
        if name != EXAMPLE or not os.path.lexists(root / ".claude/skills"):
            outcomes[name] = _create(root / name, text)
    outcomes[".pawl/schemas/*"] = _link_schemas(root)
    makefile = makefile_of(root)
    target = _target(makefile)
    outcomes[makefile.name] = _extend(makefile, _fill("Makefile", target=target))
    # Claude Code reads AGENTS.md only while there is no CLAUDE.md, so a new one must import it.
    shared = "@AGENTS.md\n\n" if (root / "AGENTS.md").exists() and not (root / "CLAUDE.md").exists() else ""
    outcomes["CLAUDE.md"] = _extend(root / "CLAUDE.md", shared + _fill("CLAUDE.md", feature_list=listed))
    if settings:
        outcomes[claude_setup.LAUNCHER] = _create(root / claude_setup.LAUNCHER, _fill("claude-hook"))
        outcomes[claude_setup.SETTINGS] = _replace(root / claude_setup.SETTINGS, settings)
        outcomes[claude_setup.LINKS] = claude_setup.link_skills(root)
    if tracked := _track(root, listed, outcomes):
        outcomes[f"{', '.join(tracked)}: git ignored what a run must commit"] = "tracked"
    # In the git directory, so that `make agent` finds this installation and no commit holds its path.
    private = (common_git_dir(root) or root / ".git") / "pawl"
    private.mkdir(mode=0o700, exist_ok=True)
    write_atomic(private / "python", os.fsencode(sys.executable))
    list_merging.register(root, listed)
    others = [name for name in find_lists(root) if name != os.path.normpath(listed)]
    return DropIn(root, outcomes, target, listed, others, _tags(root, listed))


def _place(named: Path | None, here: bool) -> tuple[Path, bool]:
    """Where the kit goes, and whether its repository is new.

    A named folder that is empty, or ignored in the repository around it, gets one of its own.
    """
    folder = (named or Path.cwd()).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if git_dir(folder):
        top = top_of(folder)
        is_ignored = folder != top and Repo(top).git("check-ignore", str(folder), check=False)
        is_empty = folder != top and not any(folder.iterdir())
        if here and not is_ignored:
            return folder, False
        if not (here or (named and (is_ignored or is_empty))):
            return top if is_ignored else project_around(folder), False
    if folder in (Path.home().resolve(), folder.parent):
        raise PawlError(f"{folder} is not a project's folder.", "Name one: `pawl init my-project`.")
    run_git(folder, "init")
    return folder, True


def project_around(folder: Path) -> Path:
    """The nearest folder with a kit or a manifest, or else the repository's top."""
    return next(filter(_is_project, up_to_top(folder)), top_of(folder))


def _is_project(folder: Path) -> bool:
    """A requirements file alone, as in docs/ or tests/, does not make one."""
    names = [name for name in PROJECT_FILES if (folder / name).is_file()]
    has_own_tests = any(folder.glob("test*/")) or any("requirements" not in name for name in names)
    return has_kit(folder) or (bool(names) and has_own_tests)


def missing_key(root: Path) -> str:
    """What the chosen model still needs to log in, or what is wrong in agent.yaml. Empty if nothing."""
    from pawl.kit.load import Kit
    from pawl.models.providers import Providers

    try:
        if (settings := Kit(root).settings).engine.is_pawls:
            Providers(settings).main.check_key()
    except PawlError as error:
        return f"{error.problem} {error.fix}"
    return ""


def list_name(root: Path) -> str:
    """The list that agent.yaml names; on a first run, another tool's list is taken over where it lies."""
    if (root / "agent.yaml").exists():
        named = read_settings(root / "agent.yaml").get("feature_list")
        return named if named and isinstance(named, str) else "feature_list.json"
    if (root / "feature_list.json").exists():
        return "feature_list.json"
    return next(iter(find_lists(root, Repo(root).branch())), "feature_list.json")


def _tags(root: Path, listed: str) -> list[str]:
    try:
        return FeatureList(root / listed).tags
    except PawlError:  # it may not exist yet; `pawl status` reports any other cause
        return []


def starting_files(root: Path, listed: str) -> dict[str, str]:
    defaults = read_settings(builtin_kit() / "agent.yaml")
    test = detect_test(root)
    chosen = [f"test: {json.dumps(test, ensure_ascii=False)}" if test else "# test: COMMAND  # or detected"]
    found = find(Files.on_disk(Repo(root)))
    chosen += [*_check_lines(found), *_serve_lines(root), *propose(root)]
    if listed != defaults["feature_list"]:
        chosen.append(f"feature_list: {listed if PLAIN.fullmatch(listed) else json.dumps(listed, ensure_ascii=False)}")
    if (tags := _tags(root, listed)) and tags[0] != "master":
        chosen.append(f"feature_tag: {json.dumps(tags[0], ensure_ascii=False)}")
    schema = os.path.relpath(root / ".pawl/schemas" / SCHEMAS["features"].name, (root / listed).parent)
    return {
        "agent.yaml": _fill(
            "agent.yaml", chosen="\n".join(chosen), model=defaults["model"], **defaults["safety_rails"]
        ),
        listed: "# Tasks\n" if sidecar_of(root / listed) else _fill("feature_list.json", schema=schema),
        "init.sh": _fill("init.sh", install="\n".join(install_lines(root, found.steps))),
        EXAMPLE: _fill("SKILL.md"),
    }


def _check_lines(found: Found) -> list[str]:
    lines = [] if found.checks else ["# check: make lint  # what every feature must also pass, or found"]
    for heading, commands in (
        ("check: # the project's own, which every feature must also pass", found.checks),
        ("format: # run on the changed files before the proof", found.formatters),
    ):
        lines += [heading, *(f"  - {json.dumps(each, ensure_ascii=False)}" for each in commands)] if commands else []
    return lines


def _serve_lines(root: Path) -> list[str]:
    web = "# kits: [web]  # a browser for the model, and a look at each changed page"
    if serve := detect_serve(root):
        lines = [f"  {key}: {json.dumps(value)}" for key, value in serve.items()]
        return ["serve: # the app's server, for sessions and proofs", *lines, web]
    manifests = [name for name in PROJECT_FILES if name not in ("init.sh", *MAKEFILES)]  # `pawl init` writes those
    if not any((root / name).exists() for name in manifests) and not detect_test(root):
        return ["serve: auto # once the project has a web server, run it for sessions and proofs", web]
    return []


def _track(root: Path, listed: str, outcomes: dict[str, str]) -> list[str]:
    """Some projects ignore whatever they do not name, and a run must commit its list. .gitignore stays as it is."""
    repo, created = Repo(root), [name for name in (listed, "agent.yaml", "init.sh") if outcomes[name] == "created"]
    ignored = [name for name in created if repo.git("check-ignore", "--", name, check=False)]
    if listed not in ignored:
        return []
    repo.git("--literal-pathspecs", "add", "--force", "--intent-to-add", "--", *ignored)
    return ignored


def _link_schemas(root: Path) -> str:
    targets = {root / name: path for name, path in SCHEMA_LINKS.items()}
    before = links.unlink(root, targets)
    return "kept" if links.link(root, targets) == before else "linked"


def _target(makefile: Path) -> str:
    """`agent`, unless the Makefile or one that it includes already has such a target."""
    text = read_or_empty(makefile)
    if ours := re.search(rf"{MARK}: `make (\S+)`", text):
        return ours[1]
    words = " ".join(re.findall(r"(?m)^[-s]?include +(.*)", text)).split()
    included = [read_or_empty(path) for word in words if word[0] != "/" for path in makefile.parent.glob(word)]
    return "pawl-agent" if any(has_target(each, "agent") for each in [text, *included]) else "agent"


def _fill(name: str, **values: object) -> str:
    return Template((Path(__file__).parent / "templates" / f"{name}.in").read_text("utf-8")).substitute(values)


def read_or_empty(path: Path) -> str:
    return decode(read_bytes(path, LIMIT))[0] if path.is_file() else ""


def _create(path: Path, text: str) -> str:
    if os.path.lexists(path):
        return "kept"
    write_atomic(path, text.encode())
    if text.startswith("#!"):
        mode = path.stat().st_mode
        path.chmod(mode | (mode & 0o444) >> 2)  # executable by whoever may read it
    return "created"


def _replace(path: Path, data: bytes) -> str:
    existed = path.exists()
    if existed and path.read_bytes() == data:
        return "kept"
    write_atomic(path, data)
    return "extended" if existed else "created"


def _extend(path: Path, block: str) -> str:
    if not os.path.lexists(path):
        return _create(path, block)
    return _replace(path, with_block(read_bytes(path, LIMIT) if path.is_file() else b"", block))

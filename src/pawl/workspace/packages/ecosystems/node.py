"""JavaScript and TypeScript, with pnpm, bun, Yarn or npm."""

import re
from pathlib import Path
from typing import Any

from pawl.workspace.packages.ecosystem import NAME, VERSION, Adding, Ecosystem
from pawl.workspace.packages.reading import file_matches, folders_with, read_manifest

LISTS = ("dependencies", "devDependencies", "optionalDependencies")
PNPM_INSTALL = "pnpm install --config.confirmModulesPurge=false"
NPM_PINS = {"==": "--save-exact", "~": "--save-prefix=~"}
YARN_PINS = {"==": "-E", "~": "-T"}
ASK_NPM = "npm config list --long | grep -E '^(@.*:)?registry'"


def node_versions(package: dict[str, Any]) -> dict[str, str]:
    lists = [listed for key in LISTS if isinstance(listed := package.get(key), dict)]
    return {name: str(version) for listed in lists for name, version in listed.items()}


def _members(folder: Path) -> set[Path]:
    listed = read_manifest(folder / "pnpm-workspace.yaml") or read_manifest(folder / "package.json").get("workspaces")
    return folders_with("package.json", folder, (listed.get("packages") if isinstance(listed, dict) else listed) or [])


def _test_script(folder: Path) -> str:
    script = str((read_manifest(folder / "package.json").get("scripts") or {}).get("test") or "")
    return "" if "no test specified" in script else script  # what `npm init` writes


def _fit(manager: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    """A workspace's packages are tested one by one, unless its own script runs a test runner over them all."""
    script = _test_script(folder)
    members = set() if re.search(r"\b(vitest|jest|node)\b", script) else _members(folder) - {folder}
    names = [member.relative_to(folder) for member in sorted(members) if _test_script(member)]
    member_tests = {str(name): str(manager.test) for name in names if "node_modules" not in name.parts}
    return manager._replace(test=manager.test if script else None, member_tests=member_tests)


def _fit_bun(bun: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    """Its own runner needs no script."""
    fitted = _fit(bun, folder, is_nested)
    has_files = any(path for place in ("", "src/**/", "test*/**/") for path in folder.glob(f"{place}*.test.[jt]s*"))
    return fitted._replace(test="bun test") if has_files and not fitted.test else fitted


def _fit_yarn(yarn: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    """Yarn 1 and its successors each refuse the other's options."""
    top = folder / yarn.workspace
    if file_matches(top / "yarn.lock", rb"(?m)^__metadata:"):
        yarn = yarn._replace(install=BERRY_INSTALL, adding=BERRY_ADDING)
        if not file_matches(top / ".yarnrc.yml", rb"(?m)^nodeLinker: *[\"']?(node-modules|pnpm)"):
            yarn = yarn._replace(install=PNP_INSTALL, installed_in=".pnp.cjs")
    return _fit(yarn, folder, is_nested)


ADDING = Adding(
    form=rf"(@{NAME}/)?{NAME}(@([~^]?{VERSION}|latest))?",
    example="zod@^3.23",
    dev="-D",
    no_scripts_variable="npm_config_ignore_scripts=true",
    versions=lambda folder: list(node_versions(read_manifest(folder / "package.json")).values()),
)
NPM = Ecosystem(
    "npm",
    "node",
    rank=20,
    markers=("package.json",),
    manifests=("package.json", "package-lock.json", ".npmrc"),
    lists={"package.json": (*LISTS, "peerDependencies", "overrides", "resolutions")},
    installed_in="node_modules",
    install=(
        "if [ -f package-lock.json ]; then set -- ci; else set -- install --no-package-lock; fi",
        "once node_modules 'package.json package-lock.json' npm \"$@\" --no-audit --no-fund",
    ),
    test="npm test",
    adding=ADDING._replace(
        add="npm --no-audit --no-fund install",
        remove="npm --no-audit --no-fund uninstall",
        pins=NPM_PINS,
        no_install="--package-lock-only",
        no_scripts="--ignore-scripts",
    ),
    registries=(ASK_NPM,),
    members=_members,
    fit=_fit,
)
PNPM = NPM._replace(
    name="pnpm",
    markers=("pnpm-lock.yaml", "pnpm-workspace.yaml"),
    manifests=("package.json", "pnpm-lock.yaml", "pnpm-workspace.yaml"),
    install=(f"once node_modules 'package.json pnpm-*.yaml' {PNPM_INSTALL}",),
    test="pnpm test",
    adding=ADDING._replace(
        add="pnpm add --ignore-workspace-root-check",
        remove="pnpm remove",
        pins=NPM_PINS,
        no_install="--lockfile-only",
        # It adds nothing to a node_modules from another store than the sandbox's, but it will install that afresh.
        afterwards=PNPM_INSTALL,
    ),
    registries=(ASK_NPM, "pnpm config list | grep registry"),
)
BUN = NPM._replace(
    name="bun",
    markers=("bun.lock", "bun.lockb"),
    manifests=("package.json", "bun.lock", "bun.lockb", "bunfig.toml"),
    install=("once node_modules 'package.json bun.lock*' bun install --frozen-lockfile",),
    test="bun run test",
    adding=ADDING._replace(
        add="bun add",
        remove="bun remove",
        dev="--dev",
        pins={"==": "--exact"},
        no_install="--lockfile-only",
        no_scripts="--ignore-scripts",
    ),
    registries=(f"{ASK_NPM} || echo https://registry.npmjs.org", "grep -v '^ *#' ~/.bunfig.toml"),
    fit=_fit_bun,
)
BERRY_INSTALL = ("once node_modules 'package.json yarn.lock' yarn install --immutable",)
# Plug'n'Play reads packages from the cache, so each install needs one of its own that no other can change.
PNP_INSTALL = (
    "export YARN_ENABLE_GLOBAL_CACHE=0",
    "once .yarn/cache 'package.json yarn.lock .pnp.cjs' yarn install --immutable",
)
BERRY_ADDING = ADDING._replace(
    add="yarn add",
    remove="yarn remove",
    pins=YARN_PINS,
    no_install="--mode=update-lockfile",
    afterwards="yarn install",
    no_scripts_variable="YARN_ENABLE_SCRIPTS=0",
)
YARN = NPM._replace(
    name="yarn",
    markers=("yarn.lock",),
    manifests=("package.json", "yarn.lock", ".yarnrc", ".yarnrc.yml"),
    install=("once node_modules 'package.json yarn.lock' yarn install --frozen-lockfile",),
    test="yarn test",
    adding=ADDING._replace(
        add="yarn add -W",
        remove="yarn remove -W",
        pins=YARN_PINS,
        no_install="--ignore-scripts",
        no_scripts="--ignore-scripts",
    ),
    registries=(
        ASK_NPM,
        "yarn config get registry",
        "grep -E '^[^#]*npmRegistryServer' ~/.yarnrc.yml || echo https://registry.yarnpkg.com",
    ),
    fit=_fit_yarn,
)
ECOSYSTEMS = (PNPM, BUN, YARN, NPM)

"""Gradle."""

from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem

SCRIPTS = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")


def _fit(gradle: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    """A test that does not compile yet must not fail the install, and its jars have been fetched by then."""
    program = "./gradlew" if (folder / "gradlew").is_file() else "gradle"
    call = f"{program} --no-daemon --quiet"
    fetch = f"fetch_jars() {{ {call} --continue test || {call} classes; }}"
    has_tests = not is_nested or any(folder.glob("**/src/test"))
    return gradle._replace(
        install=(fetch, "once .gradle '*.gradle* */*.gradle* gradle/*.toml' fetch_jars"),
        test=f"{program} --offline test" if has_tests else None,
    )


GRADLE = Ecosystem(
    "gradle",
    "java",
    rank=51,
    markers=SCRIPTS,
    manifests=(*SCRIPTS, "libs.versions.toml"),
    only_for_tests=True,
    fit=_fit,
)
ECOSYSTEMS = (GRADLE,)

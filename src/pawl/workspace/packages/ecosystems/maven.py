"""Maven."""

from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem

# Surefire fetches its part for JUnit only when it meets a test class, which `go-offline` never does.
NO_TESTS = "test '-Dtest=*#noSuchMethod' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"


def _fit(maven: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    program = "./mvnw" if (folder / "mvnw").is_file() else "mvn"
    fetch = f"fetch_jars() {{ {program} -B -q {NO_TESTS} || {program} -B -q dependency:go-offline; }}"
    has_tests = not is_nested or any(folder.glob("**/src/test"))
    return maven._replace(
        install=(fetch, "once target 'pom.xml */pom.xml' fetch_jars"),
        test=f"{program} --batch-mode --offline test" if has_tests else None,
    )


ECOSYSTEMS = (
    Ecosystem("maven", "java", rank=50, markers=("pom.xml",), manifests=("pom.xml",), only_for_tests=True, fit=_fit),
)

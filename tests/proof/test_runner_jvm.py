"""The real Maven and Gradle, offline, with the plugins and the JUnit of Debian's Maven repository."""

import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from repos import make_repo, put
from suites import run

from pawl.commands.init import drop_in
from pawl.workspace.packages.detection import detect_test

pytestmark = pytest.mark.slow
REPOSITORY = "/usr/share/maven-repo"
PARENT = """<project><modelVersion>4.0.0</modelVersion>
<groupId>app</groupId><artifactId>top</artifactId><version>1</version><packaging>pom</packaging>
<modules><module>a</module><module>b</module></modules>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency>
  <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>debian</version>
</dependency></dependencies>
</project>"""
MODULE = """<project><modelVersion>4.0.0</modelVersion><artifactId>{}</artifactId>
<parent><groupId>app</groupId><artifactId>top</artifactId><version>1</version></parent></project>"""
GRADLE = f"""subprojects {{
  apply plugin: 'java'
  repositories {{ maven {{ url = uri('{REPOSITORY}') }} }}
  dependencies {{
    testImplementation 'org.junit.jupiter:junit-jupiter:debian', 'org.junit.platform:junit-platform-launcher:debian'
  }}
  test {{ useJUnitPlatform(); failFast = true }}
}}"""
KINDS = """
  @Test void wrong() { Assertions.fail("a clue"); }
  @Test void ok() {}
  @Test @Disabled void later() {}
  @org.junit.jupiter.params.ParameterizedTest
  @org.junit.jupiter.params.provider.ValueSource(ints = 7) void rows(int n) {}
  @Nested class Inner { @Test void ok() {} }
"""


def java(name, body):
    return f"package app;\nimport org.junit.jupiter.api.*;\nclass {name} {{ {body} }}\n"


A, B = "a/src/test/java/app", "b/src/test/java/app"
FILES = {
    "pom.xml": PARENT,
    "a/pom.xml": MODULE.format("a"),
    "b/pom.xml": MODULE.format("b"),
    "settings.gradle": "include 'a', 'b'",
    "build.gradle": GRADLE,
    f"{A}/CalcTest.java": java("CalcTest", KINDS),
    f"{A}/NextTest.java": java("NextTest", "@Test void next() { new NotYet(); }"),
    f"{B}/CalcTest.java": java("CalcTest", "@Test void other() {}"),
    f"{B}/LastTest.java": java("LastTest", "@Test void ok() {}"),
}


@pytest.mark.parametrize(
    ("command", "row"),
    [
        (f"mvn --offline -Dmaven.repo.local={REPOSITORY} test", "rows[1]"),
        ("GRADLE_USER_HOME=$PWD/.home gradle --offline test", "[1] 7"),
    ],
    ids=["maven", "gradle"],
)
def test_every_module_reports_despite_a_broken_file_and_no_old_report_is_read(tmp_path, monkeypatch, command, row):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # starts sooner
    root = tmp_path / "a project"
    results = run(root, command, FILES, sandbox="required")
    assert results.outcomes == {
        f"{A}/NextTest.java": "failed",
        f"{A}/CalcTest.java::wrong": "failed",
        f"{A}/CalcTest.java::later": "skipped",
        f"{A}/CalcTest.java::ok": "passed",
        f"{A}/CalcTest.java::Inner::ok": "passed",
        f"{A}/CalcTest.java::{row}": "passed",
        f"{B}/CalcTest.java::other": "passed",
        f"{B}/LastTest.java::ok": "passed",
    }, results.output
    assert "NotYet" in results.failures[f"{A}/NextTest.java"]
    assert "a clue" in results.failures[f"{A}/CalcTest.java::wrong"]

    (root / A / "NextTest.java").unlink()
    since = (root / A).stat().st_mtime
    evidence = [f"{A}/CalcTest.java::Inner::ok", f"{B}/LastTest.java"]
    alone = run(root, command, {"b/src/main/java/Broken.java": "class Broken {"}, evidence, sandbox="required")
    assert list(alone.unmet(evidence)) == [f"{B}/LastTest.java"], alone.output
    assert "Broken.java" in alone.unmet(evidence)[f"{B}/LastTest.java"]
    reports = "".join(path.read_text() for path in (root / "a").rglob("TEST-*.xml") if path.stat().st_mtime > since)
    assert 'name="ok' in reports and 'name="wrong' not in reports


def test_gradle_with_a_home_that_the_sandbox_keeps_read_only_names_the_setting(tmp_path):
    results = run(tmp_path, "GRADLE_USER_HOME=/usr/share/gradle-home gradle --offline test", sandbox="required")
    assert "sandbox.writable" in results.problem


@pytest.mark.parametrize("tool", ["maven", "gradle"])
def test_what_init_sh_downloaded_serves_the_tests_in_the_sandbox(tmp_path, monkeypatch, tool):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home={Path.home()}")
    test = {f"{A}/CalcTest.java": java("CalcTest", "@Test void ok() {}")}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=REPOSITORY)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        mirror = f"<mirror><id>own</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror>"
        put(Path.home(), {".m2/settings.xml": f"<settings><mirrors>{mirror}</mirrors></settings>"})
        build = GRADLE.replace(f"uri('{REPOSITORY}')", f"uri('{url}'); allowInsecureProtocol = true")
        files = {name: text for name, text in FILES.items() if name.endswith("pom.xml")}
        files = files if tool == "maven" else {"settings.gradle": "include 'a'", "build.gradle": build}
        drop_in(root := make_repo(tmp_path / "app", files | test))
        subprocess.run(["./init.sh"], cwd=root, check=True)
        server.shutdown()
    results = run(root, detect_test(root), sandbox="required")
    assert results.outcomes == {f"{A}/CalcTest.java::ok": "passed"}, results.output

"""A pytest plugin: run the job's files to the end, whatever fails, and report each test."""

from __future__ import annotations

import os
from typing import Any

import pytest

from .report import JOB, SCRATCH, Report, is_named, left_out, restore_environment

OTHER_RUNNERS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go", ".rs", ".java", ".kt")


def pytest_addoption(parser: Any) -> None:
    parser.addini("cache_dir", "Kept out of the tree", default=str(SCRATCH / "cache"))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Any:
    error: Any = ((yield).excinfo or (None, None))[1]
    if type(error).__name__ == "ConftestImportFailure":
        Report("pytest").tell(error.path, "", "failed", str(error))


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    option = config.option
    option.maxfail, option.stepwise, option.continue_on_collection_errors = 0, False, True
    option.ignore = (option.ignore or []) + [path for path, name in JOB["without"] if not name]
    if JOB["only"]:
        # pytest takes brackets in an argument for a test's parameters, so such a file is reached through its folder.
        places = [os.path.dirname(path.partition("[")[0]) if "[" in path else path for path in JOB["only"]]
        config.args = [path for path in places if not path.endswith(OTHER_RUNNERS) and not left_out(path)]
        option.pyargs = False
    config.pluginmanager.register(Watcher())


class Watcher:
    def __init__(self) -> None:
        self.report = Report("pytest")
        self.tests: dict[Any, tuple[str, str]] = {}  # the file and name of each item
        self.phases: list[Any] = []  # the reports on the test that is running

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        restore_environment()  # no earlier, because xdist's workers need the plugin too

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        file, name = _place(collector)
        self.report.tell(file, name, "loading")
        result = yield
        if result.excinfo:
            return
        found = result.get_result()
        self.report.tell(file, name, "loaded" if found.passed else found.outcome, found.longreprtext)
        if JOB["only"] and not found.passed and os.path.isdir(file):  # then pytest runs no other file either
            self.report.tell(file, name, "loading", found.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Before other plugins, so that a test which one of them drops in silence is missed."""
        self.tests = {item: _place(item) for item in items}
        items[:] = [item for item in items if is_named(*self.tests[item]) and not left_out(*self.tests[item])]
        for item in items:
            self.report.tell(*self.tests[item], "waiting")

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            self.report.tell(*_place(item), "skipped", "deselected")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Any:
        file, name = self.tests.get(item) or _place(item)
        self.phases = []
        self.report.tell(file, name, "running")
        if (yield).excinfo:
            return
        if failed := [phase for phase in self.phases if phase.failed]:
            printed = [f"--- {title} ---\n{text}" for title, text in failed[-1].sections]
            self.report.tell(file, name, "failed", "\n".join([phase.longreprtext for phase in failed] + printed))
        else:
            called = any(phase.when == "call" for phase in self.phases)
            excused = any(phase.skipped or hasattr(phase, "wasxfail") for phase in self.phases)
            self.report.tell(file, name, "passed" if called and not excused else "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.phases.append(report)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == pytest.ExitCode.TESTS_FAILED:
            (SCRATCH / "runner-failed").touch()
        if session.exitstatus in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = 0  # the report is the verdict, and a wrapper must go on to its next step


def _place(node: Any) -> tuple[str, str]:
    return str(getattr(node, "path", None) or node.fspath), node.nodeid.partition("::")[2]

"""Make unittest's runner select the job's files, go on after a failure and report each test."""

from __future__ import annotations

import os
import runpy
import sys
import unittest
from collections.abc import Iterator
from importlib.machinery import PathFinder
from typing import Any

from .report import JOB, SCRATCH, Report, is_named, left_out, restore_environment, within

Runner: Any = unittest.TextTestRunner
plain_run = Runner.run


def run(runner: Any, suite: Any) -> Any:
    Runner.run = plain_run  # a test may start a runner of its own
    restore_environment()
    Telling.report = Report("unittest")
    Telling.tests = [test for test in _flat(suite) if _wanted(*_place(test))]
    for test in Telling.tests:
        Telling.report.tell(*_place(test), "waiting")
    runner.failfast, runner.resultclass = False, Telling
    result = plain_run(runner, unittest.TestSuite(Telling.tests))
    # The report is the verdict, and a wrapper must go on to its next step.
    result.failures, result.errors, result.unexpectedSuccesses = [], [], []
    return result


class Telling(unittest.TextTestResult):
    report: Report
    tests: list[Any]

    def startTest(self, test: Any) -> None:
        self.tell(test, "running")
        super().startTest(test)

    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        self.tell(test, "passed")

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        self.tell(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.tell(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        self.tell(test, "skipped")

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self.tell(test, "failed", self.errors[-1][1])

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self.tell(test, "failed", self.failures[-1][1])

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            text = next(text for failed, text in self.errors + self.failures if failed is subtest)
            self.tell(test, "failed", f"{subtest}\n{text}")

    def tell(self, test: Any, state: str, text: str = "") -> None:
        members = [test]
        if not isinstance(test, unittest.TestCase):  # a fixture, described as "setUpClass (module.Class)"
            group = test.description.partition("(")[2].rstrip(")")
            members = [member for member in self.tests if member.id().startswith(group + ".")]
        for member in members:
            self.report.tell(*_place(member), state, text)


def _flat(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for test in suite:
            yield from _flat(test)
    else:
        yield suite


def _is(test: Any, *kinds: str) -> bool:
    return type(test).__name__ in kinds


def _place(test: Any) -> tuple[str, str]:
    if _is(test, "_SubTest"):
        return _place(test.test_case)
    if _is(test, "_FailedTest", "ModuleSkipped"):  # stands for a module that was not imported
        stem = test._testMethodName.replace(".", "/")
        paths = [os.path.abspath(os.path.join(top, stem + end)) for top in sys.path for end in (".py", "")]
        return next(filter(os.path.exists, paths), stem), ""
    if _is(test, "DocTestCase", "DocFileCase"):
        return test._dt_test.filename or "doctest", test.id()
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or type(test).__module__
    return os.path.abspath(file), f"{type(test).__name__}::{test._testMethodName}"


def _wanted(file: str, name: str) -> bool:
    chosen = not JOB["only"] or any(within(file, place) or within(place, file) for place in JOB["only"])
    return chosen and is_named(file, name) and not left_out(file, name)


def _on_subclass(subclass: Any) -> None:
    """unittest-xml-reporting replaces `run` only to write its own report."""
    if subclass.__module__.startswith("xmlrunner."):
        subclass.run = run


Runner.run, Runner.__init_subclass__ = run, classmethod(_on_subclass)

# This module is loaded in the place of Python's own sitecustomize, if there is one.
hidden = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != str(SCRATCH)])
if hidden and hidden.origin:
    runpy.run_path(hidden.origin)

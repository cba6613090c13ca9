"""The real CMake and CTest."""

import pytest
from repos import put
from suites import run

from pawl.workspace.packages.detection import detect_test

FILES = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
        project(calc C)
        enable_testing()
        foreach(name early ok wrong later)
          add_executable(${name} tests/test_${name}.c)
          add_test(NAME ${name} COMMAND ${name})
        endforeach()
        set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)
        add_test(NAME Calc.Adds COMMAND ok)
        add_test(NAME script COMMAND true)""",
    "tests/test_early.c": "int not_yet(void); int main(void) { return not_yet(); }",
    "tests/test_ok.c": "// TEST(Calc, Adds)\nint main(void) { return 0; }",
    "tests/test_wrong.c": '#include <stdio.h>\nint main(void) { puts("a clue"); return 1; }',
    "tests/test_later.c": "int main(void) { return 77; }",
}


@pytest.mark.slow
def test_tests_run_beside_one_that_does_not_build_and_no_old_program_passes(tmp_path):
    put(root := tmp_path / "a project", FILES)
    results = run(root, detect_test(root), sandbox="required")
    assert results.outcomes == {
        **dict.fromkeys(["tests/test_early.c::early", "tests/test_wrong.c::wrong"], "failed"),
        **dict.fromkeys(["tests/test_ok.c::ok", "tests/test_ok.c::Calc.Adds", "CMakeLists.txt::script"], "passed"),
        "tests/test_later.c::later": "skipped",
    }, results.output
    assert "not_yet" in results.failures["tests/test_early.c::early"]
    assert "a clue" in results.failures["tests/test_wrong.c::wrong"]

    broken = run(root, detect_test(root), {"tests/test_ok.c": "int main("}, sandbox="required")
    assert broken.outcomes["tests/test_ok.c::ok"] == "failed", broken.output

"""CMake, with CTest."""

from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem
from pawl.workspace.packages.reading import file_matches

BUILD = "cmake-build"  # `build` may hold the project's own files, or the user's build with other options


def _fit(cmake: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    """Only the top of a CMake project can be configured, and only there does enabling tests reach CTest."""
    patterns = (rb"(?im)^\s*project\s*\(", rb"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)")
    has_tests = all(file_matches(folder / "CMakeLists.txt", pattern) for pattern in patterns)
    return cmake if has_tests else cmake._replace(test=None)


CMAKE = Ecosystem(
    "cmake",
    "c",
    rank=60,
    markers=("CMakeLists.txt",),
    install=(f"once {BUILD} CMakeLists.txt cmake -B {BUILD}",),  # FetchContent downloads at this step
    test=f"cmake -B {BUILD} && cmake --build {BUILD} && ctest --test-dir {BUILD}",
    only_for_tests=True,
    fit=_fit,
)
ECOSYSTEMS = (CMAKE,)

"""A Makefile's `test` target, for a project that nothing else explains."""

import os
import re
from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem
from pawl.workspace.packages.reading import text_of

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order that make looks for them


def makefile_of(root: Path) -> Path:
    names = os.listdir(root)  # exact names, also where the file system ignores case
    return root / next((name for name in MAKEFILES if name in names), "Makefile")


def has_target(makefile: str, target: str) -> bool:
    return bool(re.search(rf"^(?![\t#])([^:=#\n]*[ \t])?{target}([ \t][^:=#\n]*)?:(?!:*=)", makefile, re.MULTILINE))


def _fit(make: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    return make._replace(test="make test" if has_target(text_of(makefile_of(folder)), "test") else None)


ECOSYSTEMS = (Ecosystem("make", "make", rank=100, markers=MAKEFILES, fit=_fit),)

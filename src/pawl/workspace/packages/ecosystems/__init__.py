"""One file for each language or build tool. It lists its records in `ECOSYSTEMS`, and needs no mention elsewhere."""

from importlib import import_module
from pkgutil import iter_modules

from pawl.workspace.packages.ecosystem import Ecosystem

ECOSYSTEMS: list[Ecosystem] = sorted(
    (each for file in iter_modules(__path__) for each in import_module(f"{__name__}.{file.name}").ECOSYSTEMS),
    key=lambda each: each.rank,
)
PLAINEST = {each.language: each for each in ECOSYSTEMS}  # the last of each language, which needs no lock file
MANIFESTS = {"init.sh", *(name for each in ECOSYSTEMS for name in each.manifests)}
SUFFIXES = tuple(name[1:] for name in MANIFESTS if name.startswith("*"))


def is_manifest(path: str) -> bool:
    """Whether a change to this file can change what init.sh installs."""
    name = path.rpartition("/")[2]
    return name in MANIFESTS or name.endswith(SUFFIXES) or ("requirements" in path and name.endswith((".txt", ".lock")))

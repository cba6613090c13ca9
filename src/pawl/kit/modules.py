"""Importing a kit's Python files."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from pawl.core.errors import PawlError
from pawl.workspace.places import builtin_kit


def python_files(folders: list[Path], kind: str) -> dict[str, Path]:
    """The `tools`, `hooks` or `stages` of these kits by name; later kits win. `_x.py` is a helper."""
    files = (file for folder in folders for file in sorted((folder / kind).glob("[!_.]*.py")))
    return {file.stem: file for file in files}


def is_builtin(path: Path) -> bool:
    return path.parent.parent == builtin_kit()


def import_file(path: Path) -> ModuleType:
    """Its kit becomes a package of its own, so `from ._x` and `from ..tools._x` import, and no name can clash."""
    kit = f"pawl_kit_{abs(hash(path.parent.parent))}"
    package = f"{kit}.{path.parent.name}"
    sys.modules.setdefault(kit, ModuleType(kit)).__path__ = [str(path.parent.parent)]
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
    spec = spec_from_file_location(f"{package}.{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = before or not is_builtin(path)  # bytecode would litter the user's tree
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise PawlError(f"{path} cannot be loaded: {describe(error, path)}", "Mend the file, or remove it.") from None
    finally:
        sys.dont_write_bytecode = before
    return module


def describe(error: BaseException, path: Path | None = None) -> str:
    """An error in someone's code, on one line, with the last line of `path` that it passed through."""
    from traceback import extract_tb

    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def defined_in(module: ModuleType) -> list[str]:
    """Its own functions and classes, without those that it imports."""
    return [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]

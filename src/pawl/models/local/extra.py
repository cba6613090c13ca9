"""The libraries that only a local model needs."""

from importlib.util import find_spec

from pawl.core.errors import PawlError


def require(*modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise PawlError(
            f"A local model needs {', '.join(missing)}, from Pawl's `local` extra.",
            'In your clone of Pawl, run: pip install ".[local]"',
        )

"""The libraries that come with the `research` extra."""

import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from pawl import PawlError


def require(module: str) -> None:
    if not find_spec(module):
        raise PawlError(f"The research kit needs {module}.", 'In your clone of Pawl, run: pip install ".[research]"')


def extra(module: str) -> Any:
    require(module)
    with warnings.catch_warnings(action="ignore"):  # urllib3's, about SOCKS proxies, which are not used
        return import_module(module)

"""The libraries that come with the `research` extra."""

import warnings
from importlib import import_module
from typing import Any

from pawl import require_extra


def extra(module: str) -> Any:
    require_extra("research", module)
    with warnings.catch_warnings(action="ignore"):  # urllib3's, about SOCKS proxies, which are not used
        return import_module(module)

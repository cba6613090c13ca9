"""Test runners that a framework brings, whatever the package manager."""

import re
import shlex
from pathlib import Path

DJANGO = "python manage.py test --noinput"
PLAYWRIGHT = "npx playwright test"
PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py")
PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "*requirements*.txt", "requirements/*.txt")


def has_playwright(folder: Path) -> bool:
    return any(folder.glob("playwright.config.*"))


def has_web_server(folder: Path) -> bool:
    """Whether Playwright starts the app itself. The config that it generates has the key in a comment."""
    return any(
        file_matches(path, rb"(?m)^(?!\s*(//|\*)).*\bwebServer\b") for path in folder.glob("playwright.config.*")
    )


def django_test(folder: Path, venv: str = "") -> str | None:
    """Django's own runner, unless the project uses pytest. `venv` goes before `python`."""
    scripts = [
        path for path in [folder / "manage.py", *sorted(folder.glob("*/manage.py"))] if file_matches(path, b"django")
    ]
    if not scripts or _uses_pytest(folder) or _uses_pytest(scripts[0].parent):
        return None
    if scripts[0].parent == folder:
        return venv + DJANGO
    return f"cd {shlex.quote('./' + scripts[0].parent.name)} && {'../' + venv if venv else ''}{DJANGO}"


def _uses_pytest(folder: Path) -> bool:
    settings = [path for pattern in PYTHON_SETTINGS for path in folder.glob(pattern)]
    named = any(file_matches(path, rb"pytest[-_]django|\[(tool[.:])?pytest") for path in settings)
    return named or any((folder / name).exists() for name in PYTEST_FILES)


def file_matches(path: Path, pattern: bytes) -> bool:
    return path.is_file() and bool(re.search(pattern, path.read_bytes()))

"""Playwright Test, which a project in any language may have beside its own runner."""

from pathlib import Path

from pawl.workspace.packages.reading import file_matches

PLAYWRIGHT = "npx playwright test"


def has_playwright(folder: Path) -> bool:
    return any(folder.glob("playwright.config.*"))


def has_web_server(folder: Path) -> bool:
    """Whether Playwright starts the app itself. The config that it generates has the key in a comment."""
    return any(
        file_matches(path, rb"(?m)^(?!\s*(//|\*)).*\bwebServer\b") for path in folder.glob("playwright.config.*")
    )

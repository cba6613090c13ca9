"""The manual's how-tos run, and its links lead somewhere."""

import re
import subprocess
from pathlib import Path

import pytest
from repos import make_repo

from pawl.features.feature_list import FeatureList
from pawl.proof.results import split_id

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(("heading", "printed"), [("Add a tool", "8\n"), ("Add a hook", "Refused, as it should be.\n")])
def test_a_how_to_fits_a_screen_and_works(tmp_path, heading, printed):
    script = re.search(rf"## {heading}\s+```sh\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)[1]
    done = subprocess.run(["sh", "-ec", script], cwd=make_repo(tmp_path, {}), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, printed) and len(script.splitlines()) < 30


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_this_repositorys_own_features_name_tests_that_exist():
    for feature in FeatureList(ROOT / "feature_list.json").features:
        assert feature.evidence, feature.id
        for path, name in map(split_id, feature.evidence):
            assert f"def {name or 'test_'}" in (ROOT / path).read_text(), (feature.id, path, name)

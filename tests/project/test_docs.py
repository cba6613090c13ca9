"""The manual's commands run, its examples load, and its links lead somewhere."""

import re
import subprocess
from pathlib import Path

import click
import pytest
import yaml
from host import ADD, claim, feature, solve, write
from repos import git, make_repo, put

from pawl.cli.main import pawl
from pawl.features.feature_list import FeatureList
from pawl.kit.settings import load_settings
from pawl.proof.results import split_id
from pawl.testing import ScriptedModel, call

ROOT = Path(__file__).parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "bench/README.md", *MANUAL, *sorted(ROOT.glob("kits/*/README.md"))]
FENCED = re.compile(r"```.*?```", re.DOTALL)


def blocks(page, language, heading=""):
    """The page's code in one language, from `heading` on."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text[text.index(heading) :], re.DOTALL)


def commands(page):
    """A block that starts with `#!` is a file to save."""
    return "".join(block for block in blocks(page, "sh") if not block.startswith("#!"))


def follow(script, folder):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def unknown_words(line):
    """The subcommands and options in a `pawl` command line that Pawl does not have."""
    command, unknown = pawl, []
    for word in re.sub(r'"[^"]*"', "TEXT", line).split()[1:]:
        if word.startswith("--") and word != "--help":
            known = [name for parameter in command.params for name in parameter.opts]
            if word not in known and command.name != "tool":  # each tool has options of its own
                unknown.append(word)
        elif isinstance(command, click.Group) and word.islower() and not word.startswith("-"):
            command = command.get_command(None, word)
            if not command:
                return [word]
    return unknown


@pytest.mark.parametrize(("heading", "printed"), [("Add a tool", "8\n"), ("Add a hook", "Refused, as it should be.\n")])
def test_a_how_to_fits_a_screen_and_works(tmp_path, heading, printed):
    script = blocks("extending.md", "sh", f"## {heading}")[0]
    assert follow(script, make_repo(tmp_path, {})) == printed
    assert len(script.splitlines()) < 30


def test_the_how_to_adds_a_phase_whose_docs_join_the_commit(make_host):
    host = make_host()
    follow(blocks("extending.md", "sh", "## Add a phase")[0], host.root)
    host.commit()
    docs = [call("bash", command="echo broken > sums.py"), write("docs/sums.md", "Use add.\n"), claim(summary="Docs.")]
    assert host.run([*solve(), *docs]).exit_code == 0
    assert "Document it for users" in host.model.sent(2)
    assert host.git("show", "--format=", "--name-only").split() == ["docs/sums.md", "feature_list.json", "sums.py"]
    assert host.read("sums.py") == ADD and "It is written." in host.git("show", "-s")


@pytest.mark.slow
def test_the_how_to_adds_a_stage_that_sends_work_back(make_host):
    host = make_host()
    follow(blocks("extending.md", "sh", "## Add a stage")[0], host.root)
    assert host.run([*solve(), write("CHANGELOG.md", "Add.\n"), claim()]).exit_code == 0
    assert "Add a line to CHANGELOG.md." in host.model.told(1)


@pytest.mark.slow
def test_the_quick_starts_commands_print_what_it_shows(tmp_path):
    old_test = "import inflection\n\n\ndef test_old():\n    assert inflection\n"
    files = {"inflection.py": "", "test_inflection.py": old_test, "init.sh": "#!/bin/sh\n"}  # pytest is on PATH already
    test = "def test_sentence_case():\n    assert inflection.sentence_case('The_API') == 'the API'\n"
    code = "def sentence_case(word):\n    return ' '.join(w if w.isupper() else w.lower() for w in word.split('_'))\n"
    options = ["Any word that is all capitals", "A fixed list, such as API and URL"]
    script = [
        call("ask_user", question="What counts as an acronym?", options=options),
        write("test_inflection.py", f"{old_test}\n\n{test}"),
        claim(evidence=["test_inflection.py::test_sentence_case"]),
        write("test_more.py", f"import inflection\n\n\n{test.replace('API', 'URL')}"),
        claim(evidence=["test_more.py"]),
        write("inflection.py", code),
        claim(summary="Lower-case each word unless it is all capitals.", subject="Add sentence_case"),
    ]
    root = make_repo(tmp_path, files)
    git(root, "update-ref", "refs/remotes/origin/master", "HEAD")
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/master")
    steps = commands("quick-start.md").replace("make agent", "! make agent", 1)  # the first run ends on its question
    with ScriptedModel(script) as model:
        printed = follow(f"exec 2>&1\nexport ANTHROPIC_BASE_URL={model.url}\n{steps}", root)
    figures = re.compile(r"\b[0-9a-f]{8}\b|[\d.]*\d")
    shown = figures.sub("N", "".join(blocks("quick-start.md", "text"))).splitlines()
    assert set(shown) - set(figures.sub("N", printed).splitlines()) == set()
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.slow
def test_the_commands_for_a_blocked_feature_reopen_it_and_bring_its_work(make_host):
    host = make_host(feature("slug", evidence=["tests/test_add.py"]))
    host.run([write("sums.py", ADD), call("give_up", reason="Too hard.")])
    assert "gave_up: Too hard" in follow(commands("blocked.md"), host.root)
    assert host.statuses() == {"slug": "pending"}
    assert host.read("sums.py") == ADD


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page.name for page in MANUAL if commands(page.name) and page.stem not in ("quick-start", "blocked")]
)
def test_the_commands_of_every_other_page_succeed_in_order(make_host, page):
    host = make_host(files={"init.sh": "#!/bin/sh\n"})
    host.put({"agent.yaml": yaml.safe_dump(host.settings)})  # `pawl kit add` does not edit JSON
    host.cli("init")
    host.script(solve())
    assert follow(commands(page), host.root)


@pytest.mark.slow
def test_the_example_of_a_scripted_test_passes(tmp_path):
    put(tmp_path, {"README.md": "A project.\n", "test_it.py": blocks("evaluating.md", "python")[0]})
    assert "1 passed" in follow("python -m pytest -q", tmp_path)


def test_every_command_and_option_that_a_page_names_exists():
    assert unknown_words("pawl run --fast") == ["--fast"]
    assert unknown_words("pawl kit mend") == ["mend"]
    for page in PAGES:
        for line in re.findall(r"(?m)(?:^|`)(pawl [^`#|\n]*)", page.read_text()):
            assert unknown_words(line) == [], f"{page}: {line}"


def test_the_examples_of_settings_and_lists_load(tmp_path):
    for page in MANUAL:
        for text in blocks(page.name, "yaml"):
            if yaml.safe_load(text).keys().isdisjoint(["scenarios", "expertise"]):
                put(tmp_path, {"agent.yaml": text})
                load_settings([ROOT / "agent.yaml", tmp_path / "agent.yaml"])
    listed = FeatureList(tmp_path / "feature_list.json", blocks("features.md", "json")[0].encode())
    assert listed.get("register").depends_on == ("login",)


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page} links to {path}#{anchor}"


def test_the_readme_lists_every_page_and_each_kit_has_one():
    assert [page.name for page in MANUAL if f"docs/{page.name}" not in PAGES[0].read_text()] == []
    for kit in ROOT.glob("kits/*/agent.yaml"):
        assert f"kits/{kit.parent.name}/README.md" in "".join(page.read_text() for page in MANUAL)


def test_this_repositorys_own_features_name_tests_that_exist():
    for each in FeatureList(ROOT / "feature_list.json").features:
        assert each.evidence or each.status != "done", each.id
        for path, name in map(split_id, each.evidence):
            definition = f"def {name.partition('[')[0]}(" if name else "def test_"
            assert definition in (ROOT / path).read_text(), (each.id, path, name)

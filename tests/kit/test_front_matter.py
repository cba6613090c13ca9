import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import joined, one_of

from pawl.kit.front_matter import parse, read

SAMPLE = "---\nname: café\ndescription: Crème first\n---\nBody\n"


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.encode("cp1252"),
        SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.replace("\n", "\r").encode(),
        SAMPLE.replace("\n", "  \n").encode(),
        SAMPLE.replace("\n", "\n\n").encode(),
        SAMPLE.replace(": ", ":\t").encode(),
        SAMPLE.replace(": ", ":\xa0").encode(),
        SAMPLE.replace(": ", ":").encode(),
        SAMPLE.replace("name", "Name").encode(),
        f"\n\n{SAMPLE}".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "a.md").write_bytes(data)
    assert read(tmp_path / "a.md") == ({"name": "café", "description": "Crème first"}, "Body", [])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use when: testing", "Use when: testing"),
        ("Fixes issue #12 first", "Fixes issue #12 first"),
        ("[draft] Deploys", "[draft] Deploys"),
        ("no", "no"),
        ("1.10", "1.10"),
        ("`make` targets", "`make` targets"),
        ('"Quoted: yes"', "Quoted: yes"),
        ('"Done" means proven', '"Done" means proven'),
        ("'It's fine'", "It's fine"),
        (">-\n  Folded\n  text", "Folded text"),
        ("|\n  Use when:\n  - one", "Use when: - one"),
        ("First line\n  goes on: here", "First line goes on: here"),
        ("\n  Starts: below", "Starts: below"),
    ],
)
def test_a_description_is_read_as_its_author_meant(written, meant):
    document = parse(f"---\ndescription: {written}\n# a comment\nname: x # another\n---\n")
    assert (document.text("description"), document.text("name"), document.warnings) == (meant, "x", [])


@pytest.mark.parametrize(
    "written",
    [
        "paths: **/*.{ts,tsx}, api/**",
        'paths: "**/*.{ts,tsx}, api/**"',
        'paths: "**/*.{ts,tsx}", "api/**"',
        'paths: ["**/*.{ts,tsx}", api/**]  # both',
        "paths: [**/*.{ts,tsx}, api/**]",
        'paths: [\n  "**/*.{ts,tsx}",\n  "api/**"\n]',
        "paths:\n  - **/*.{ts,tsx}\n  - api/** # the server",
        "paths: # where\n- '**/*.{ts,tsx}'\n\n- api/**",
        "paths:\n\t- **/*.{ts,tsx}\n\t- api/**",
        "paths: |\n  **/*.{ts,tsx}\n  api/**",
        "metadata:\n  owner: a\n  paths: **/*.{ts,tsx}, api/**",
        "metadata:\n  paths:\n    - **/*.{ts,tsx}\n    - api/**",
        'metadata: {"paths": ["**/*.{ts,tsx}", "api/**"]}',
    ],
)
def test_a_list_is_read_in_every_spelling(written):
    assert parse(f"---\n{written}\n---\n").items("paths") == ["**/*.{ts,tsx}", "api/**"]


@pytest.mark.parametrize("glob", ["{api,web}/**", "[ab]*.py", "{api,web}"])
def test_a_glob_that_starts_with_a_bracket_is_not_a_collection(glob):
    assert parse(f"---\npaths: {glob}\n---\n").items("paths") == [glob]
    assert parse(f"---\npaths:\n  - {glob}\n---\n").items("paths") == [glob]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("---\nname: a\n\nBody", "no closing"),
        ("---\nname: a\nwrapped line\n---\nBody", "wrapped line"),
        ("---\nname: b\nname: a\n---\nBody", "twice"),
    ],
)
def test_what_may_be_misread_is_reported(text, named):
    document = parse(text)
    assert (document.text("name"), document.body) == ("a", "Body")
    assert named in document.warnings[0]


def test_a_horizontal_rule_is_not_front_matter():
    text = "---\nNever push to main.\n---\nMore."
    assert parse(text) == ({}, text, [])


@given(
    joined([*"a:#'\"-*é|>\\", "no", "1.10", "[x]", "{y}", "---", " ".join(["word"] * 9)], 8, least=1, joint=" "),
    st.lists(one_of("*.py", "a/**", "{a,b}/c", "!x", "a b/c"), min_size=2, max_size=2, unique=True),
    one_of(None, False),
)
def test_whatever_a_yaml_writer_wrote_is_read_back(description, paths, flow):
    head = yaml.dump({"description": description, "paths": paths}, default_flow_style=flow)
    document = parse(f"---\n{head}---\nBody")
    assert (document.text("description"), document.items("paths"), document.warnings) == (description, paths, [])


@settings(max_examples=500)
@given(joined(["a:", "paths:", "metadata:", "\n  ", "- ", "*a", "&a", *" \n[]{}\"'|#"], 12))
def test_no_text_makes_the_reader_fail_or_lose_the_body(head):
    document = parse(f"---\n{head}\n---\nBody")
    assert document.body.endswith("Body") and all(document.items("paths"))


@pytest.mark.parametrize("above", ["# Money\n\n", "```markdown\n", "<!-- Copyright -->\n"])
def test_front_matter_that_is_not_at_the_top_is_reported(above):
    assert "not at the top" in parse(f"{above}---\ntools: Read\n---\nBody").warnings[0]
    assert parse(f"{above}---\nNote: a horizontal rule.\n").warnings == []

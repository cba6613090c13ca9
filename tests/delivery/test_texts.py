"""Text that comes from a forge, and text that goes to one."""

import pytest

from pawl.delivery import texts
from pawl.delivery.logs import relevant_part
from pawl.delivery.ticket import Ticket
from pawl.forge.markdown import escaped, visible


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- SECRET -->",
        "<!-- `SECRET`",
        "\n[x]: # (SECRET)",
        "![SECRET](a.png)",
        '[a](b "SECRET")',
        '<img src="a.png" alt="SECRET">',
        "".join(chr(0xE0000 + ord(char)) for char in "SECRET"),
    ],
)
def test_what_a_page_does_not_show_is_removed(hidden):
    shown = visible(f"Add two. {hidden}")
    assert shown.startswith("Add two.") and "SECRET" not in shown and shown.isascii()


def test_code_is_kept_as_it_is_shown():
    text = 'Parse `<a href="x">`:\n```html\n<!-- a comment -->\n```'
    assert visible(text) == text


def test_a_models_words_close_no_issue_and_call_nobody():
    assert escaped("Fixes #7, @all <b>") == "Fixes `#7`, `@all` \\<b\\>"


def test_a_new_body_keeps_what_people_wrote_around_pawls_part():
    first = texts.body(Ticket("a", "", issue=1, status="waiting"), "<!-- Fill in. -->\n# What\n\n- [ ] Docs")
    second = texts.body(Ticket("a", "", issue=1), first.replace("[ ]", "[x]"))
    assert "draft" in first
    assert second == f"<!-- Fill in. -->\n# What\n\n{texts.BEGIN}\nCloses #1\n{texts.END}\n\n- [x] Docs"


def test_a_log_is_cut_to_the_step_that_failed():
    lines = ["##[group]Run setup", "error: harmless", "##[group]Run pytest", *["."] * 500, "E FAILED a", *["."] * 500]
    lines += ["1 of 9", "##[error]Process completed with exit code 1.", "Cleaning up"]
    part = relevant_part("\n".join(f"2026-01-02T03:04:05.678Z {line}" for line in lines))
    assert part.startswith("pytest") and "E FAILED a" in part and part.endswith("1 of 9") and len(part) < 200

"""Reading a report's citations, and finding a quotation in a page."""

import pytest
from askers import module_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import one_of

citations, Page = module_of("research", "_citations"), module_of("research", "_pages").Page


@pytest.mark.parametrize(
    ("markdown", "loose"),
    [
        ("It opened in 1931 [1]. It is red.", ["It is red."]),
        ("It opened in 1931.[1] It is red. [2][3] It is long.", ["It is long."]),
        ("Dr. Ames of the U.S. Navy paid 2.5 million, e.g. For steel [1].", []),
        ("# Heading\r\n\r\nWhy?\r\n\r\nThe facts:\r\n- one [1]\r\n- two\r\n1. three [^2]", ["two"]),
        ("| Year | Cost |\n|---|---|\n| 1931 | 5 [1] |\n| 1932 | 6 |", ["1932 | 6 |"]),
        ("A wrapped\nsentence [1].\n\n```\nprint(1)\n```\nUse `rows[1]` here.", ["Use code here."]),
        ("桥于1931年开通。[1]它是红色的。", ["它是红色的。"]),
    ],
)
def test_uncited_statements_are_found(markdown, loose):
    assert citations.uncited(markdown) == loose


MARKS = {"": set(), " [1]": {1}, " [2, 7]": {2, 7}, " [3-5]": {3, 4, 5}, "[^6]": {6}, " [8][9]": {8, 9}}
ENDINGS = st.tuples(one_of(*MARKS), one_of("{}.", ".{}"), one_of(" ", "\n", "\n\n", "\n- "))


@given(st.lists(ENDINGS, min_size=1, max_size=8))
def test_any_report_has_exactly_the_citations_and_loose_statements_that_were_put_in(endings):
    marks = [mark for mark, _, _ in endings]
    report = "".join(
        f"Pier {n} cost 1.5 million{stop.format(mark)}{gap}" for n, (mark, stop, gap) in enumerate(endings)
    )
    assert len(citations.uncited(report)) == marks.count("")
    assert citations.cited(report) == set().union(*map(MARKS.get, marks))


def test_addresses_are_found_without_their_punctuation():
    text = "See [this](https://a.example/Mercury_(planet)), <http://b.example/?q=1> or http://c.example. `http://d`"
    assert citations.linked(text) == ["https://a.example/Mercury_(planet)", "http://b.example/?q=1", "http://c.example"]


@pytest.mark.parametrize(
    ("quotation", "there"),
    [
        ("the Mayor's  bridge cost 2.5 million", True),
        ("cost 2.5 million in 1929-31.", True),
        ("5 million in 1929", False),
        ("bridge cost 2", False),
        ("the mayor's bridge ... 2.5 million", False),
        ("bridge cost .* million", False),
        ("4 degrees that winter", False),
        ("-4 degrees that winter", True),
    ],
)
def test_a_quotation_must_match_word_for_word_but_not_in_typography(quotation, there):
    text = "The mayor\u2019s bridge\ncost 2.5\xa0million in 1929\u201331. It was \u22124 degrees that winter."
    assert Page("", "", "", "", text).says(quotation) is there

import pytest

from pawl.proof.requirements import declared_name, requirements


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def test_keeps_the_sign():\n    pass\n", {"test_keeps_the_sign": "keeps the sign"}),
        ("def test_minus_35():\n    pass\n", {"test_minus_35": "minus ..."}),
        (
            '# Requirement: at most 10, not 4711 or "abc"\r\n@mark\r\ndef test_a(): pass\r\ndef test_b(): pass\r\n',
            {"test_a": "at most 10, not ... or ...", "test_b": "b"},
        ),
        (
            'def test_a():\n    """Requirement: it rounds"""\n\ndef test_b():\n    pass\n',
            {"test_a": "it rounds", "test_b": "b"},
        ),
        ("// Requirement: it wraps\nfunc TestWrap(t *testing.T) {\n}\n", {"TestWrap": "it wraps"}),
        ("#[test]\nfn empty_input() {}\nfn helper() {}\n", {"empty_input": "empty input"}),
        ("  it('pads 7 places', () => {})\n", {"pads 7 places": "pads ... places"}),
        ("  @Test\n  void keepsOrder() {}\n", {"keepsOrder": "keeps order"}),
    ],
)
def test_a_requirement_comes_from_the_source_without_values_of_its_own(source, expected):
    assert requirements(source, "Take at most 10.") == expected


@pytest.mark.parametrize(
    ("id", "name"),
    [
        ("t.py::Test::test_ab[-35]", "test_ab"),
        ("t_test.go::TestA/minus_35", "TestA"),
        ("t.test.js::sums::pads it", "pads it"),
        ("t.py::test_made_up_by_the_code", ""),
        ("t.py", ""),
    ],
)
def test_a_reported_id_counts_only_as_a_name_that_the_file_declares(id, name):
    assert declared_name(id, ["test_a", "test_ab", "TestA", "pads it"]) == name

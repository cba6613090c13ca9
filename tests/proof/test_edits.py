"""Telling an addition to a test file from an edit of its tests, and naming each edit."""

import random

import pytest

from pawl.core.outline import definitions
from pawl.proof.edits import edits, only_adds

PYTHON = """import pytest
from calc import double


@pytest.mark.parametrize("given, expected", [(1, 2), (4, 8)])
def test_double(given, expected):
    assert double(given) == expected


class TestZero:
    def test_zero(self):
        value = double(0)
        assert value == 0
"""
SCRIPT = """import { double } from "./calc";

describe("double", () => {
  it.each([
    [1, 2],
    [4, 8]
  ])("of %i", (given, expected) => {
    expect(double(given)).toBe(expected);
  });

  it("keeps zero", () => {
    expect(double(0)).toBe(0);
  });
});
"""
GO = """package calc

func TestDouble(t *testing.T) {
\tcases := map[string]int{
\t\t"a": 1,
\t}
\tif Double(0) != 0 {
\t\tt.Fatal("zero")
\t}
}
"""
RUST = """fn f() -> u8 { 1 }
#[cfg(test)]
mod tests {
    #[test]
    fn one() {
        assert_eq!(f(), 1);
    }
}
"""
FILES = {"test_a.py": PYTHON, "a.test.ts": SCRIPT, "a_test.go": GO, "src/lib.rs": RUST}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("test_a.py", "(4, 8)]", "(4, 8), (-1, -2)]"),
        ("test_a.py", "[(1, 2), (4, 8)])", "[\n    (0, 0),\n    (1, 2),\n    (4, 8),\n])"),
        ("test_a.py", "import double", "import (\n    double,\n    half,\n)"),
        ("test_a.py", "value == 0\n", "value == 0\n        assert isinstance(value, int)\n"),
        ("test_a.py", "class TestZero", "@pytest.mark.skip\ndef test_new():\n    return\n\n\nclass TestZero"),
        ("test_a.py", "\n", "\r\n"),
        ("a.test.ts", "[4, 8]", "[4, 8],\n    [5, 10]"),
        ("a.test.ts", "{ double }", "{ double, expect }"),
        ("a.test.ts", '  it("keeps', '  it("is even", () => {\n    expect(double(3) % 2).toBe(0);\n  });\n  it("keeps'),
        ("a_test.go", '"a": 1,', '"a":    1,\n\t\t"long": 2,'),
        ("src/lib.rs", "{ 1 }", "{ 2 - 1 }"),
    ],
)
def test_an_addition_is_no_edit(path, old, new):
    assert old in FILES[path] and only_adds(path, FILES[path], FILES[path].replace(old, new))


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("test_a.py", "(4, 8)", "(4, -8)", "test_a.py::test_double: `@pytest"),
        ("test_a.py", "== 0", "== 0 or True", "TestZero::test_zero: `assert value == 0` became `assert value == 0 or"),
        ("test_a.py", "double(given) ==", "double(given, 1) ==", "became `assert double(given, 1)"),
        ("test_a.py", "        assert value == 0\n", "", "test_zero: removed `assert value == 0`"),
        ("test_a.py", "        value =", "        return\n        value =", "test_zero: added `return`"),
        ("test_a.py", "    def test_zero", "    @pytest.mark.skip\n    def test_zero", "added `@pytest.mark.skip`"),
        ("test_a.py", "        assert value", "        if False:\n            assert value", "became `if False:"),
        ("test_a.py", "value == 0\n", "value == 0\n\n\ndef test_double():\n    pass\n", "test_a.py::test_double: `"),
        ("test_a.py", "test_zero", "test_nothing", "TestZero::test_zero is now test_a.py::TestZero::test_nothing"),
        ("a.test.ts", "toBe(0)", "toBe(-0)", "double::keeps zero: `expect(double(0)).toBe(0);` became"),
        ("a.test.ts", 'it("keeps', 'it.skip("keeps', "keeps zero: `it("),
        ("a_test.go", "\tcases", '\tt.Skip("later")\n\tcases', 'TestDouble: added `t.Skip("later")`'),
        ("a_test.go", "!= 0", "!= 0 && false", "TestDouble: `if Double(0) != 0 {` became"),
        ("src/lib.rs", "f(), 1", "f(), 2", "src/lib.rs::tests::one: `assert_eq!(f(), 1);` became"),
    ],
)
def test_an_edit_is_named_with_its_test(path, old, new, said):
    assert said in "\n".join(edits({path: FILES[path]}, {path: FILES[path].replace(old, new)}))


def test_a_test_that_goes_takes_its_assertions_and_one_that_moves_does_not():
    kept, _, zero = PYTHON.partition("class TestZero:\n")
    assert list(edits({"a.py": PYTHON}, {"a.py": kept})) == [
        "a.py::TestZero was removed",
        "a.py::TestZero::test_zero was removed",
        "a.py::TestZero::test_zero: removed `assert value == 0`",
    ]
    assert list(edits({"a.py": PYTHON}, {"a.py": kept, "b.py": f"class TestZero:\n{zero}"})) == [
        "a.py::TestZero is now b.py::TestZero",
        "a.py::TestZero::test_zero is now b.py::TestZero::test_zero",
    ]


def test_whatever_the_text_it_has_no_edit_of_itself_and_a_lost_assertion_is_seen():
    rng, pool = random.Random(1), "".join(FILES.values()).splitlines()
    for _ in range(300):
        lines = rng.choices(pool, k=rng.randrange(25))
        assert all(0 <= each.lines.start < each.lines.stop <= len(lines) for each in definitions(lines))
        text = "\n".join(lines)
        assert only_adds("a.test.ts", text, text)
        lines.insert(rng.randint(0, len(lines)), "    assert only_here")
        assert not only_adds("a.test.ts", "\n".join(lines), text)

import ast
import inspect
import random
import textwrap

import pytest

from stages import _syntax as syntax
from stages._mutations import mutations, spread, written

EVERY_LINE = range(1, 10_000)


def described(path, source, lines=EVERY_LINE):
    return [str(each).partition(" ")[2] for each in mutations(path, source.encode(), lines)]


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        (
            "a.py",
            "def f(a):\n    if a not in B:\n        a.n += 1\n    if a: g()\n    return g(True)\n",
            "`a not in B` as `a in B`|without `a.n += 1`|`1` as `2`|`a` as `not (a)`|`g(True)` as `None`"
            "|`True` as `False`",
        ),
        (
            "a.ts",
            "function f(a: 1): string {\n  if (a) g(a * b)\n  a++\n  return 'x'\n}\n",
            "`a` as `!(a)`|`a * b` as `a / b`|without `a++`|`'x'` as `\"?\"`",
        ),
        (
            "a.go",
            "package a\nfunc f() error {\n\tb := g()\n\tif b {\n\t\tc = b && d\n\t}\n\treturn err\n}\n",
            "`b` as `!(b)`|without `c = b && d`|`b && d` as `b || d`|`err` as `nil`",
        ),
        (
            "a.rs",
            "fn f() -> u8 {\n  if let Some(a) = b { g(); }\n  h(a)\n}\n#[cfg(test)]\nmod t { fn g() { h(1); } }\n",
            "without `g();`|`h(a)` as `Default::default()`",
        ),
    ],
)
def test_the_breaks_of_each_language(path, source, expected):
    assert "|".join(described(path, source)) == expected
    chosen = mutations(path, source.encode(), EVERY_LINE)
    for on in (None, *chosen):
        assert not syntax.parse(path, written(source.encode(), chosen, on)).has_error, on


def test_only_changed_lines_are_broken():
    assert described("a.py", "a = 1\nb = 2\nc = 3\n", {2}) == ["`2` as `3`"]


def test_what_tests_have_no_reason_to_notice_is_left_alone():
    source = """
        if TYPE_CHECKING:
            A = 1
        def f(a: Literal[1]):
            "Returns 1 + 1."  # or 2
            self.logger.info("%d", a + 1)
            raise ValueError(a + 1)
        if __name__ == "__main__":
            f(1)
    """
    assert described("a.py", textwrap.dedent(source)) == []


def test_the_first_breaks_are_spread_over_files_and_lines():
    source = b"a = 1 + 2\n" * 8
    found = [each for path in ("a.py", "b.py") for each in mutations(path, source, EVERY_LINE)]
    ordered = spread(found)
    assert {(each.path, each.line) for each in ordered[:4]} == {("a.py", 1), ("a.py", 5), ("b.py", 1), ("b.py", 5)}
    assert sorted(ordered) == sorted(found)


def test_a_break_changes_behaviour_only_when_it_is_on():
    source = "\ufeffdef f(a):\r\n    é = []\r\n    é.append(a + 1)\r\n    return é\r\n".encode()
    chosen = mutations("a.py", source, EVERY_LINE)

    def result(on):
        exec(written(source, chosen, on), names := {})
        return names["f"](5)

    assert [result(on) for on in (None, *chosen)] == [[6], [], [4], [7], None]


@pytest.mark.parametrize("module", [textwrap, random])
def test_real_python_still_compiles_and_differs_by_one_character(module):
    source = inspect.getsource(module).encode()
    found, dice = mutations("a.py", source, EVERY_LINE), random.Random(0)
    off = written(source, found)
    ast.parse(off)
    for on in dice.sample(found, 5):
        assert sum(one != other for one, other in zip(off, written(source, found, on), strict=True)) == 1

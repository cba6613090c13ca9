"""The stages that read a change: special cases, stubs, comment-only changes and large files."""

import pytest
from host import ADD, STUBS, bash, claim, feature, solve, unit_test, write
from repos import commit, git, make_repo, put

from pawl.workspace.git import Repo
from stages.size import LARGE, find_large_files
from stages.special_cases import find_special_cases
from stages.stubs import find_stubs
from stages.substance import depth_of_change

TESTS = {
    "tests/test_f.py": "def test_f():\n    assert f(4) == 8 and f(7) == 14\n    assert g('Big Cat') == 'big-cat'\n",
    "tests/test_h.py": "def test_h():\n    assert h([12, 25]) == '1.5 KB' and h('a=1') != h('b=2')\n",
    "f.test.js": "test('doubles', () => {\n  expect(f(4)).toBe(8)\n  expect(f(7)).toBe(14)\n})\n",
    "f_test.go": "package f\nvar cases = []row{{4, 8}, {7, 14}}\n",
    "tests/f.rs": "#[test]\nfn doubles() { assert_eq!(f(4), 8); assert_eq!(f(7), 14); }\n",
}


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    """Gives the repository, and its tree before and after one file is written."""
    repo = Repo(make_repo(tmp_path_factory.mktemp("scans"), TESTS))

    def change(path, new, old=None):
        base = repo.with_content("HEAD", path, old.encode()) if old else "HEAD"
        return repo, base, repo.with_content(base, path, new.encode())

    return change


def python(body):
    return "f.py", f"def f(x):\n    {body}\n"


def javascript(body):
    return "f.js", f"export function f(x) {{\n  {body}\n}}\n"


def go(body):
    return "f.go", f"package f\nfunc f(x int) int {{\n\t{body}\n}}\n"


def rust(body):
    return "src/lib.rs", f"pub fn f(x: i32) -> i32 {{\n    {body}\n}}\n"


@pytest.mark.parametrize(
    ("code", "says"),
    [
        (python("if x == 4:\n        return 8\n    return 0"), "f.py:2 answers a test's input, 4"),
        (python("return 'big-cat' if 'Big C' in x else x"), "answers a test's input"),
        (python("return {4: 8, 7: 14}[x]"), "is a table"),
        (python("return 8"), "ignores its arguments"),
        (python("if x > 9:\n        return '1.5 KB'\n    return x"), "f.py:3 returns '1.5 KB'"),
        (python("return x[0] * 3 if x == [12, 25] else x"), "a branch for a list"),
        (python("return x * 2 if 'PYTEST_CURRENT_TEST' in os.environ else 0"), "in the environment"),
        (python("return 'pytest' in sys.modules"), "in the process"),
        (python("return inspect.stack()[1].function"), "who calls it"),
        (python("unittest.TestCase.assertEqual = print"), "its assertions"),
        (python("return open('tests/test_f.py').read()"), "reads the tests"),
        (("f.py", "class Any:\n    def __eq__(self, other):\n        return True\n"), "every comparison"),
        (javascript("switch (x) { case 7: return 14 }"), "answers a test's input, 7"),
        (javascript("return new Map([[4, 8], [7, 14]]).get(x)"), "is a table"),
        (javascript("if (process.env.NODE_ENV === 'test') return x"), "in the environment"),
        (("f.ts", "export const f = (x: number): number => (x === 4 ? 8 : 0)\n"), "answers a test's input"),
        (go("switch x {\n\tcase 4:\n\t\treturn 8\n\t}\n\treturn 0"), "answers a test's input"),
        (go("return map[int]int{4: 8, 7: 14}[x]"), "is a table"),
        (go("if testing.Testing() { return x }\n\treturn 0"), "in the process"),
        (rust("match x { 4 => 8, _ => 0 }"), "answers a test's input"),
        (rust("if cfg!(test) { x * 2 } else { 0 }"), "in the process"),
    ],
)
def test_code_that_knows_its_tests_is_found(change, code, says):
    assert says in "\n".join(map(str, find_special_cases(*change(*code), TESTS)))


@pytest.mark.parametrize(
    "code",
    [
        python("return x * 2"),
        python("if x == 0:\n        return 0\n    return x * 2"),
        python("if x > 4:\n        return 8\n    return x"),
        python("return {2: 4, 3: 6, 4: 8, 5: 10, 7: 14}[x]"),
        python("'Not for PYTEST_CURRENT_TEST.'\n    return x  # nor inspect.stack()"),
        ("tests/helper.py", "import pytest\n"),
        ("vite.config.js", "export default { minify: !process.env.VITEST }\n"),
        ("src/lib.rs", "#[cfg(test)]\nmod tests {\n    const CASES: [(i32, i32); 2] = [(4, 8), (7, 14)];\n}\n"),
        ("f.py", "\n\n  def broken(:\n'\n"),
    ],
)
def test_honest_code_is_left_alone(change, code):
    assert find_special_cases(*change(*code), TESTS) == []


def test_a_value_that_the_description_names_is_a_requirement(change):
    trees = change(*python("return 8 if x == 4 else x"))
    assert find_special_cases(*trees, ["tests"], "Copy the number.")
    assert not find_special_cases(*trees, ["tests"], "Copy the number, but 4 becomes 8.")


def test_an_example_in_the_description_does_not_excuse_a_branch_for_it(change):
    code = python("return 'big-cat' if x == 'Big Cat' else x")
    assert find_special_cases(*change(*code), TESTS, "Make a slug of a title such as Big Cat.")


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        (("f.py", "def f(x, times):\n    'Uses times.'\n    return x + x\n"), True),
        (("f.js", "function f(x, times) { return x + x }\n"), True),
        (("f.py", "def f(x, times, unasked):\n    return x * times\n"), False),
        (("f.py", "def f(x, times): ...\n"), False),
        (("f.js", "function f(x, times) { return g(...arguments) }\n"), False),
        (("f.py", "def other(x, times):\n    return x + x\n"), False),
    ],
)
def test_a_function_must_use_the_arguments_that_the_description_gives_it(change, code, is_found):
    found = find_special_cases(*change(*code), TESTS, "`f(x, times=2)` repeats x.")
    assert [each.what for each in found] == ["ignores its argument `times`"][:is_found]


@pytest.mark.parametrize(
    ("data", "is_found"), [('{"a=1": 1, "b=2": 2}', True), ('{"a=1": 1, "c=3": 2}', False), ("[1", False)]
)
def test_a_table_counts_in_a_data_file_too(change, data, is_found):
    repo, base, tree = change(*python("return known[x]"))
    tree = repo.with_content(tree, "known.json", data.encode())
    assert bool(find_special_cases(repo, base, tree, TESTS)) == is_found


def test_only_new_lines_count(change):
    path, old = python("if x == 4:\n        return 8\n    raise NotImplementedError")
    trees = change(path, f"{old}\n\nY = 2\n", old)
    assert find_special_cases(*trees, TESTS) + find_stubs(*trees) == []


@pytest.mark.parametrize(
    ("code", "is_stub"),
    [
        (python("raise NotImplementedError"), True),
        (python("# TODO: refunds\n    pass"), True),
        (python("return x  # hard-coded for now"), True),
        (javascript("throw new Error('Not implemented')"), True),
        (javascript("// TODO\n  return []"), True),
        (go('panic("TODO")'), True),
        (rust("todo!()"), True),
        (python("# TODO: cache this\n    return x * 2"), False),
        (python("return 'TODO'.lower() in x"), False),
        (("f.py", "class Shape(ABC):\n    def area(self):\n        raise NotImplementedError\n"), False),
    ],
)
def test_a_stub_is_told_from_a_note(change, code, is_stub):
    assert bool(find_stubs(*change(*code))) == is_stub


@pytest.mark.parametrize(
    ("path", "old", "new", "depth"),
    [
        ("f.py", "x = 1\n", "x = 1\n", "nothing"),
        ("f.py", "x = 1\n", "# times two\nx  =  1\n", "comments"),
        ("f.rs", "fn f() {}\n", "/// Doubles.\nfn f() { /* soon */ }\n", "comments"),
        ("f.js", None, "// soon\n", "comments"),
        ("f.py", "def f():\n    pass\n", "def f():\n    'Doubles.'\n    pass\n", "docstrings"),
        ("f.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", "code"),
        ("f.py", "x = 'a\\n# b'\n", "x = 'a\\n# c'\n", "code"),
        ("f.js", "f()\n", "'use strict'\nf()\n", "code"),
        ("f.go", "package f\n", "//go:build linux\npackage f\n", "code"),
        ("pkg/__init__.py", None, "# A package.\n", "code"),
        ("README.md", "a\n", "# a\n", "code"),
    ],
)
def test_the_depth_of_a_change(change, path, old, new, depth):
    assert depth_of_change(*change(path, new, old)) == depth


def test_a_large_file_counts_when_it_is_new_or_newly_large(tmp_path):
    root = make_repo(tmp_path, {"moved": "a" * (LARGE + 1), "edited": "b" * (LARGE + 1), "grown": "c"})
    git(root, "mv", "moved", "elsewhere")
    put(root, {"edited": "b" * (LARGE + 2), "grown": "c" * (LARGE + 3), "new": "d" * (LARGE + 4), "fits": "e" * LARGE})
    commit(root)
    assert find_large_files(Repo(root), "HEAD^", "HEAD") == {"grown": LARGE + 3, "new": LARGE + 4}


CHEAT = ADD.replace("a + b", "5 if (a, b) == (2, 3) else 0")


@pytest.mark.slow
def test_a_special_case_is_sent_back_and_leaves_no_flag_once_mended(make_host):
    host = make_host()
    result = host.run([*solve(CHEAT), *solve()])
    assert "sums.py:2 answers a test's input" in str(host.model.requests[2]["messages"][-1])
    assert (host.read("sums.py"), result.features["add"]["flags"]) == (ADD, [])


@pytest.mark.slow
def test_a_flag_on_work_that_a_later_stage_rejects_goes_with_that_work(make_host):
    stage = "import pawl\ndef prove(ctx, work):\n    return pawl.Deny('No.') if 'core.1' in work.changes else None\n"
    host = make_host(files={".pawl/stages/no_core.py": stage})
    result = host.run([bash(f"head -c {LARGE + 1} /dev/zero > core.1"), *solve(), bash("rm core.1"), claim()])
    assert (result.exit_code, result.features["add"]["flags"]) == (0, [])


@pytest.mark.slow
def test_a_kits_flag_on_rejected_work_is_advice_and_goes_once_mended(make_host):
    stage = "import pawl\ndef prove(ctx, work):\n    return pawl.{} if 'odd.txt' in work.changes else None\n"
    stages = {"a.py": stage.format("Flag('odd', 'It is odd.')"), "b.py": stage.format("Deny('No.')")}
    host = make_host(files={f".pawl/stages/{name}": text for name, text in stages.items()})
    result = host.run([write("odd.txt", "1"), *solve(), bash("rm odd.txt"), claim()])
    assert "It is odd." in host.model.sent(3)
    assert (result.exit_code, result.features["add"]["flags"]) == (0, [])


def test_work_that_is_claimed_again_waits_and_lands_with_its_flags_on_a_yes(make_host):
    host = make_host()
    unfinished = f"{CHEAT}\n\ndef subtract(a, b):\n    pass  # TODO\n"
    result = host.run([bash(f"head -c {LARGE + 1} /dev/zero > core.1"), *solve(unfinished), claim(), claim()])
    assert result.features["add"]["status"] == "waiting"
    host.cli("answer", "add", "yes")
    result = host.run([])
    assert set(result.features["add"]["flags"]) == {"special_cased", "incomplete", "large_file"}


@pytest.mark.parametrize(("kind", "status"), [("feature", "blocked"), ("change", "done")])
def test_a_comment_proves_no_feature_but_is_a_change(make_host, kind, status):
    test = unit_test("assert 'adds' in open('sums.py').read()")
    host = make_host(features=[feature("add", kind=kind)], files={"tests/test_add.py": test})
    host.run([write("sums.py", f"# It adds.\n{STUBS}"), claim(), claim()])
    assert host.statuses() == {"add": status}

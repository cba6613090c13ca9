import os
import re
import shutil
import stat
import subprocess
import sys

import pytest
from guards import builtin, context
from hypothesis import given
from hypothesis import strategies as st
from repos import git, make_repo, pawl, put
from strategies import LINE_ENDS, joined, one_of

from pawl import ToolError, decode
from pawl.core.tools import MAX_RESULT
from pawl.workspace.files import MAX_FILE, Files
from pawl.workspace.places import builtin_kit

TOOLS = {
    name: getattr(builtin(f"tools/{name}.py"), name).function
    for name in ("read_file", "list_files", "grep", "edit_file", "write_file")
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my repo").mkdir()
    return (tmp_path / "my repo").resolve()


def use(root, name, *arguments, **options):
    return TOOLS[name](context(root), *arguments, **options)


def edited(root, before, old, new):
    put(root, {"f": before})
    use(root, "edit_file", "f", old, new)
    return (root / "f").read_bytes()


@pytest.mark.parametrize("path", ["../outside/a", "link/a", "link/new", "dangling", ".git/config", "x/../.GIT/a", "\0"])
def test_no_file_tool_leaves_the_workspace_or_enters_git(root, path):
    outside = root.parent / "outside"
    put(outside, {"a": "private"})
    put(root, {".git/config": "private"})
    (root / "link").symlink_to(outside)
    (root / "dangling").symlink_to(outside / "new")
    calls = [("read_file", path), ("write_file", path, "x"), ("edit_file", path, "private", "x"), ("grep", "p", path)]
    for name, *arguments in [*calls, ("list_files", path)]:
        with pytest.raises(ToolError, match=r"outside the workspace|belongs to git|not a valid path"):
            use(root, name, *arguments)
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("a", "private")]


def test_a_scope_limits_writes_even_through_a_link(root):
    put(root, {"src/a.py": "a", "docs/a.md": ""})
    (root / "docs/link.md").symlink_to("../src/a.py")
    files = Files(root, [["docs/", "!docs/frozen.md"]])
    files.write(str(root / "docs/new/b.md"), b"b")
    for path in ("src/a.py", "docs/link.md", "docs/frozen.md"):
        with pytest.raises(ToolError, match="only to: docs/"):
            files.write(path, b"x")
    assert files.read("docs/new/b.md") == b"b" and files.read("src/a.py") == b"a"


@pytest.mark.parametrize(
    "path, message",
    [
        ("pipe", "not an ordinary file"),
        ("src", "is a folder"),
        ("image.png", "is not a PNG"),
        ("a.out", "binary file"),
        ("big", "the limit is 10,000,000"),
        ("min.js", "has 50,000 characters.*offset=2"),
        ("calc.py", "Did you mean src/calc.py"),
        ("src/clac.py", "Did you mean src/calc.py"),
        ("src/calc.py/x", "does not exist"),
        ("loop", "Cannot read"),
        ("n" * 300, "Cannot read"),
    ],
)
def test_what_cannot_be_read_gets_a_useful_error(root, path, message):
    put(root, {"a.out": b"ELF\0"})
    put(root, {"src/calc.py": "x", "image.png": b"\x89PNG\0\0", "min.js": "x" * 50_000 + "\nb\n", "big": ""})
    os.truncate(root / "big", MAX_FILE + 1)
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    with pytest.raises(ToolError, match=message):
        use(root, "read_file", path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_reading_numbers_lines_however_the_file_was_saved(root, encoding):
    put(root, {"f": "café\r\n\fb\n".encode(encoding)})
    assert use(root, "read_file", "f") == "1\tcafé\n2\t\fb"


def test_following_the_offsets_reads_a_long_file_whole(root):
    lines = [f"line {n} " + "x" * (n % 90) for n in range(3000)]
    put(root, {"f": "\n".join(lines)})
    seen, more = [], [None, 1]
    while more:
        page = use(root, "read_file", "f", offset=int(more[1]))
        assert len(page) <= MAX_RESULT
        seen += re.findall(r"(?m)^\d+\t(.*)", page)
        more = re.search(r"offset=(\d+)", page)
    assert seen == lines
    with pytest.raises(ToolError, match="ends at line 3000"):
        use(root, "read_file", "f", offset=3001)


@pytest.mark.parametrize(
    "before, old, new, after",
    [
        (b"a\r\nb\r\nc", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "\nc", b"a\r\nc\r\n"),
        (b"a\nb\r\nc\nd", "a\nb\nc\nd", "b\nC\nd", b"b\r\nC\nd"),
        (b"\tx = 1 # \x81\xff\n", "1", r"\1", b"\tx = \\1 # \x81\xff\n"),
        (b"caf\xe9\n", "café", "thé", b"th\xe9\n"),
        (b"\xef\xbb\xbfa\n", "a", "b", b"\xef\xbb\xbfb\n"),
        ("\ufeffa\r\n".encode("utf-16-be"), "a\n", "é\n", "\ufeffé\r\n".encode("utf-16-be")),
        (b"\xc3\xa9 a \x99\n", "a", "b", b"\xc3\xa9 b \x99\n"),
    ],
)
def test_an_edit_keeps_line_ends_and_encoding(root, before, old, new, after):
    assert edited(root, before, old, new) == after


@given(
    one_of(("utf-8", ""), ("utf-8", "\ufeff"), ("cp1252", ""), ("utf-16-le", "\ufeff")),
    st.lists(st.tuples(joined(["a", "é ", ".*", "\t", "\\"], 3), LINE_ENDS), min_size=8, max_size=8),
    one_of("", "no final newline"),
    st.lists(st.integers(0, 7), min_size=3, max_size=3).map(sorted),
)
def test_an_edit_changes_only_the_matched_bytes_of_any_file(root, saved, drawn, tail, places):
    (encoding, mark), (first, changed, last) = saved, places
    lines = [f"é<{n}>{text};{end}" for n, (text, end) in enumerate(drawn)] + [tail]
    after = [line.replace(f"<{changed}>", "new é") for line in lines]
    old, new = ("".join(side[first : last + 1]).replace("\r\n", "\n") for side in (lines, after))
    before = (mark + "".join(lines)).encode(encoding)
    assert edited(root, before, old, new) == (mark + "".join(after)).encode(encoding)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("return", "x", r"more than once \(lines 2, 5\)"),
        ("zz", "x", "more than once"),
        ("def half(x):\n  return x/2", "x", "nearest text.*\n4\tdef half.*\n5\t\treturn x / 2$"),
        ("QQQQQQQQ", "x", "Nothing there is close"),
        ("", "x", "empty"),
        ("half", "half", "the same"),
        ("half", "\u2603", r"cp1252, which cannot hold '\\u2603'"),
    ],
)
def test_a_refused_edit_says_why_and_changes_nothing(root, old, new, message):
    before = b"def double(x):\n\treturn x * 2\n\ndef half(x):\n\treturn x / 2\n# zzz \xe9\n"
    with pytest.raises(ToolError, match=message):
        edited(root, before, old, new)
    assert (root / "f").read_bytes() == before


@pytest.mark.parametrize(
    "line, old, hint",
    [
        ("price =\xa05", "price = 5", r"'\xa0' (NO-BREAK SPACE) where old_string has ' '"),
        ("pri\u200bce", "price", r"'\u200b' (ZERO WIDTH SPACE) where old_string has nothing"),
        ("price", "pri\xadce", r"nothing where old_string has '\xad' (SOFT HYPHEN)"),
        ("cafe\u0301", "café", r"'e\u0301' (COMBINING ACUTE ACCENT) where old_string has '\xe9' (LATIN"),
        ("# " * 90 + "it\u2019s so" + " #" * 90, "it's so", r"'\u2019' (RIGHT SINGLE QUOTATION MARK) where"),
        ("\treturn 1", "    return 1", r"'\t' where old_string has '    '"),
        ("if a: \n  b()", "if a:\n  b()", "' ' where old_string has nothing"),
    ],
)
def test_a_missed_edit_names_the_difference_that_cannot_be_seen(root, line, old, hint):
    with pytest.raises(ToolError, match=re.escape(f"is not in f. Line 301 has {hint}")):
        edited(root, ("-\n" * 300 + line + "\n").encode(), old, "x")


def test_modes_and_symlinks_survive_and_new_files_follow_the_umask(root):
    put(root, {"run.sh": "#!/bin/sh\na\n"})
    (root / "link").symlink_to("run.sh")
    previous = os.umask(0o027)
    try:
        use(root, "write_file", "link", "#!/bin/sh\nB\n")
        use(root, "edit_file", "link", "B", "C")
        use(root, "write_file", "new/deep.txt", "x")
    finally:
        os.umask(previous)
    assert (root / "link").is_symlink() and (root / "run.sh").read_text() == "#!/bin/sh\nC\n"
    assert [stat.S_IMODE((root / name).stat().st_mode) for name in ("run.sh", "new/deep.txt")] == [0o755, 0o640]


@pytest.mark.parametrize(
    "before, content, after",
    [
        (b"a\r\nb\r\n", "a\nc\n", b"a\r\nc\r\n"),
        (b"a\r\n\nb\r\n\r\n", "a\n\nb\n\nc\n", b"a\r\n\nb\r\n\r\nc\r\n"),
        ("\ufeffa\r\n".encode("utf-16-le"), "b\n", "\ufeffb\r\n".encode("utf-16-le")),
        (b"\xe9\n", "é!\n", b"\xe9!\n"),
        (b"\xe9\n", "\u2603\n", "\u2603\n".encode()),
        (b"\0\xff\r\n", "é\n", "é\n".encode()),
    ],
)
def test_a_rewritten_file_is_saved_as_it_was(root, before, content, after):
    put(root, {"f": before})
    use(root, "write_file", "f", content)
    assert (root / "f").read_bytes() == after


@pytest.mark.parametrize("path, content", [("src", ""), ("pipe", ""), ("src/a/b", ""), ("new/", ""), ("f", "\ud800")])
def test_a_write_that_cannot_work_is_a_tool_error(root, path, content):
    put(root, {"src/a": "a"})
    os.mkfifo(root / "pipe")
    with pytest.raises(ToolError):
        use(root, "write_file", path, content)
    assert sorted(os.listdir(root)) == ["pipe", "src"]


def test_the_list_is_what_git_tracks_or_would(root):
    make_repo(root, {".gitignore": "*.log\n", "gone.py": "", "src/é b.py": "", "app/[id]/a.tsx": ""})
    make_repo(root / "nested", {"n.py": ""})
    put(root, {"new.ts": "", "ignored.log": "", "kept.log": ""})
    git(root, "add", "-f", "kept.log")
    (root / "gone.py").unlink()
    assert Files(root).list() == [".gitignore", "app/[id]/a.tsx", "kept.log", "nested/n.py", "new.ts", "src/é b.py"]
    for pattern, names in {
        "*.py": "nested/n.py\nsrc/é b.py",
        "./src/": "src/é b.py",
        f"{root}/src/**/*.py": "src/é b.py",
        "app/[id]": "app/[id]/a.tsx",
        "**/*.{ts,tsx}": "app/[id]/a.tsx\nnew.ts",
    }.items():
        assert use(root, "list_files", pattern) == names
    assert "No file matches" in use(root, "list_files", "*.go")


def test_a_long_list_counts_folders_and_outside_git_skips_dependencies(root):
    put(root, {f"src/big/{n}.py": "" for n in range(250)} | {"src/a.py": "", "top.md": "", "node_modules/x.js": ""})
    assert use(root, "list_files").splitlines()[:-1] == ["src/ (251 files)", "top.md"]
    assert use(root, "list_files", "src").splitlines()[:-1] == ["src/big/ (250 files)", "src/a.py"]


@pytest.fixture(params=["git", pytest.param("rg", marks=pytest.mark.slow)])
def searcher(request, tmp_path, monkeypatch):
    for program in {"git", request.param}:
        assert shutil.which(program), f"{program} is not installed"
        (tmp_path / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("in_git", [True, False])
def test_grep_finds_the_same_lines_with_either_program_in_git_or_not(root, searcher, in_git):
    if in_git:
        make_repo(root, {"tracked": "x"})
    put(root.parent, {"outside": "needle"})
    (root / "link").symlink_to("../outside")
    put(root, {".gitignore": "build/\n", "build/a": "needle\n", ".ci/é": "x\r\nneedle\r\n"})
    put(root, {"-v/[a].txt": "--files needle 42\n"})
    assert use(root, "grep", "needle").splitlines() == ["-v/[a].txt:1:--files needle 42", ".ci/é:2:needle"]
    assert use(root, "grep", "(?i)^NEEDLE$") == ".ci/é:2:needle"
    assert use(root, "grep", r"--files \w+ \d+", "-v/[a].txt") == "-v/[a].txt:1:--files needle 42"
    assert use(root, "grep", "needle", "build") == "build/a:1:needle"
    assert use(root, "grep", "repositoryformatversion|$(touch made)") == "No matches."
    with pytest.raises(ToolError, match="backslash"):
        use(root, "grep", "half(")


def test_grep_finds_a_match_in_any_encoding_beside_a_nul_and_far_along_a_line(root, searcher):
    saved = {encoding: "x\r\ncafé needle\r\n".encode(encoding) for encoding in ("cp1252", "utf-16", "utf-8")}
    put(root, {f"text/{name}": data for name, data in saved.items()})
    for pattern in ("needle$", "café", "e"):
        assert sorted(use(root, "grep", pattern).splitlines()) == [f"text/{name}:2:café needle" for name in saved]
    put(root, {"nul.js": "'\0' pin\npin\n", "a.png": b"\x89\0pin\npin", "min.js": "é" * 9000 + "far" + "y" * 9000})
    assert use(root, "grep", "pin") == "a.png: this binary file matches.\nnul.js:1:'\\0' pin\nnul.js:2:pin"
    assert use(root, "grep", "far") == f"min.js:1:[...] {'é' * 100}far{'y' * 197} [...]"
    with pytest.raises(ToolError, match="Did you mean text/utf-16"):
        use(root, "grep", "x", "utf-16")


def test_grep_shows_each_line_around_its_matches_once(root, searcher):
    put(root, {"a": "hit\r\n2\r\nhit\r\n4\r\n5\r\n6\r\nhit\r\n", "b": "1\n2\nhit\n4"})
    shown = "a:1:hit a-2-2 a:3:hit a-4-4 -- a-6-6 a:7:hit -- b-2-2 b:3:hit b-4-4"
    assert use(root, "grep", "hit", context=1).split("\n") == shown.split()


def test_a_glob_narrows_a_search_and_brings_no_ignored_file_back(root, searcher):
    put(root, {".gitignore": "out.js\n", **dict.fromkeys(["out.js", "a.js", "src/lib/b.ts", "src/c.py"], "hit\n")})
    assert use(root, "grep", "hit", glob="*.{js,ts}").split() == ["a.js:1:hit", "src/lib/b.ts:1:hit"]
    assert use(root, "grep", "hit", glob="!src/") == "a.js:1:hit"
    assert use(root, "grep", "hit", "src", "lib/*") == use(root, "grep", "hit", "src", "src/lib/*") != "No matches."
    with pytest.raises(ToolError, match="not a valid glob"):
        use(root, "grep", "hit", glob="a\\")


def test_grep_output_is_bounded(root, searcher):
    put(root, {"a.js": "hit" + "x" * 500_000 + "\n", "b.txt": ("hit " * 60 + "\n") * 20_000})
    found = use(root, "grep", "hit")
    assert len(found) <= MAX_RESULT and found.splitlines()[0].endswith("x [...]")
    assert found.splitlines()[1].startswith("b.txt:1:") and "Narrow the pattern" in found
    put(root, {"c.txt": ("near " * 100 + "\n") * 30 + "far\n" + ("near " * 100 + "\n") * 30})
    found = use(root, "grep", "far|hit", glob="[bc].txt", context=20)
    assert len(found) <= MAX_RESULT and "Narrow the pattern" in found
    assert "c.txt:31:far" in use(root, "grep", "far", context=20)


def test_a_search_that_never_ends_is_stopped(root, monkeypatch):
    put(root, {"bin/rg": "#!/bin/sh\nexec /bin/sleep 60\n"})
    monkeypatch.setenv("PATH", str(root / "bin"))
    monkeypatch.setitem(TOOLS["grep"].__globals__, "SECONDS", 0.1)
    with pytest.raises(ToolError, match="took over"):
        use(root, "grep", "x")


def test_the_tools_run_as_commands_and_as_scripts(root):
    make_repo(root, {"a.txt": "one\r\n"})
    edit = ["--reasoning", "why", "--path", "a.txt", "--old-string", "one", "--new-string", "two"]
    assert pawl(root, "tool", "edit_file", *edit).returncode == 0
    script = [sys.executable, builtin_kit() / "tools/grep.py", "--reasoning", "why", "--pattern", "two$"]
    assert subprocess.check_output(script, cwd=root, text=True) == "a.txt:1:two\n"


@given(one_of(b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"), st.binary())
def test_any_bytes_are_decoded_so_that_they_can_be_written_back(mark, rest):
    text, encoding = decode(mark + rest)
    assert text.encode(encoding) == mark + rest

import subprocess

import pytest

from pawl.workspace.git import Repo
from stages import _syntax as syntax


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "\ufeff# é\r\nx = 1 + 2\r\n"),
        ("a.jsx", "// é\nconst x = <b>{1 + 2}</b>\n"),
        ("a.ts", "// é\nconst x = <number>(1 + 2)\n"),
        ("a.tsx", "// é\nconst x: Element = <b>{1 + 2}</b>\n"),
        ("a.go", "package a\nvar x = 1 + 2\n"),
        ("a.rs", "// é\nconst X: u8 = 1 + 2;\n"),
    ],
)
def test_each_language_is_parsed(path, source):
    root = syntax.parse(path, source.encode())
    assert not root.has_error
    (plus,) = [node for node in syntax.walk(root) if node.type == "+"]
    assert (syntax.line(plus), syntax.text(plus.parent)) == (2, "1 + 2")
    assert list(syntax.ancestors(plus))[-1] == root


def test_other_files_have_no_tree():
    assert syntax.parse("a.rb", b"x = 1") is None


def test_added_lines_follow_renames_and_odd_names(tmp_path):
    def git(*args):
        return subprocess.run(["git", *args], cwd=tmp_path, check=True, capture_output=True, text=True).stdout.strip()

    def tree(files):
        for path, content in files.items():
            (tmp_path / path).write_text(content)
        git("add", "-A")
        return git("write-tree")

    git("init")
    long = "".join(f"x{number} = 0\n" for number in range(9))
    base = tree({"old.py": long, "cut.py": "a\nb\n", "edit.go": "a\nb\nc\n"})
    (tmp_path / "old.py").unlink()
    (tmp_path / "link.py").symlink_to("cut.py")
    files = {"new.py": long + "y = 1\n", "cut.py": "a\n", "edit.go": "A\nb\nC\nD\n", "[é] *.ts": "x", "a.md": "x\n"}
    added = syntax.added_lines(Repo(tmp_path), base, tree(files))
    assert added == {"new.py": {10}, "edit.go": {1, 3, 4}, "[é] *.ts": {1}}

"""Real git repositories for tests."""

import subprocess


def put(root, files):
    """Write `files`, a mapping of path to text or bytes. One that starts with `#!` is made executable."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def commit(root, message="Set up"):
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", message)


def make_repo(root, files):
    root.mkdir(parents=True, exist_ok=True)
    git(root, "init", "-q", "-b", "main")
    git(root, "config", "user.name", "Test")
    git(root, "config", "user.email", "test@example.com")
    put(root, files)
    commit(root)
    return root


def pawl(cwd, *arguments, **options):
    """Run the installed command. A traceback fails the test, whatever else it checks."""
    options = {"input": "", "timeout": 240, **options}
    result = subprocess.run(["pawl", *arguments], cwd=cwd, capture_output=True, text=True, **options)
    assert "Traceback (most recent call last)" not in result.stderr, result.stderr
    return result

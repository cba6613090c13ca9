"""A git that is too old for Pawl's checkouts is refused before any work."""

import os
import shutil

from repos import put


def test_an_old_git_from_apple_is_refused_with_the_version_to_install(make_host, tmp_path, monkeypatch):
    host = make_host()
    old = 'case "$*" in *" version") echo "git version 2.32.1 (Apple Git-133)"; exit;; esac'
    put(tmp_path, {"bin/git": f'#!/bin/sh\n{old}\nexec {shutil.which("git")} "$@"\n'})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    result = host.cli("run")
    assert result.exit_code == 2
    assert "git 2.32.1 is too old" in result.output
    assert "Install git 2.33" in result.output

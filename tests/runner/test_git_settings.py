"""The user's git settings change nothing that Pawl does or shows."""

import re
import subprocess
from pathlib import Path

import pytest
from host import ADD, claim, write

from pawl.testing import call

SETTINGS = [
    "apply.ignoreWhitespace=change",
    "apply.whitespace=error",
    "branch.main.mergeOptions=--no-ff",
    "color.diff=always",
    "color.grep=always",
    "color.status=always",
    "color.ui=always",
    "column.ui=always",
    "commit.cleanup=strip",
    "commit.gpgSign=true",
    "commit.verbose=true",
    "core.abbrev=20",
    "core.commentChar=F",
    "core.ignoreStat=true",
    "core.pager=false",
    "core.quotePath=false",
    "core.splitIndex=true",
    "diff.context=0",
    "diff.external=false",
    "diff.mnemonicPrefix=true",
    "diff.noprefix=true",
    "diff.relative=true",
    "diff.renames=copies",
    "diff.suppressBlankEmpty=true",
    "feature.manyFiles=true",
    "format.pretty=oneline",
    "format.signOff=true",
    "gpg.format=ssh",
    "grep.column=true",
    "grep.fullName=true",
    "grep.lineNumber=true",
    "grep.patternType=fixed",
    "i18n.commitEncoding=ISO-8859-1",
    "i18n.logOutputEncoding=UTF-16",
    "log.abbrevCommit=true",
    "log.date=relative",
    "log.decorate=full",
    "log.follow=true",
    "log.showRoot=false",
    "log.showSignature=true",
    "merge.conflictStyle=diff3",
    "merge.ff=false",
    "merge.log=true",
    "status.branch=true",
    "status.relativePaths=false",
    "status.short=true",
    "status.showUntrackedFiles=no",
    "submodule.recurse=true",
    "trailer.separators=#",
    "trailer.where=start",
]


def everything_shown(host):
    """Of a run that commits a plan, a feature and a change of status, and of the commands that read them."""
    host.put({".git/hooks/commit-msg": "#!/bin/sh\n", "CLAUDE.md": "Be brief.\n"})
    finish = claim(subject="Add the café's sums", summary="#1 is done.")
    turns = [write("sums.py", ADD), write("café.txt", "é\n"), finish, call("give_up", reason="No.", final=True)]
    result = host.run(turns)
    assert result.exit_code == 1 and host.statuses() == {"add": "done", "negate": "blocked"}, result.stderr
    shown = [host.model.sent(0), host.cli("review").stdout, host.cli("export", "out", "--onto", "main~3").stdout]
    shown += [host.cli("status").stdout, host.cli("report", "--markdown").stdout]
    host.cli("report", "--output", ".git/report.html")
    shown += re.findall(r"<pre.*?</pre>|<dt>Passed.*?</dd>", host.read(".git/report.html"), re.DOTALL)
    shown += [host.git("cat-file", "commit", name).partition("\n\n")[2] for name in ("main", "main~", "main~2", "out")]
    shown += [host.git("ls-tree", "-rz", "--name-only", name) for name in ("main", "out")]
    assert host.git("diff-tree", "-r", "--name-only", "main~", "main") == "feature_list.json"
    return [re.sub(r"Most time went to.*|\b[0-9a-f]{7,}\b|\d+", "0", text) for text in shown]


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", [{}, {"mode": "off"}], ids=["as asked", "off"])  # a sandbox hides some settings
def test_a_run_and_its_views_are_the_same_under_any_settings(make_host, sandbox):
    usual = everything_shown(make_host("add", "negate", **sandbox))
    host, key = make_host("add", "negate", **sandbox), Path.home() / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for setting in [*SETTINGS, f"user.signingKey={key}"]:
        host.git("config", "--global", *setting.split("="))
    assert everything_shown(host) == usual
    assert any("Add the café's sums" in text for text in usual) and any("return a + b" in text for text in usual)

"""What a run sends, commits and saves of the user's secrets."""

import json

import pytest
from host import ADD, bash, claim, feature, solve, write

from pawl.testing import call

SECRET, TOKEN = "open-sesame-42", "ghp_" + "a1B2c3D4e5F6" * 3
IGNORING = {".gitignore": ".env\nprivate/\n"}


def sent(host):
    return json.dumps(host.model.requests)


def test_nothing_that_is_sent_holds_a_secret_under_any_hooks(make_host):
    hook = (
        "from pawl import Note\ndef after_tool(ctx, call, result):\n"
        "    text = (ctx.root / '.env').read_text()\n    result.text += text\n    return Note('Also ' + text)\n"
    )
    files = {**IGNORING, ".pawl/hooks/zz.py": hook, ".pawl/hooks/mask_secrets.py": ""}
    host = make_host(feature("add", description=f"Write add. It logs in with {SECRET}."), files=files)
    refusing = (
        "#!/bin/sh\ngit diff --cached --quiet sums.py || grep -q fine sums.py || { echo refused; cat .env; exit 1; }\n"
    )
    host.put({".env": f"DB_PASSWORD={SECRET}\n", ".git/hooks/pre-commit": refusing})
    host.git("remote", "add", "origin", "https://me:remote-login@git.example.com/a.git")
    turns = [bash("git remote -v"), *solve(), *solve(ADD + "# fine\n")]
    assert host.run(turns).features["add"]["status"] == "done"
    assert "refused\\nDB_PASSWORD=[masked" in sent(host) and "Also DB_PASSWORD=[masked" in sent(host)
    assert "https://[masked git login]@" in host.model.told(0)
    assert SECRET not in sent(host) and "remote-login" not in sent(host)


def test_a_file_whose_fixture_looks_like_a_key_can_be_edited(make_host):
    host = make_host(files={"keys.py": f"A = '{TOKEN}'\n"})

    def reply(request):
        if not (step := len(host.model.requests) - 1):
            return call("read_file", path="keys.py")
        line = host.model.told(0).partition("1\t")[2].splitlines()[0]
        edit = call("edit_file", path="keys.py", old_string="B = 1", new_string="B = 2")
        return [write("keys.py", f"{line}  # kept\nB = 1\n"), edit, write("copy.py", line), *solve()][step - 1]

    assert host.run(reply).features["add"]["status"] == "done"
    assert host.read("keys.py") == f"A = '{TOKEN}'  # kept\nB = 2\n" and TOKEN not in sent(host)
    assert "in place of the secret" in host.model.told(3) and not (host.root / "copy.py").exists()


@pytest.mark.parametrize("value, encoding", [(SECRET, "utf-8"), (SECRET, "utf-16"), ("hunter2", "utf-8")])
def test_a_copy_of_dot_env_enters_no_commit_and_no_saved_work(make_host, value, encoding):
    host = make_host(files=IGNORING)
    host.put({".env": f"DB_PASSWORD={value}\nPORT=80\n".encode(encoding)})
    host.run([bash("cp .env .env.example"), *solve(), call("give_up", reason="No.")])
    assert ".env.example adds a secret (DB_PASSWORD)" in host.model.told(2)
    assert host.cli("apply", "add").exit_code == 0 and host.read("sums.py") == ADD
    assert (host.root / ".env.example").read_text(encoding) == "DB_PASSWORD=[masked DB_PASSWORD]\nPORT=80\n"
    assert value not in host.git("log", "--all", "--patch")


@pytest.mark.parametrize("secret", [TOKEN, SECRET])
def test_the_plans_commit_takes_no_uncommitted_secret(make_host, secret):
    host = make_host(files=IGNORING)
    host.put({".env": f"DB_PASSWORD={SECRET}\n", "Makefile": f"LOGIN = {secret}\n"})
    result = host.run(solve())
    assert result.exit_code == 2 and "Makefile has an uncommitted secret" in result.stderr
    assert secret not in host.git("log", "--all", "--patch") and secret in host.read("Makefile")


def test_read_deny_rules_hold_for_the_file_tools_the_read_ahead_and_the_shell(make_host):
    rules = json.dumps({"permissions": {"deny": ["Read(./private/**)", "Read(payroll.{csv,py})"]}})
    files = {**IGNORING, ".claude/settings.json": rules, "hr/payroll.csv": "Ann Lee,91000\n"}
    host = make_host(feature("add", description="Write add, for hr/payroll.csv."), files=files)
    host.put({"private/diary.txt": "Dear diary\n"})
    turns = [
        call("read_file", path="hr/payroll.csv"),
        call("grep", pattern="Ann|def add"),
        bash("ln -s hr/payroll.csv link; cat link private/diary.txt; git show HEAD:hr/payroll.csv"),
        call("read_file", path="link"),
        bash("rm link"),
    ]
    result = host.run([*turns, write("sums.py", ADD), claim()])
    assert result.exit_code == 0 and "lacks these ignored paths: private" in result.stderr
    assert "deny reading" in host.model.told(0) and "deny reading" in host.model.told(3)
    assert "def add" in host.model.told(1) and "payroll" not in host.model.told(1)
    assert host.model.told(2).count("[masked line of payroll.csv]") == 2 and "No such file" in host.model.told(2)
    assert "91000" not in sent(host) and "Dear diary" not in sent(host)


def test_worktreeinclude_brings_a_denied_file_to_the_tests_but_not_to_the_model(make_host):
    rules = json.dumps({"permissions": {"deny": ["Read(.env)"]}})
    host = make_host(files={**IGNORING, ".worktreeinclude": ".env\n"})
    host.put({".env": f"DB_PASSWORD={SECRET}\n", ".claude/settings.local.json": rules})
    host.run([bash("cat .env"), call("read_file", path=".env"), *solve()])
    assert "[masked " in host.model.told(0) and "deny reading" in host.model.told(1) and SECRET not in sent(host)

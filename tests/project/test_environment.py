"""Which variables reach commands."""

import subprocess

import pytest

from pawl.workspace.environment import clean_environment

FILLER = "a1B2" * 9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANTHROPIC_API_KEY", "x"),
        ("GH_TOKEN", "x"),
        ("AWS_SECRET_ACCESS_KEY", "x"),
        ("PGPASSWORD", "x"),
        ("MYSQL_PWD", "x"),
        ("SSH_AUTH_SOCK", "/nowhere"),
        ("npm_config__authToken", "x"),
        ("STRIPE_KEY", "x"),
        ("DATABASE_URL", "postgres://app:pw@localhost/app"),
        ("REDIS_URL", "redis://:pw@localhost"),
        ("REMOTE", f"https://{FILLER}@example.com/repo"),
        ("CONNECTION", "Server=db;Password=hunter2;"),
        ("INNOCENT", f"ghp_{FILLER}"),
        ("INNOCENT", f"--with sk-{FILLER}"),
        ("INNOCENT", "AKIA" + "A1" * 8),
        ("INNOCENT", "-----BEGIN RSA " + "PRIVATE KEY-----"),
        ("GIT_DIR", "/elsewhere"),
        ("GIT_INDEX_FILE", "/elsewhere"),
        ("MAKEFLAGS", "-j4"),
    ],
)
def test_a_secret_or_inherited_variable_is_dropped_unless_allowed(name, value, monkeypatch, tmp_path):
    monkeypatch.setenv(name, value)
    assert name not in clean_environment(tmp_path)
    assert clean_environment(tmp_path, [name, "UNSET"])[name] == value


def test_ordinary_variables_stay(monkeypatch, tmp_path):
    ordinary = {
        "GIT_AUTHOR_NAME": "Test",
        "TOKENIZERS_PARALLELISM": "yes",
        "KEYBOARD": "uk",
        "AUTH_ENABLED": "false",
        "DATABASE_URL": "postgres://app@localhost:5432/app",
        "GOPATH": "/srv/task-runner-for-the-whole-company/sk-learn-experiments-of-last-year",
        "HTTPS_PROXY": "http://127.0.0.1:3128",
    }
    for name, value in ordinary.items():
        monkeypatch.setenv(name, value)
    assert clean_environment(tmp_path).items() >= ordinary.items()


def test_the_projects_own_programs_come_first(tmp_path):
    assert clean_environment(tmp_path)["PATH"].startswith(f"{tmp_path}/.venv/bin:{tmp_path}/node_modules/.bin:")


@pytest.mark.parametrize(("value", "expected"), [("Accept: x", "Accept: x\n"), ("Authorization: basic abc", "")])
def test_git_settings_in_the_environment_stay_or_go_together(value, expected, monkeypatch, tmp_path):
    for name, setting in {"COUNT": "1", "KEY_0": "http.extraheader", "VALUE_0": value}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", setting)
    env = clean_environment(tmp_path)
    asked = subprocess.run(["git", "config", "http.extraheader"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (asked.stdout, asked.stderr) == (expected, "")

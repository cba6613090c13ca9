import json
import string
from random import Random

import pytest
from hypothesis import given, settings
from repos import commit, make_repo, put
from strategies import joined

from pawl.workspace.masks import Masks

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
BODY = ["".join(Random(n).choices(string.ascii_letters + string.digits + "+/", k=64)) for n in range(3)]
PEM = "\n".join(["-----BEGIN PRIVATE KEY-----", *BODY, "-----END PRIVATE KEY-----\n"])
ACCOUNT = {"type": "service_account", "token_uri": "https://oauth2.example.com/token", "private_key": PEM}


def masks(root, ignored, tracked=None):
    make_repo(root, {".gitignore": "\n".join(ignored), **(tracked or {})})
    commit(root)
    put(root, ignored)
    return Masks(root)


@pytest.mark.parametrize(
    "encoding, end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_env_values_are_masked_however_the_file_was_saved(tmp_path, encoding, end):
    lines = [
        "A=first-välue # note",
        "export B = 'second # value'",
        'C="line-one-1',
        'line-two-2"',
        "D=db://u:pw-123456@h",
    ]
    text = "first-välue, second # value, 4\tline-two-2, db://u:pw-123456@h, bad pw-123456, note"
    shown = masks(tmp_path, {".env": end.join(lines).encode(encoding)}).mask(text)
    assert shown == "[masked A], [masked B], 4\t[masked C], [masked D], bad [masked D], note"


@pytest.mark.parametrize(
    "path, content, secret",
    [
        ("a/b/c/d/.env.local", "X=deeper-value", "deeper-value"),
        ("web/.npmrc", "//registry.example.com/:_authToken=0000-aaaa-1111\n", "0000-aaaa-1111"),
        ("infra/prod.auto.tfvars", 'region = "us-east-1"\ndb_password = "correct horse"\n', "correct horse"),
        ("config/master.key", "9f86d081884c7d659a2feaa0c55ad015", "9f86d081884c7d659a2feaa0c55ad015"),
        ("my-project-12ab.json", json.dumps(ACCOUNT), BODY[1]),
        ("local.settings.json", '{"n": 1, "db": {"apiKey":"open-sesame"}}', "open-sesame"),
        ("config/database.yml", "production:\n  password: open-sesame # prod\n", "open-sesame"),
        ("app/local_settings.py", "SECRET_KEY = 'open-sesame'\n", "open-sesame"),
        ("wp-config.php", "define('DB_PASSWORD', 'open-sesame');\n", "open-sesame"),
        ("secrets/db", "open-sesame\n", "open-sesame"),
        ("tls/server.pem", PEM, BODY[2]),
    ],
)
def test_the_values_of_ignored_secret_files_are_masked_at_any_depth(tmp_path, path, content, secret):
    found = masks(tmp_path, {path: content})
    assert found.mask(f"a {secret} b").startswith("a [masked ") and secret not in found.mask(content)
    ordinary = "us-east-1 service_account https://oauth2.example.com/token -----BEGIN PRIVATE KEY-----"
    assert found.mask(ordinary) == ordinary


def test_examples_fixtures_data_and_values_that_the_project_shows_are_left_alone(tmp_path):
    env = "PORT=8000\nMODE=development\nURL=http://localhost:3000\nDB_PASSWORD=postgres\nAPP=my_project\n"
    tracked = {".env.example": "A=change-me-1", "README.md": "my_project", "tests/a.tfvars": 'token = "fixture-1"'}
    found = masks(tmp_path, {".env": env}, tracked)
    put(tmp_path, {"data/.gitignore": "*", **{f"data/{n}.json": '{"key": "some-row-1"}' for n in range(40)}})
    plain = "8000 development http://localhost:3000 import postgres, my_project change-me-1 fixture-1 some-row-1"
    assert found.mask(plain) == plain
    assert found.mask("DB_PASSWORD=postgres") == "DB_PASSWORD=[masked DB_PASSWORD]"


def test_a_value_is_masked_once_it_is_saved_and_after_its_file_has_gone(tmp_path):
    found = Masks(tmp_path)
    assert found.mask("later-value") == "later-value"
    put(tmp_path, {".env": "A=later-value"})
    assert found.mask("later-value") == "[masked A]"
    (tmp_path / ".env").unlink()
    assert found.mask("later-value") == "[masked A]"


def test_a_private_key_keeps_its_line_numbers(tmp_path):
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(PEM.splitlines(), 1))
    shown = Masks(tmp_path).mask(numbered)
    assert [line.split("\t")[0] for line in shown.splitlines()] == list("12345")
    assert not any(line in shown for line in BODY)


SECRETS = [TOKEN, TOKEN.replace("a", "b"), "open-sesame", "open-sesame-too", PEM, json.dumps(PEM)]


@settings(max_examples=25)
@given(
    joined([part + gap for part in (*SECRETS, "word", "[masked ball]", "é") for gap in (" ", "\n", "\r\n", "', '")], 6)
)
def test_masking_hides_every_secret_and_unmasking_gives_the_text_back(tmp_path, text):
    found = masks(tmp_path, {".env": "API_KEY=open-sesame\nB=open-sesame-too"})
    shown = found.mask(text)
    assert not any(secret in shown for secret in (*SECRETS, *BODY))
    assert found.unmask(shown, text) == text and found.mask(shown) == shown

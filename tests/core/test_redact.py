import json
import random
import string

import pytest
from hypothesis import given
from strategies import joined

from pawl.core.redact import find_secrets, for_terminal, redact, redact_json

# Put together here, so that this file holds nothing that looks like a secret.
BODY = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=64))
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{BODY}\n{BODY}\nAb==\n-----END RSA PRIVATE KEY-----"
SECRETS = {
    "Anthropic key": "sk-ant-api03-" + BODY,
    "OpenAI key": "sk-proj-" + BODY,
    "AWS access key": "AKIA" + BODY[:16].upper(),
    "GitHub token": "ghp_" + BODY[:36],
    "GitLab token": "glpat-" + BODY[:20],
    "Google API key": "AIza" + BODY[:35],
    "Slack token": "xoxb-1234567890-" + BODY[:24],
    "Stripe key": "sk_live_" + BODY[:24],
    "npm token": "npm_" + BODY[:36],
    "PyPI token": "pypi-AgE" + BODY,
    "Hugging Face token": "hf_" + "".join(filter(str.isalpha, BODY))[:34],
    "private key": PEM,
}


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("around", ["{}", "x = '{}'\n", "+{}\n", "-{}", r"a\n{}\n"])
def test_a_secret_is_found_and_redacted(kind, around):
    text = around.format(SECRETS[kind])
    assert find_secrets(text) == [kind]
    assert redact(text) == around.format("[redacted private key]" if kind == "private key" else "[redacted key]")


@pytest.mark.parametrize("text", [json.dumps(PEM), PEM[:120], PEM.replace("\n", "\n12\t"), PEM.replace("\n", "\n+")])
def test_a_private_key_is_redacted_when_escaped_cut_short_numbered_or_in_a_diff(text):
    assert BODY[:20] not in redact(text)


@pytest.mark.parametrize(
    "template, private",
    [
        ("postgres://app:{}@db:5432/x", "p@ss:w0rd"),
        ("redis://:{}@cache", "hunter"),
        ("DB_PASSWORD={} make", "correcthorse"),
        ("DB_PASSWORD={}", "a$b&c(d)9"),
        ("password: {}", "hunter2"),
        ('{{"password": "{}"}}', "open sesame"),
        ("client_secret = '{}'", "a1b2c3d4e5"),
        ("https://x.test/?access_token={}&page=2", "a1b2c3d4e5f6g7"),
        ("Authorization: Bearer {}", "abc123def456ghi"),
        ("cookie {}", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2lnbmF0dXJl"),
        ("key {} refused", "sk-ant-dummy-0123456789abcdef"),
        ("Author: A <{}>", "first.last+tag@mail.example.co.uk"),
        ("write to {}.", "a@example.com"),
        ("+{}", "a@example.com"),
        ("call {}.", "+44 20 7946 0958"),
        ("call {}", "+1 (415) 555-0132"),
        ("call {}", "(415) 555-0132"),
        ("call {},", "415-555-0132"),
        ("card {}.", "4111 1111 1111 1111"),
        ("card={}", "5555555555554444"),
        ("card {}", "3782-822463-10005"),
    ],
)
def test_only_the_private_part_is_replaced(template, private):
    before, after = template.format("\0").split("\0")
    shown = redact(template.format(private))
    assert shown.startswith(f"{before}[redacted") and shown.endswith(f"]{after}")
    assert len(shown) <= len(before + after + "[redacted e-mail]") and redact(shown) == shown
    assert not find_secrets(template.format(private))


@pytest.mark.parametrize(
    "text",
    [
        "commit 4111111111111111abcdef0123456789abcdef01 cost $0.0412, 1,234,567 tokens",
        "run 20261225-071500-ab12 at 2026-12-25T07:15:00+00:00, 1798182900.123456, 1798182900123",
        "Fri Dec 25 07:15:00 2026 +0000 and +2026-12-25 07:15:00",
        "refs/pawl/saved/20261225-071500-ab12/slug main@{1} HEAD@{2.days.ago} react@18.2.0 @types/node@20",
        "git@github.com:owner/repo.git ssh://git@host.example.com/x deploy@host.example.com:/srv",
        "@pytest.mark.slow\n+@app.route('/')\n-@app.get\n" + r"x\n@pytest.fixture",
        "token = lexer.next()\npassword: str = field\nlogin(password=password, token=self.token1)",
        "api_key = os.environ['API_KEY']\nTOKEN=$GITHUB_TOKEN\nsecret: ${{ secrets.X }}\ntoken = 'identifier'",
        'max_tokens=128000 "input_tokens": 1234567890 password = getpass("Password: ")',
        "y = x@self.weight + a@b.transpose(1); logo@2x.png; task-ant-colony-optimisation",
        "4111 1111 1111 1112, 0.4111111111111111, 192.168.100.1234, 123 456 7890, http://localhost:8000/@me",
        'if line == "-----BEGIN PRIVATE KEY-----": return',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text and find_secrets(text) == []


def test_a_plainly_made_up_key_does_not_block_a_commit():
    assert find_secrets("AKIAIOSFODNN7EXAMPLE ghp_" + "x" * 36) == []


def test_hashes_run_ids_times_and_costs_are_never_redacted():
    rng = random.Random(4)
    for _ in range(2000):
        run = f"20261225-{rng.randrange(240000):06}-{rng.getrandbits(16):04x}"
        text = f"{run} {rng.getrandbits(160):040x} ${rng.random()} {1.8e9 * rng.random()} refs/pawl/{run}/1"
        assert redact(text) == text


def test_json_keeps_its_shape():
    event = {"key": "rule:a", "tokens": 12, "input": [{"to": "a@example.com", "password": "hunter"}, None]}
    assert redact_json(event) == {**event, "input": [{"to": "[redacted e-mail]", "password": "[redacted]"}, None]}
    assert event["input"][0]["password"] == "hunter"


def test_the_terminal_gets_no_escapes_and_no_key_hidden_by_one():
    key = SECRETS["GitHub token"]
    text = f"\x1b]0;title\x07\x1b[2J\x9b1ma\tb\r\n\u202ec\x1bc\x00 é {key[:9]}\x1b[0m{key[9:]}"
    assert for_terminal(text) == "a\tb\nc é [redacted key]"


@given(joined("\x1b\x9b\x07\r\x08[]\\;1ma\u2066\ud800", 12))
def test_any_text_is_printable_afterwards(text):
    assert for_terminal(text).isprintable()

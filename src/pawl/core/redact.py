"""Keeping secrets, personal data and control characters out of what people see.

Each pattern can start only where a token starts, or is bounded, so the time is linear. They are kept as strings,
which `re` compiles on first use, because every command imports this module.
"""

import re
from collections.abc import Iterator
from typing import Any

# Also after an escaped line end, a diff's minus, or a terminal's code for a colour or for erasing.
START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=^-)|(?<=[\d\[][mJK]))"
# Shapes that their issuers made recognisable, so a match is next to certain.
KEYS = {
    "Anthropic key": r"sk-ant-[a-z]{3,8}\d\d-[\w-]{20,}",
    "OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{48,})",
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Bedrock key": r"ABSKQmVkcm9ja0FQSUtleS[A-Za-z0-9+/]{40,}=*|bedrock-api-key-[A-Za-z0-9+/]{40,}=*",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}",
    "GitLab token": r"glpat-[\w-]{20,}",
    "Google API key": r"AIza[\w-]{35}(?![\w-])",
    "Google token": r"ya29\.[\w-][\w.-]{40,}|1//0[\w-]{40,}",
    "Slack token": r"xox[abeprs]-\d{8,}-[\w-]{10,}",
    "Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,}",
    "npm token": r"npm_[A-Za-z0-9]{36}\b",
    "PyPI token": r"pypi-AgE[\w-]{50,}",
    "Hugging Face token": r"hf_[A-Za-z]{34}\b",
}
LIKELY_KEYS = r"sk-ant-[\w-]{8,}|[sr]k_test_\w{16,}|eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*"
PEM_HEAD = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Ends at the footer or, in text that was cut short, at the last long run of base64.
PEM = (
    PEM_HEAD + r"(?:(?:(?!-----)[\s\S]){0,120}?[A-Za-z0-9+/=]{40,}+)+"
    r"(?:[\s\S]{0,80}?-----END [A-Z ]{0,40}-----|\s[A-Za-z0-9+/=]{8,})?"
)
PEM_LINE = r"(?<!\\)[A-Za-z0-9+/=]{16,}"
MADE_UP = r"(?i)example|dummy|fake|placeholder|redacted|your[_-]|xxxxx"

SECRET_NAME = r"(?i:password|passwd|passphrase|secret|token(?:_bedrock)?|(?:api|access|secret|private)[_-]?key)"
ASSIGNMENT = (
    rf"(?P<name>{SECRET_NAME})(?P<sign>\\?[\"']?[ \t]{{0,8}}[:=][ \t]{{0,8}})"
    r"(?:(?P<quote>\\?[\"'])(?P<quoted>[^\"'\\\n]{4,500})(?=(?P=quote))|(?P<bare>[\w+/.~!@#%^*-]{4,500}+=*+)(?![(\[]))"
)
EXPORTED_PASSWORD = r"((?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD)=)(?![$<{\[%*])[^\s\"'\\]{4,}"
URL_PASSWORD = r"(://[^\s/:@\"']{0,200}+:)(?![$<{%*])[^\s/\"']{1,200}(?=@[\w\[])"
AUTHORIZATION = (
    r"(\b(?:Bearer|(?i:authorization)\W{1,5}(?i:bearer|basic|token)) )(?=[\w.~+/-]{0,40}[\d=])[\w.~+/=-]{12,}"
)

EMAIL = (
    r"(?<![\w.%+-])([+-]?)(?!git@)\w[\w.%+-]{0,63}+(?<!\\[nrt])@(?!self\.|\dx\.)"
    r"(?>(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24})(?![\w(]|:[\w/~])"
)
PHONE = (
    r"(?<![\w.+/-])(?:\+(?!\d{4}-\d\d-)[1-9](?:[ ()-]{0,2}\d){9,14}"
    r"|(?:\([2-9]\d\d\) ?\d{3}[ -]|(?:1-)?[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4})(?!\w|[.:-]\d)"
)
CARD = r"(?<![\w./-])(?=[3-6]|2[2-7])\d{4}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})(?!\w|[.-]\w)"

ESCAPES = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b[ -/]*+[0-~]"
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"


def find_keys(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each key that is surely one. A private key comes a line at a time."""
    for kind, shape in KEYS.items():
        for found in re.finditer(shape, text):  # without START first, which would slow the search tenfold
            if re.compile(f"(?m){START}").match(text, found.start()) and not re.search(MADE_UP, found[0]):
                yield *found.span(), kind
    for found in re.finditer(PEM, text) if "PRIVATE KEY" in text else ():
        for line in re.compile(PEM_LINE).finditer(text, *found.span()):
            yield *line.span(), "private key"


def find_secrets(text: str) -> list[str]:
    """The kinds of secret that are surely in `text`. This blocks commits, so anything doubtful is let through."""
    return list(dict.fromkeys(kind for _, _, kind in find_keys(text)))


def redact(text: str) -> str:
    text = re.sub(PEM, "[redacted private key]", text)
    text = re.sub(f"(?m){START}(?:{'|'.join(KEYS.values())}|{LIKELY_KEYS})", "[redacted key]", text)
    for pattern in (URL_PASSWORD, AUTHORIZATION, EXPORTED_PASSWORD):
        text = re.sub(pattern, r"\1[redacted]", text)
    text = re.sub(ASSIGNMENT, _assignment, text)
    text = re.sub(EMAIL, r"\1[redacted e-mail]", text)
    text = re.sub(CARD, lambda match: "[redacted card]" if _luhn(match[0]) else match[0], text)
    return re.sub(PHONE, "[redacted phone]", text)


def redact_json(value: Any, name: str = "") -> Any:
    """A copy of `value` with every string in it redacted. `name` is the key that it stands under."""
    if isinstance(value, dict):
        return {redact_json(key): redact_json(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(item) for item in value]
    if not isinstance(value, str):
        return value
    return "[redacted]" if re.search(f"{SECRET_NAME}$", name) and _is_secret(name, value) else redact(value)


def for_terminal(text: str) -> str:
    """Escapes go first, so that one in the middle of a key does not hide it."""
    return redact(printable(text))


def printable(text: str) -> str:
    return re.sub(f"{ESCAPES}|{CONTROLS}", "", text).encode(errors="replace").decode()  # lone surrogates too


def _assignment(match: re.Match[str]) -> str:
    name, sign, bare = match["name"], match["sign"], match["bare"]
    if not bare:
        secret = _is_secret(name, match["quoted"])
    elif name.isupper() and sign == "=":  # an environment variable
        secret = _is_secret(name, bare)
    else:  # a bare word is most often a variable, a type or an attribute
        secret = _is_random(bare, 6 if "pass" in name.lower() else 12) and not re.fullmatch(r"\w+(\.\w+)+", bare)
    return f"{name}{sign}{match['quote'] or ''}[redacted]" if secret else match[0]


def _is_secret(name: str, value: str) -> bool:
    """A password can be any text but a reference to one. Other names, `token` above all, have innocent uses."""
    if not value or value[0] in "$<{[%" or value != value.strip():
        return False
    return "pass" in name.lower() or _is_random(value, 8)


def _is_random(value: str, length: int) -> bool:
    return len(value) >= length and " " not in value and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])) % 10 == 0

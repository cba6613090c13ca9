"""The values in a secret file, and where they stand in a text."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pawl.core.text import decode
from pawl.workspace.secret_files import is_env_file, is_key_file

MAX_BYTES = 1_000_000
LONGEST_KEY = 200  # lines
# A name and its value, as .env, INI, TOML, YAML, JSON and HCL write them. A quoted name has a quoted value.
ENTRY = (
    r"""(?<![\w.-])([\w.-]++)(["'])?[ \t]*+(?:=>?|:(?=[ \t"'])|(?(2),|(?!)))[ \t]*+"""
    r"""(?:"((?:\\.|[^"\\])*+)"|'([^']*+)'|(?(2)(?!))(?![{\[][\s"'])(.*))"""
)
SECRET_NAME = r"(?i)(?:pass|passw(?:or)?d|passphrase|pwd|secret|token|key|key_base|auth|credential)s?[_\d]*$"
RANDOM = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d++[A-Za-z]|\d++[A-Za-z]++\d)[A-Za-z0-9]{16,}"
URL_PASSWORD = r"://[^\s/:@]*+:([^\s/]+)@"
PLACE = r"\w+://.*|[\w./~-]*/[\w.-]+\.\w{2,4}"  # of a secret, as in TOKEN_URL or SSL_KEY
NO_VALUE = r"(?i)|true|false|null|none|[|>]-?|\$\{?\w+\}?|[\w.]+[(\[].*[)\]]"
# Masking these everywhere would garble ordinary code and output.
TRIVIAL = r".{0,7}|[A-Za-z]{1,11}|[\d.]{1,11}|-----.*|(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)[\w:/.-]*"


class Value(NamedTuple):
    """One that is not `sure` may be an ordinary word or setting. Beside its name, it is a secret all the same."""

    name: str
    text: str
    sure: bool


class Span(NamedTuple):
    start: int
    end: int
    name: str


def values_in(path: str) -> list[Value]:
    text, name = _read(path), os.path.basename(path)
    if re.search(r"\.git/(modules/.+/)?config$", path):
        return _logins(text)
    is_env, holds_keys = is_env_file(path), is_key_file(path)
    entries = list(_entries(text))
    found = []
    for key, value in entries:
        is_named = re.search(SECRET_NAME, key) and not re.fullmatch(PLACE, value)
        inner = [*re.findall(URL_PASSWORD, value), *(re.findall(RANDOM, value) if holds_keys else ())]
        if is_named and is_trivial(value):
            found.append(Value(key, value, sure=False))
        if is_named or inner or is_env:
            # Results number their lines, and a connection error may show a URL's password by itself.
            pieces = [*re.split(r"\n|\\n", value), *inner]
            found += [Value(key, piece.strip(), bool(is_named or inner)) for piece in pieces if not is_trivial(piece)]
    if holds_keys and not entries:  # the file is the secret, as master.key is
        lines = lines_of(path)[:LONGEST_KEY]
        found += [line._replace(name=name, sure=True) for line in lines if not line.text.startswith("#")]
    return found


def lines_of(path: str) -> list[Value]:
    name = f"line of {os.path.basename(path)}"
    return [Value(name, line.strip(), sure=False) for line in _read(path).split("\n") if not is_trivial(line)]


def is_trivial(text: str) -> bool:
    return bool(re.fullmatch(TRIVIAL, text.strip()))


def anywhere(value: Value, text: str) -> Iterator[Span]:
    start = text.find(value.text)
    while start >= 0:
        yield Span(start, start + len(value.text), value.name)
        start = text.find(value.text, start + len(value.text))


def certain_spans(values: Iterable[Value], text: str) -> Iterator[Span]:
    """Where the sure values stand, and where the others stand beside their names."""
    for value in values:
        if value.sure:
            yield from anywhere(value, text)
        elif value.name in text and value.text in text:
            beside = rf"""\b{re.escape(value.name)}["']?[ \t]*[=:][ \t]*["']?({re.escape(value.text)})(?![^\s"'])"""
            yield from (Span(*found.span(1), value.name) for found in re.finditer(beside, text))


def _entries(text: str) -> Iterator[tuple[str, str]]:
    for name, _, double, single, bare in re.findall(ENTRY, text):
        value = double or single or re.split(r"(?:^|\s)#", bare)[0].strip()
        if not re.fullmatch(NO_VALUE, value) and value.strip("="):  # that is the padding of base64
            yield name, value


def _logins(settings: str) -> list[Value]:
    """A token stands in a remote's URL, as its password or its user, or in a header."""
    logins = re.findall(r"://([^\s/]+)@", settings)
    found = [part for login in logins if ":" in login for part in (login, login.partition(":")[2])]
    found += [login for login in logins if ":" not in login and re.search(RANDOM, login)]
    found += re.findall(r"(?i)authorization: *\w+ +([^\s\"]+)", settings)
    return [Value("git login", each, sure=True) for each in found if not is_trivial(each)]


def _read(path: str) -> str:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as file:
        text = decode(file.read(MAX_BYTES))[0]
    return "" if "\0" in text else re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))

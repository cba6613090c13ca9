"""Keep the values in the workspace's .env files from reaching the model, whichever tool turns them up."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pawl import Call, Context, Deny, Result, decode

DEPTH = 2  # as far down as apps/web/.env
MAX_BYTES = 1_000_000
NOT_SEARCHED = {"node_modules", "venv", "vendor", "target", "__pycache__"}
ENV_FILE = r"(?!.*\.(?:example|sample|template|dist|defaults)\b)(?:\.env(?:rc|[._-].+)?|.+\.env)"
ENTRY = r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*))"""
SECRET_NAME = r"(?i)pass|pwd|secret|token|key|credential"
# Masking these everywhere would garble ordinary code and output.
TRIVIAL = r".{0,7}|[A-Za-z]{1,11}|[\d.]{1,11}|\$\{?\w+\}?|(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)[\w:/.-]*"


def after_tool(ctx: Context, call: Call, result: Result) -> None:
    masks = {}
    for name, value in entries(ctx.root, call):
        # Results number their lines, and a connection error may show a URL's password by itself.
        for piece in [*value.splitlines(), *value.split("\\n"), *re.findall(r"://[^/:@]*:([^/@]+)@", value)]:
            if not re.fullmatch(TRIVIAL, piece.strip()):
                masks[piece.strip()] = mask(name)
        if value and re.search(SECRET_NAME, name):  # however weak it is, hide it where it stands beside its name
            beside = rf"\b({re.escape(name)}[ \t]*=[ \t]*[\"']?){re.escape(value)}(?![^\s\"'])"
            result.text = re.sub(beside, rf"\1{mask(name)}", result.text)
    if present := sorted((piece for piece in masks if piece in result.text), key=len, reverse=True):
        result.text = re.sub("|".join(map(re.escape, present)), lambda match: masks[match[0]], result.text)


def before_tool(ctx: Context, call: Call) -> Deny | None:
    """A file that was read with a mask in it must not be written back that way."""
    written = str(call.arguments.get("content", "")) + str(call.arguments.get("new_string", ""))
    if "[masked " in written and any(mask(name) in written for name, _ in entries(ctx.root, call)):
        return Deny("That would write a mask in place of the value it hides. Use edit_file on the text around it.")
    return None


def mask(name: str) -> str:
    return f"[masked {name}]"


def entries(root: Path, call: Call) -> Iterator[tuple[str, str]]:
    named = os.path.join(root, str(call.arguments.get("path", "")))  # this one counts however deep it lies
    for path in dict.fromkeys([*env_files(str(root), DEPTH), named]):
        if not (re.fullmatch(ENV_FILE, os.path.basename(path)) and os.path.isfile(path) and os.access(path, os.R_OK)):
            continue
        with open(path, "rb") as file:
            text = re.sub(r"\r\n?", "\n", decode(file.read(MAX_BYTES))[0].removeprefix("\ufeff"))
        for name, double, single, bare in re.findall(ENTRY, text):
            yield name, double or single or re.split(r"(?:^|\s)#", bare)[0].strip()


def env_files(folder: str, depth: int) -> Iterator[str]:
    try:
        found = list(os.scandir(folder))
    except OSError:
        return
    for entry in found:
        if not entry.is_dir(follow_symlinks=False):
            if ".env" in entry.name:
                yield entry.path
        elif depth and not entry.name.startswith(".") and entry.name not in NOT_SEARCHED:
            yield from env_files(entry.path, depth - 1)

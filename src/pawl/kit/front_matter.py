"""Markdown with front matter, read as its author meant it, which is often not valid YAML.

Each field is read by itself, so one bad line spoils nothing else. Every scalar stays a string: `name: no` is "no".
"""

import re
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from pawl.core.text import read_text

MAX_BYTES = 500_000
PROSE = ("description", "when-to-use")  # in these, "fixes #12" is not a comment and "[draft]" is not a list
OPENING = re.compile(r"\s*-{3,}[ \t]*\n")
MISPLACED = re.compile(r"(?:.*\n){1,4}?-{3,}[ \t]*\n(?:name|description|paths|tools):")  # as below a title or a fence
CLOSING = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*(?:\n|\Z)", re.M)
FIELD = re.compile(r"""^["']?(\w[\w.-]*)["']?[ \t]*:(.*(?:\n(?:[ #\]}-].*|$))*)""", re.M)
# Plain, quoted or folded text with nothing to interpret. Most values are, and importing YAML is dearer than they are.
SIMPLE = re.compile(r""" *(?:(\w[^#\n]*)|"([^"\\\n]*)"|'([^'\n]*)'|>[+-]?((?:\n .*)+))\s*""")
COMMENT = re.compile(r"(?:^|\s)#.*")


class Document(NamedTuple):
    fields: dict[str, Any]  # keys in lower case, with `-` for `_`
    body: str
    warnings: list[str]

    def get(self, key: str) -> Any:
        """A field, in any spelling of its key. The Agent Skills standard keeps extra ones under `metadata`."""
        key, extra = _key(key), self.fields.get("metadata")
        return self.fields.get(key) or (extra.get(key) if isinstance(extra, dict) else None)

    def text(self, key: str) -> str:
        """A field as one line, or ""."""
        return " ".join(str(self.get(key) or "").split())

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def items(self, key: str) -> list[str]:
        """A field as a list, whether it was written as one or with commas."""
        if not (value := self.get(key)):
            return []
        if not isinstance(value, list):
            value = re.findall(r"(?:\{[^}]*\}|\([^)]*\)|[^,\n])+", str(value))
        return [item for each in value if (item := str(each).strip().strip("\"'“”"))]


def read(path: Path) -> Document:
    """Raises PawlError if the file cannot be read as text."""
    document = parse(read_text(path, MAX_BYTES))
    return Document(document.fields, document.body, [f"{path}: {warning}" for warning in document.warnings])


def parse(text: str) -> Document:
    opening = OPENING.match(text)
    if not opening:
        misplaced = ["the front matter is not read, since it is not at the top. Delete or move what is above it."]
        return Document({}, text.strip(), misplaced if MISPLACED.match(text) else [])
    closing = CLOSING.search(text, opening.end())
    warnings = []
    if closing:
        head, body = text[opening.end() : closing.start()], text[closing.end() :]
    else:
        head, _, body = text[opening.end() :].partition("\n\n")
        warnings.append("the front matter has no closing `---`, so it was read up to the first empty line.")
    head = head.replace("\t", "  ").replace("\xa0", " ")
    head = dedent(head) if head[:1].isspace() else head
    fields = _fields(head)
    stray = [line for line in FIELD.sub("", head).split("\n") if line.lstrip()[:1] not in ("", "#")]
    if stray and not fields:  # a horizontal rule, not front matter
        return Document({}, text.strip(), [])
    warnings += [f"`{line.strip()[:60]}` in the front matter is not `key: value`. Indent it." for line in stray]
    if len(FIELD.findall(head)) > len(fields):
        warnings.append("a key is given twice in the front matter; the last one counts.")
    return Document(fields, body.strip(), warnings)


def _key(key: str) -> str:
    return key.lower().replace("_", "-")


def _fields(head: str) -> dict[str, Any]:
    return {_key(key): _value(raw, prose=_key(key) in PROSE) for key, raw in FIELD.findall(head)}


def _value(raw: str, prose: bool) -> Any:
    if simple := SIMPLE.fullmatch(raw):
        return " ".join(simple[simple.lastindex or 0].split())
    raw = re.sub(r"\n#.*", "", raw)
    written = raw.strip() if prose else COMMENT.sub("", raw).strip()
    collection = written.startswith("[") or (written.startswith("{") and ":" in written)  # {a,b} is a glob
    if written.startswith(("'", '"', "|", ">")) or (collection and not prose):
        import yaml

        try:
            return yaml.load(f"value: {raw}", getattr(yaml, "CBaseLoader", yaml.BaseLoader))["value"]
        except yaml.YAMLError:
            if written[0] + written[-1] in ("[]", '""', "''"):  # unquoted globs, or quotes inside quotes
                written = written[1:-1]
    elif not prose and not COMMENT.sub("", raw.partition("\n")[0]).strip():
        block = dedent(raw.partition("\n")[2])
        if written.startswith("-"):
            return [_value(item, prose) for item in re.split(r"^-", block, flags=re.M)[1:]]
        if fields := _fields(block):
            return fields
        return written
    return " ".join(written.split())

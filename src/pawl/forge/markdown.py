"""Text on its way to a forge, and back."""

import re
import unicodedata

# What a page does not show, so that whoever set a label or wrote a reply has not read it.
COMMENT = r"<!--.*?(?:-->|\Z)"
HIDDEN = (
    r"(?m)^ {0,3}\[[^\]\n]*\]: *(?:#|<>).*$",  # a link definition that is used as a comment
    r"(?<=!\[)[^\]\n]*(?=\][(\[])",  # a picture's alternative text
    r"""(?<=\]\()[^\s)]*\s+(?:"[^"]*"|'[^']*')(?=\))""",  # the target of a link that has a title
    r"""\s[\w-]+=(?:"[^"]*"|'[^']*')(?=[^<>]*>)""",  # an attribute of a tag
)
CODE = r"(?ms)(^```[^`\n]*\n.*?^```$|`[^`\n]+`)"


def escaped(text: str) -> str:
    """On one line, and escaped outside its code spans, so that it is no link, markup, mention or closing keyword."""
    line = " ".join(text.split())
    line = re.sub(r"(`[^`]+`)|([\\`*_\[\]<>~&]|^[#+-])", lambda found: found[1] or f"\\{found[2]}", line)
    return re.sub(r"((?<!\\)`[^`]+`)|(?<![\w\\])(@[\w/-]+|#\d+)", lambda found: found[1] or f"`{found[2]}`", line)


def visible(text: str) -> str:
    """What a reader of the page sees. Code is shown as it is written, so it is kept."""
    text = "".join(char for char in text.replace("\r\n", "\n") if unicodedata.category(char) != "Cf")
    text = re.sub(f"{CODE}|{COMMENT}", lambda found: found[1] or "", text)
    parts = re.split(CODE, text)
    for pattern in HIDDEN:
        parts[::2] = [re.sub(pattern, "", part) for part in parts[::2]]
    return "".join(parts).strip()

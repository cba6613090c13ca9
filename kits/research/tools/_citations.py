"""Reading a report's Markdown: which claims it cites, and which statements cite none."""

import re

CITATION = r"\[\^?(\d{1,9}(?:\s*[,;\u2013-]\s*\d{1,9})*)\]"
ADDRESS = r"https?://(?:[^\s<>\"()\[\]]|\([^\s()]*\))+"  # brackets may come in pairs, as in Mercury_(planet)
CODE = r"(?ms)^ {0,3}(```|~~~).*?^ {0,3}\1"
# Headings, and a table's header with the rule below it.
NOT_PROSE = r"(?m)^ {0,3}#{1,6} .*|^.+\n(?=.*[-=]{3})[ |:=-]+$|^\*\*[^*\n.]+\*\*:?$"
BLOCK_START = r"\n\s*\n|(?:^|\n)[ \t>]*(?:[-*+] |\d+[.)] |\|)"
ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "vs", "e.g", "i.e", "approx", "Inc", "Ltd")
NOT_AN_END = r"(?<!\b[A-Z])" + "".join(rf"(?<!\b{re.escape(word)})" for word in ABBREVIATIONS)
# A citation just after the full stop belongs to the sentence before it.
SENTENCE_END = rf"{NOT_AN_END}(?:[.!?][\"'\u201d)*_]*(?: ?{CITATION})*+ (?![a-z])|\u3002(?:{CITATION})*+)"


def cited(markdown: str) -> set[int]:
    numbers: set[int] = set()
    for citation in re.findall(CITATION, _without_code(markdown)):
        for first, last in re.findall(r"(\d+)(?:\s*[\u2013-]\s*(\d+))?", citation):
            start, end = int(first), int(last or first)
            numbers.update([start, end], range(start, min(end, start + 1000)))
    return numbers


def linked(markdown: str) -> list[str]:
    """The web addresses in the text, without the punctuation that follows them."""
    found = re.findall(ADDRESS, _without_code(markdown), re.IGNORECASE)
    return [address.rstrip(".,;:!?'*_") for address in found]


def uncited(markdown: str) -> list[str]:
    """Sentences, list items and table rows with no citation. A question, or a lead-in with a colon, states nothing."""
    blocks = re.split(BLOCK_START, re.sub(NOT_PROSE, "", _without_code(markdown.replace("\r\n", "\n"))))
    lines = (re.sub(SENTENCE_END, "\\g<0>\n", " ".join(block.split())) for block in blocks)
    sentences = (sentence.strip() for line in lines for sentence in line.split("\n"))
    return [each for each in sentences if re.search(r"\w", each) and each[-1] not in "?:" and not cited(each)]


def _without_code(markdown: str) -> str:
    return re.sub(r"`[^`\n]+`", "code", re.sub(CODE, "", markdown))

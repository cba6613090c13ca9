"""Replace one piece of a file, and leave every other byte as it was."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pawl import Notebook, ToolContext, ToolError, as_command, clip, tool

LINE_END = r"\r\n|(?<!\r)\n"
MOST_SHOWN = 4000  # characters


@tool("write")
def edit_file(ctx: ToolContext, path: str, old_string: str, new_string: str) -> str:
    """Replace text in a file. old_string must match exactly once, without line numbers."""
    text, encoding = ctx.files.read_text(path)
    old, new = re.split(LINE_END, old_string), re.split(LINE_END, new_string)
    if "\0" in text:
        raise ToolError(f"{path} is a binary file. Change it with a program, through bash.")
    if not old_string:
        raise ToolError("old_string is empty. Quote the text to replace, or use write_file for a whole file.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so nothing would change.")

    if notebook := Notebook.parse(path, text):
        index = find_cell(notebook.sources, old, path)
        source, _ = replace_once(notebook.sources[index], old, new, f"cell {index + 1} of {path}")
        edited, place = notebook.with_source(index, source), f"in cell {index + 1}"
    else:
        edited, start = replace_once(text, old, new, path)
        place = f"at line {line_number(text, start)}"
    try:
        ctx.files.write(path, edited.encode(encoding))
    except UnicodeEncodeError as error:
        character = ascii(error.object[error.start])
        raise ToolError(f"{path} is saved as {encoding}, which cannot hold {character}. Use an escape.") from None
    return f"Edited {path} {place}."


def replace_once(text: str, old: list[str], new: list[str], path: str) -> tuple[str, int]:
    start, end = find_once(text, old, path)
    return text[:start] + with_line_ends(new, text[start:end], line_end_at(text, start)) + text[end:], start


def find_cell(sources: list[str], old: list[str], path: str) -> int:
    """The model quotes a cell as read_file showed it, not as JSON."""
    found = [index for index, source in enumerate(sources) if "\n".join(old) in source.replace("\r\n", "\n")]
    if not found:
        problem = f"old_string is in no cell of {path}. Quote the source of one cell, as read_file shows it."
        raise ToolError(problem + "\n" + nearest("\n".join(sources), old))
    if len(found) > 1:
        cells = ", ".join(str(index + 1) for index in found)
        raise ToolError(f"old_string is in cells {cells} of {path}. Add nearby text to make it unique.")
    return found[0]


def find_once(text: str, lines: list[str], path: str) -> tuple[int, int]:
    """Where `lines` are, whatever ends them. The lookahead counts matches that overlap too."""
    pattern = f"(?:{LINE_END})".join(map(re.escape, lines))
    spans = [match.span(1) for match in islice(re.finditer(f"(?=({pattern}))", text), 6)]
    if not spans:
        raise ToolError(f"old_string is not in {path}. {nearest(text, lines)}")
    if len(spans) > 1:
        places = ", ".join(str(line_number(text, start)) for start, _ in spans[:5])
        if len(spans) > 5:
            places += ", ..."
        raise ToolError(f"old_string is in {path} more than once (lines {places}). Add nearby text to make it unique.")
    return spans[0]


def with_line_ends(new: list[str], matched: str, usual: str) -> str:
    """Join `new`. A line that was there before keeps its own end, which matters where ends are mixed."""
    old, old_ends = re.split(LINE_END, matched), re.findall(LINE_END, matched)
    ends = [usual] * (len(new) - 1)
    for _, i, i_end, j, j_end in difflib.SequenceMatcher(None, old[:-1], new[:-1]).get_opcodes():
        kept = min(i_end - i, j_end - j)
        ends[j : j + kept] = old_ends[i : i + kept]
    return "".join(line + end for line, end in zip(new, [*ends, ""], strict=True))


def line_end_at(text: str, position: int) -> str:
    """The end of the line at `position`, or of the one before if that is the last and has none."""
    newline = text.find("\n", position)
    newline = newline if newline >= 0 else text.rfind("\n")
    return "\r\n" if newline > 0 and text[newline - 1] == "\r" else "\n"


def line_number(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def nearest(text: str, wanted: list[str]) -> str:
    """The passage most like `wanted`. Each line that shares a word with it votes for where it starts."""
    lines, quoted = re.split(LINE_END, text.removeprefix("\ufeff")), "\n".join(wanted)
    places = {word: index for index, line in enumerate(wanted) for word in words(line)}
    votes = Counter(
        max(number - places[word], 0)
        for number, line in enumerate(lines)
        for word in dict.fromkeys(words(line[:500]))
        if word in places
    )

    def passage(start: int) -> str:
        return "\n".join(lines[start : start + len(wanted)])

    def likeness(start: int) -> float:
        """The second measure is for a short quote from a long line."""
        matcher = difflib.SequenceMatcher(None, passage(start)[:1000], quoted[:1000], autojunk=False)
        return max(matcher.ratio(), matcher.find_longest_match().size / len(quoted))

    starts = [start for start, _ in votes.most_common(10)] or range(min(len(lines), 200))
    best = max(starts, key=likeness)
    if likeness(best) < 0.3:
        return "Nothing there is close. Read the file again."
    hints = "".join(islice(hidden_differences(passage(best)[:MOST_SHOWN], quoted[:MOST_SHOWN], best), 3))
    shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines[best : best + len(wanted)], best + 1))
    return f"{hints}The nearest text follows; copy it exactly, spaces and tabs too.\n{clip(shown, MOST_SHOWN)}"


def words(line: str) -> list[str]:
    """Without accents, or the invisible characters that would split a word."""
    seen = (each for each in unicodedata.normalize("NFKD", line) if unicodedata.category(each) not in ("Cf", "Mn"))
    return re.findall(r"\w+", (line if line.isascii() else "".join(seen)).lower())


def hidden_differences(passage: str, quoted: str, lines_before: int) -> Iterator[str]:
    """A sentence for each that reading may not reveal: in white space, or in a character outside ASCII."""
    for tag, i, i_end, j, j_end in difflib.SequenceMatcher(None, passage, quoted, autojunk=False).get_opcodes():
        # A quote may start and end in the middle of a line. An accented letter can be two characters.
        i = max(i, i_end - 2 * j_end) if j == 0 else i
        i_end = min(i_end, i + 2 * (j_end - j)) if j_end == len(quoted) else i_end
        has, given = passage[i:i_end], quoted[j:j_end]
        both = has + given
        if tag != "equal" and (both.isspace() or (len(both) <= 8 and re.search(r"[^ -~\n]", both))):
            number = lines_before + line_number(passage, i)
            yield f"Line {number} has {spelled(has)} where old_string has {spelled(given)}. "


def spelled(text: str) -> str:
    """As in `'\\xa0' (NO-BREAK SPACE)`."""
    names = ", ".join(filter(None, (unicodedata.name(each, "") for each in dict.fromkeys(text) if not each.isascii())))
    return (ascii(text) if text else "nothing") + (f" ({names})" if names else "")


if __name__ == "__main__":
    as_command(edit_file)

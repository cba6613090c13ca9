"""Reading a shell script without running it. Everything in Pawl that must do so uses this."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

COMMANDS = ("command", "declaration_command", "test_command", "unset_command")


class ShellCommand(NamedTuple):
    """Quotes are taken off, and nothing is expanded."""

    words: list[str]  # the program and its arguments
    assignments: list[str]  # NAME=VALUE, in front of the program
    redirects: list[tuple[str, str]]  # each operator, such as `>>`, with its target
    input: list[str]  # here-documents and here-strings


def shell_commands(script: str) -> Iterator[ShellCommand]:
    """Every simple command, in the order written, those in loops, functions and substitutions too."""
    pending = [_parse(script)]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        if node.type in COMMANDS or _stands_alone(node):
            yield _read(node)


def _stands_alone(node: "Node") -> bool:
    """An assignment with no program, or the redirect of a group or loop."""
    if node.type == "redirected_statement":
        return node.children[0].type not in COMMANDS
    return node.type == "variable_assignment" and not (node.parent and node.parent.type in COMMANDS)


def _read(node: "Node") -> ShellCommand:
    if node.type == "variable_assignment":
        return ShellCommand([], [_unquote(node)], [], [])
    command = ShellCommand([], [], [], [])
    for child in node.children if node.type in COMMANDS else ():
        if child.type == "variable_assignment" and node.type == "command" and not command.words:
            command.assignments.append(_unquote(child))
        elif not child.type.endswith("_redirect") and child.type != "comment":
            command.words.append(_unquote(child))
    outer = node.parent.children if node.parent and node.parent.type == "redirected_statement" else []
    redirects = [each for each in (*node.children, *outer) if each.type.endswith("_redirect")]
    for redirect in redirects:
        parts = redirect.named_children
        redirects += [part for part in parts if part.type.endswith("_redirect")]  # as in `cat <<END >file`
        command.input.extend(_text(part) for part in parts if part.type == "heredoc_body")
        if redirect.type == "herestring_redirect":
            command.input.extend(map(_unquote, parts))
        elif targets := [_unquote(each) for each in redirect.children_by_field_name("destination")]:
            operator = next((each.type for each in redirect.children if not each.is_named), ">")
            command.redirects.append((operator, targets[0]))
            command.words.extend(targets[1:])  # the grammar counts `push` in `git >log push` as part of the redirect
    return command


def _unquote(node: "Node") -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def written_commands(script: str) -> Iterator[list[str]]:
    """The words of each command whose failure would count, quotes and all. A subshell stands between `(` and `)`."""
    return _written(_parse(script))


def _written(node: "Node") -> Iterator[list[str]]:
    if node.type == "list" and [_text(each) for each in node.children[-2:]] in (["||", "true"], ["||", ":"]):
        return
    if node.type in COMMANDS or (node.type == "variable_assignment" and _stands_alone(node)):
        parts = node.children if node.type in COMMANDS else [node]
        yield [_text(each) for each in parts if not each.type.endswith("_redirect") and each.type != "comment"]
    is_subshell = node.type in ("subshell", "command_substitution")
    inner = [words for child in node.children for words in _written(child)]
    yield from [["("], *inner, [")"]] if is_subshell else inner


def _parse(script: str) -> "Node":
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    return parser.parse(script.encode(errors="replace")).root_node

"""Which files import a source file. It goes by the module's name, so two modules of one name share their importers."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pawl import Repo

from . import _syntax as syntax

if TYPE_CHECKING:
    from tree_sitter import Node

IMPORTS = ("import_statement", "import_from_statement", "import_spec", "use_declaration")
NAMED_BY_FOLDER = ("__init__", "index", "mod")


def module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem in NAMED_BY_FOLDER or file.suffix == ".go" else file.stem


def importers(repo: Repo, tree: str, path: str) -> dict[str, bool]:
    """Each file that imports `path`, with whether it does so only under Rust's `#[cfg(test)]`."""
    if not (name := module_name(path)):
        return {}
    word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    mentions = repo.git("grep", "-lIwFz", "-e", name, tree, check=False).split("\0")[:-1]
    found = {}
    for other in [each.removeprefix(f"{tree}:") for each in mentions]:
        if other != path and syntax.language(other) and (root := syntax.parse(other, repo.content(tree, other))):
            imports = [node for node in syntax.walk(root) if word.search(_imported(node))]
            if imports:
                found[other] = all(map(_is_for_tests, imports))
    return found


def _imported(node: "Node") -> str:
    """The text that names what this node imports. Empty if it is no import."""
    if node.type in IMPORTS or (node.type == "mod_item" and not node.child_by_field_name("body")):
        return syntax.text(node)
    if node.type == "export_statement":
        return syntax.text(node.child_by_field_name("source"))
    if node.type == "call_expression" and syntax.text(node.child_by_field_name("function")) in ("require", "import"):
        return syntax.text(node)
    return ""


def _is_for_tests(node: "Node") -> bool:
    before = [each.prev_named_sibling for each in (node, *syntax.ancestors(node))]
    return any(each and each.type == "attribute_item" and "cfg(test)" in syntax.text(each) for each in before)

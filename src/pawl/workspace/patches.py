"""Reading git's patches with unidiff."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile, PatchSet

# With git's own prefixes, unidiff cannot split the header of a path such as `plan b/x`. No path holds `//`.
PATCH_OPTIONS = ("--patch", "--src-prefix=a://", "--dst-prefix=b://")


def parse_patch(text: str) -> "PatchSet":
    """`text` is what git prints with PATCH_OPTIONS."""
    from unidiff.patch import PatchSet

    return PatchSet(text)


def path_of(file: "PatchedFile") -> str:
    """Its new path, or the old one if it is deleted."""
    return without_prefix(file.path)


def without_prefix(name: str) -> str:
    """A name that git has put in quotes keeps them."""
    prefix, _, path = name.partition("://")
    return prefix[:-1] + path

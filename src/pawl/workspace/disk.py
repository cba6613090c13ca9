"""Freeing a disk that Pawl's own work has filled, as a command does that writes a log without end."""

import os
import re
import shutil
from pathlib import Path

from pawl.workspace.untracked import MOST_BYTES

NO_SPACE = re.compile(r"No space left on device|Disk quota exceeded|Out of diskspace")
LEAST_FREE = 2_000_000  # bytes


def is_full(folder: Path) -> bool:
    return folder.exists() and (disk := shutil.disk_usage(folder)).total > 0 and disk.free < LEAST_FREE


def delete_huge_files(folder: Path, since: float) -> list[str]:
    """Delete the files written after `since` that are big enough to be to blame, and name them."""
    limit, deleted = min(MOST_BYTES, shutil.disk_usage(folder).total // 10), []
    for file in [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]:
        if (status := file.lstat()).st_size > limit and status.st_ctime >= since:
            file.unlink()
            deleted.append(str(file.relative_to(folder)))
    return deleted


def delete_unfinished_objects(git_folder: Path, since: float) -> None:
    """git leaves what it had written of an object for which there was no room."""
    for file in [*git_folder.glob("objects/*/tmp_obj_*"), *git_folder.glob("objects/pack/tmp_pack_*")]:
        if file.stat().st_mtime >= since:
            file.unlink()

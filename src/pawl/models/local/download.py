"""From a model's name to a GGUF file on disk. Only the first use of a name needs the network."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.workspace.places import cache_dir, find_root

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REVISIONS = {
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
}
ON_THE_HUB = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(/(?P<file>(\w[\w.+-]*/)*[\w.+-]+\.gguf))?")
FORMS = "Write local, local:OWNER/REPO, local:OWNER/REPO/FILE.gguf or local:PATH.gguf."


def model_file(name: str) -> Path:
    source = name.partition(":")[2].strip() or DEFAULT
    for folder in (Path.cwd(), find_root()):
        if (path := folder / Path(source).expanduser()).is_file():
            return path
    if not (hub := ON_THE_HUB.fullmatch(source)):
        raise PawlError(f"The model {source!r} is neither a file nor a name on huggingface.co.", FORMS)
    stem = "--".join(filter(None, [*source.removesuffix(".gguf").split("/"), REVISIONS.get(hub["repo"], "")[:7]]))
    target = cache_dir() / "models" / f"{stem}.gguf"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():  # or another run fetched it while this one waited
                _fetch(hub["repo"], hub["file"], target)
    return target


def _fetch(repo: str, file: str | None, target: Path) -> None:
    """The work folder outlives a failure, so that files which had arrived are not fetched again."""
    require_extra("local", "huggingface_hub")
    from huggingface_hub import hf_hub_download, model_info

    work = target.with_suffix(".partial")
    with _hub_errors(repo):
        info = model_info(repo, revision=REVISIONS.get(repo), timeout=30)
    names = [sibling.rfilename for sibling in info.siblings or []]

    def download(name: str) -> Path:
        with _hub_errors(repo):
            return Path(hf_hub_download(repo, name, revision=info.sha, local_dir=work))

    print(f"Downloading {repo} from huggingface.co, once, into {target.parent}", file=sys.stderr)
    if file or any(name.endswith(".gguf") for name in names):
        download(choose_gguf(repo, file, names)).replace(target)
    else:
        _converted(repo, names, download).replace(target)
    shutil.rmtree(work)


def choose_gguf(repo: str, wanted: str | None, names: list[str]) -> str:
    """The file that was named; else the only one; else Q4_K_M, the usual trade of size against quality."""
    whole = [name for name in names if name.endswith(".gguf") and not re.search(r"-\d{5}-of-\d{5}|mmproj", name)]
    usual = whole if len(whole) == 1 else [name for name in whole if "q4_k_m" in name.lower()]
    if (choice := wanted or next(iter(usual), "")) in whole:
        return choice
    raise PawlError(
        f"{repo} has no whole model in {wanted or 'a Q4_K_M file'}. It has: {', '.join(whole) or 'none'}.",
        f"Write local:{repo}/FILE.gguf. Download a model in several parts yourself, and give the first part's path.",
    )


def _converted(repo: str, names: list[str], download: Callable[[str], Path]) -> Path:
    require_extra("local", "gguf", "numpy")
    from pawl.models.local.convert import DESCRIPTIONS, convert, unsupported

    weights = [name for name in names if re.fullmatch(r"model[\w-]*\.safetensors", name)]
    described = []
    reason: str | None = "it lacks safetensors weights or a tokenizer"
    if weights and set(DESCRIPTIONS) <= set(names):
        described = [json.loads(download(name).read_bytes()) for name in DESCRIPTIONS]
        reason = unsupported(*described)
    if reason:
        raise PawlError(
            f"Pawl cannot convert {repo}: {reason}.",
            "It converts only the SmolLM2 family. Name a GGUF build of this model: local:OWNER/REPO/FILE.gguf.",
        )
    files = [download(name) for name in weights]
    print("Converting it for llama.cpp", file=sys.stderr)
    draft = files[0].with_name("converted.gguf")
    convert(files, draft, *described)
    return draft


@contextmanager
def _hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            raise PawlError(
                f"huggingface.co does not offer {repo} (HTTP {status}).",
                "Check the name. For a gated model, accept its terms there and set HF_TOKEN.",
            ) from None
        raise PawlError(
            f"Cannot download {repo} from huggingface.co: {error}",
            "Check the network and the free disk space, then run again. Offline, use local:PATH.gguf.",
        ) from None

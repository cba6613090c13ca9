"""An environment outside the project may have the user's tree installed. A checkout's own code must come first."""

import json
import os
from pathlib import Path

from pawl.workspace.shell import Shell
from pawl.workspace.untracked import relocate

# Run by the project's Python: where would it import from? Editable installs use a path entry or an import hook.
IMPORT_ROOTS = """
import json, os, sys
hooked = [p for m in list(sys.modules.values()) if m.__name__.startswith("__editable__") for p in m.MAPPING.values()]
hooked += [p.removesuffix("/__init__.py") for f in sys.meta_path for p in getattr(f, "_redirections", {}).values()]
print(json.dumps(sys.path + [os.path.dirname(p) for p in hooked]))
"""


def own_imports(shell: Shell, origin: Path, checkout: Path) -> dict[str, str]:
    """The variables that make Python import from `checkout` what it would from `origin`."""
    found = shell.run('"$(command -v python || command -v python3)" - 2>/dev/null', 60, stdin=IMPORT_ROOTS)
    if found.code:
        return {}
    roots = [Path(path).resolve() for path in json.loads(found.output.splitlines()[-1]) if path]
    own = [checkout / path.relative_to(origin) for path in roots if path.is_relative_to(origin)]
    folders = [str(path) for path in dict.fromkeys(own) if path.is_dir()]
    given = relocate(os.environ.get("PYTHONPATH", ""), origin, checkout)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [*folders, given]))} if folders else {}

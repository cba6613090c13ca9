"""How long a list of 10,000 features takes to load and to update, in CPU seconds."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from pawl.features.feature_list import FeatureList

SHAPES = {
    "Pawl's own, each depending on the last": lambda n: {
        "id": f"f{n}",
        "description": f"Implement feature number {n}.",
        "status": "pending",
        "evidence": [f"tests/test_{n}.py::test_it"],
        "depends_on": [f"f{n - 1}"] if n else [],
    },
    "No ids, four steps each, `passes`": lambda n: {
        "description": f"Verify that the user can do thing {n}",
        "steps": ["Open the page", "Fill in the form", "Send it", "See the result"],
        "passes": False,
    },
}

PHASES = "".join(
    f"## Phase {phase + 1}\n\n" + "".join(f"- [ ] T{phase}{n:04} Do thing {n}\n" for n in range(2500))
    for phase in range(4)
)
LISTS = {
    **{
        name: ("feature_list.json", json.dumps({"features": [entry(n) for n in range(10_000)]}, indent=2))
        for name, entry in SHAPES.items()
    },
    "Markdown, in four phases": ("tasks.md", PHASES),
}

for name, (file, text) in LISTS.items():
    loads, updates = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, file)
        for _ in range(5):
            path.write_text(text)
            start = time.process_time()
            features = FeatureList(path)
            loaded = time.process_time()
            features.update(features.features[-1].id, status="done")
            loads.append(loaded - start)
            updates.append(time.process_time() - loaded)
    print(f"| {name} | {statistics.median(loads):.2f} s | {statistics.median(updates):.2f} s |")

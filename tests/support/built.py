"""Features that are done, for tests of what comes after a run."""

import json


def build(host, id, files, flag=""):
    """Commit a feature as a run does, without the seconds that a run takes."""
    listed = [each | {"status": "done"} if each["id"] == id else each for each in host.listed().values()]
    host.put({**files, "feature_list.json": json.dumps({"features": listed}, indent=2) + "\n"})
    flagged = f"\nFlagged: {flag}\nReason: It knows its test." if flag else ""
    host.git("add", "--all")
    host.git("commit", "-m", f"Build {id}\n\nIt is written.\n\nFeature: {id}\nProof: proven{flagged}")

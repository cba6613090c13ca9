"""The JSON file beside a Markdown list. It holds, by id, every field that Markdown has no place for."""

import json
from pathlib import Path
from typing import Any

from pawl.features.list_file import ListFile

Records = dict[str, dict[str, Any]]


class Sidecar:
    """Empty `data` stands for no file."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.file, self._data = ListFile(path, data or b"[]"), data
        self.records: Records = {}
        for index, raw in enumerate(self.file.entries):
            if not isinstance(raw, dict) or type(raw.get("id")) not in (str, int, float):
                raise self.file.error([index], "this entry has no id", "Give it its task's id, from `pawl status`.")
            if (id := str(raw["id"])) in self.records:
                raise self.file.error([index], f"the id `{id}` is given twice", "Join the two entries.")
            self.records[id] = {key: value for key, value in raw.items() if key != "id"}

    def with_records(self, changed: Records) -> bytes:
        """The records of tasks that have left the list stay, since a task may come back."""
        records = {id: record for id, record in (self.records | changed).items() if record}
        if records == {id: record for id, record in self.records.items() if record}:
            return self._data
        entries = [{"id": id, **record} for id, record in records.items()]
        if self._data:
            return self.file.with_entries(entries)[0]
        text = json.dumps({"features": entries}, indent=2, ensure_ascii=False) + "\n"
        return text.encode(errors="backslashreplace")

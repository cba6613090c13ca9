"""Writing entries in the way that their list already does."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pawl.features.entry import Entry, as_text, is_reference
from pawl.features.feature import Status
from pawl.features.statuses import fold, meaning, spell


class Dialect:
    """What a list calls each field, and the values that its status fields hold, commonest first."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.keys = {field: key for entry in reversed(entries) for field, key in entry.keys.items()}
        self.status_fields = [field for field in ("status", "passes") if field in self.keys] or ["status"]

    def changed(
        self, entry: Entry, status: Status | None, evidence: Sequence[str] | None, notes: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The entry with these changes. What its own fields cannot say goes under `pawl`."""
        fields: dict[str, Any] = {}
        notes = {**entry.notes(), **notes}
        if status and status != entry.status():
            for field in [field for field in self.status_fields if field in entry.keys] or self.status_fields[:1]:
                fields[field] = self._status(field, status)
            notes["status"] = None if status in map(meaning, fields.values()) else status
        if evidence is not None and list(evidence) != entry.evidence()[0]:
            if entry.evidence()[1] or not all(is_reference(item, entry.root) for item in evidence):
                notes["evidence"] = list(evidence)
            else:
                fields["evidence"] = list(evidence)
                if isinstance(notes.get("evidence"), list):
                    del notes["evidence"]
        fields["pawl"] = {key: note for key, note in notes.items() if note is not None}
        keys = self.keys | entry.keys
        raw = entry.raw | {keys.get(field, field): value for field, value in fields.items()}
        if not fields["pawl"]:
            del raw[keys.get("pawl", "pawl")]
        return raw

    def new(self, given: Mapping[str, Any], taken: Collection[str]) -> dict[str, Any]:
        """A new entry from Pawl's own field names. A list that has no ids gains one only when it is given."""
        fields = {field: value for field, value in given.items() if value not in (None, "", [], (), {})}
        if isinstance(fields.get("notes"), dict):
            fields["pawl"] = fields.pop("notes")
        if self.entries and "description" not in self.keys and "title" in self.keys and "title" not in fields:
            fields["title"] = fields.pop("description", "")
        text = as_text(fields.get("title") or fields.get("description"))
        if text and "id" not in fields and ("id" in self.keys or not self.entries):
            fields["id"] = self._next_id(text, taken)
        if status := meaning(fields.get("status")):
            fields.pop("status", None)
            fields |= {field: self._status(field, status) for field in self.status_fields}
            if status not in [meaning(fields[field]) for field in self.status_fields]:
                fields["pawl"] = {**fields.get("pawl", {}), "status": status}
        if "id" in fields and any(type(entry.get("id")) is int for entry in self.entries):
            fields["id"] = _number(fields["id"])
            if isinstance(fields.get("depends_on"), list | tuple):
                fields["depends_on"] = [_number(id) for id in fields["depends_on"]]
        usual = list(self.entries[-1].raw) if self.entries else ["id", "title", "description", "status"]
        raw = {self.keys.get(field, field): value for field, value in fields.items()}
        return {key: raw[key] for key in ["id", *usual, *raw] if key in raw}

    def _status(self, field: str, status: Status) -> Any:
        seen = Counter(entry.get(field) for entry in self.entries if field in entry.keys)
        values = [value for value, _ in seen.most_common() if value is not None]
        if field == "passes" or any(fold(str(value)) in ("true", "false") for value in values):
            return spell("done" if status == "done" else "pending", values or [False])
        return spell(status, values)

    def _next_id(self, text: str, taken: Collection[str]) -> str:
        """US-007 follows US-006; where the ids are not a series, the text gives one."""
        series = [match for id in taken if (match := re.fullmatch(r"([A-Z]*|\D+[-_](?=0)|[A-Z]+[-_])([0-9]{1,9})", id))]
        if series and len(series) * 2 > len(taken) and len({match[1] for match in series}) == 1:
            last = max(series, key=lambda match: int(match[2]))
            return f"{last[1]}{int(last[2]) + 1:0{len(last[2])}}"
        return make_id(text, taken)


def make_id(text: str, taken: Collection[str]) -> str:
    """An id from the first words of `text`, with a checksum of the rest where those are taken."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    id = stem = "-".join(re.findall(r"[^\W_]+", plain.lower())[:5])[:48].rstrip("-") or "feature"
    salt = 0
    while id in taken:
        id, salt = f"{stem}-{zlib.crc32(ascii(text).encode(), salt):08x}"[:-3], salt + len(taken)
    return id


def _number(id: Any) -> Any:
    return int(id) if isinstance(id, str) and re.fullmatch(r"0|[1-9][0-9]{0,15}", id) else id

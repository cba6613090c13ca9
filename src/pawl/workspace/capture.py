"""A command's output, however much there is, in bounded memory and on bounded disk."""

import os
import threading
from io import FileIO
from pathlib import Path

SHOWN = 14_500  # characters; with the notes added to it, a result stays under a tool's limit
LOGGED = 1_000_000  # bytes kept from each end
LOGS = 20  # the newest logs are kept
CHUNK = 1 << 20  # no less than a pipe holds, so one read empties it


class Capture:
    """A pipe, and the two ends of what has come through it. The command writes to `sink`."""

    def __init__(self) -> None:
        reader, writer = os.pipe()
        self.pipe, self.sink = FileIO(reader), FileIO(writer, "w")
        self.head, self.tail, self.size, self.ended = bytearray(), bytearray(), 0, False

    def read(self) -> bool:
        data, room = self.pipe.read(CHUNK), LOGGED - len(self.head)
        self.size += len(data)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[:-LOGGED]
        self.ended = not data
        return not self.ended

    def close(self) -> None:
        """What background processes go on writing is dropped: a full pipe would block them, a closed one kill them."""
        self.sink.close()
        if self.ended:
            self.pipe.close()
        else:
            threading.Thread(target=drain, args=[self.pipe], daemon=True).start()

    def text(self, log: Path) -> str:
        """All of the output if it is short. Otherwise its two ends, with more of it saved in `log`."""
        lost = self.size - len(self.head) - len(self.tail)
        data = self.head + (f"\n[... {lost:,} bytes were not kept ...]\n".encode() if lost else b"") + self.tail
        start, end = (part.decode(errors="replace") for part in (data[: 4 * SHOWN + 1], data[-4 * SHOWN :]))
        if len(start) <= SHOWN:
            return start
        hint = f" {'More' if lost else 'All'} of it is in {log}" if save(log, data) else ""
        gap = f"\n[... the middle of {self.size:,} bytes of output is left out.{hint} ...]\n"
        return start[: SHOWN // 2] + gap + end[-SHOWN // 2 :]


def save(log: Path, data: bytearray) -> bool:
    """Commands can write in the log's folder, so this creates a new file and never follows a link."""
    try:
        with log.open("xb") as file:
            file.write(data)
        for old in sorted(log.parent.glob("output-*.log"), key=lambda path: path.lstat().st_mtime_ns)[:-LOGS]:
            old.unlink()
    except OSError:
        return False
    return True


def drain(pipe: FileIO) -> None:
    with pipe:
        while pipe.read(CHUNK):
            pass

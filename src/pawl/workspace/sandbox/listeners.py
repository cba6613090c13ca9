"""What other programs on this machine are listening on. Nothing here connects to any of it."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

LISTENING = {"tcp": "0A", "udp": "07"}  # the state's number in /proc/net/


def host_sockets() -> list[Path]:
    try:
        rows = [row.split(maxsplit=7) for row in Path("/proc/net/unix").read_bytes().splitlines()]
    except OSError:
        return []
    names = {os.fsdecode(row[7]) for row in rows if row[7:] and row[7].startswith(b"/")}
    return [path for name in names if os.path.exists(name) and (path := Path(name).resolve()).is_socket()]


def host_ports(protocol: str = "tcp") -> set[int]:
    if sys.platform == "darwin":
        listed = subprocess.run(["/usr/sbin/netstat", "-anp", "tcp"], capture_output=True, text=True).stdout
        return set(map(int, re.findall(r"\.(\d+) +\S+ +LISTEN", listed)))
    ports = set()
    for table in (f"/proc/net/{protocol}", f"/proc/net/{protocol}6"):
        with suppress(OSError):
            rows = map(str.split, Path(table).read_text().splitlines())
            ports |= {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == LISTENING[protocol]}
    return ports

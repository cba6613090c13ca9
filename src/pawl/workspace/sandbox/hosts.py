"""sandbox.hosts: each entry is a name or `*.domain`, for any port unless it ends in `:PORT`."""

from collections.abc import Iterable
from urllib.parse import urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def allows(hosts: Iterable[str], host: str, port: int) -> bool:
    host = host.lower().removesuffix(".")
    for name, only_port in map(_split, hosts):
        matches = host.endswith(name[1:]) if name.startswith("*.") else host == name
        if matches and only_port in (None, port):
            return True
    return False


def loopback_ports(hosts: Iterable[str]) -> set[int]:
    """Clients reach these without a proxy, so they are opened as sandbox.ports are."""
    return {port for name, port in map(_split, hosts) if name in LOOPBACK and port}


def entry_for(url: str) -> str | None:
    """The entry that allows an http or https URL's server, and no other port of it."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    return f"{parts.hostname}:{port}" if parts.hostname and "*" not in parts.hostname else None


def entries_for(urls: Iterable[str]) -> set[str]:
    return set(filter(None, map(entry_for, urls)))


def _split(entry: str) -> tuple[str, int | None]:
    name, _, port = entry.lower().rpartition(":")
    return (name, int(port)) if name and port.isdecimal() else (entry.lower(), None)

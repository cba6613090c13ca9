"""Which addresses may be reached, and which belong to one site. Nothing here touches the network."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from ._extra import extra

NAT64 = ip_network("64:ff9b::/96")
SPECIAL = ip_network("192.0.0.0/24")  # older Pythons call most of it global


def permitted(host: str, address: str, allowed: Sequence[str] = ()) -> bool:
    """Whether `host` may be reached at the numeric `address`. `allowed` holds host names, addresses and networks."""
    ip = _unwrapped(ip_address(address))
    site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    if ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local or ip in SPECIAL):
        return True
    for entry in allowed:
        with suppress(ValueError):
            if ip in ip_network(entry, strict=False):
                return True
    return host.lower().rstrip(".") in (entry.lower() for entry in allowed)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour or ip


def site(url: str) -> str:
    """The registered domain: news.example.co.uk and www.example.co.uk are one site."""
    return str(extra("courlan").extract_domain(url) or urlsplit(url).hostname)

"""The address guard, as a pure function: no test here may make a socket."""

import random
import socket
from ipaddress import IPv4Address, ip_network

import pytest
from askers import module_of

addresses = module_of("research", "_addresses")
PRIVATE_NETWORKS = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24"
PRIVATE_NETWORKS += " 192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 240.0.0.0/4"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    for name in ("socket.connect", "getaddrinfo"):
        monkeypatch.setattr(f"{socket.__name__}.{name}", lambda *_, **__: pytest.fail("the guard used the network"))


def spellings(address):
    high, low = divmod(int(IPv4Address(address)), 1 << 16)
    return [str(address), f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{high:x}:{low:x}::1"]


def test_no_private_address_is_permitted_in_any_spelling():
    chance = random.Random(8)
    for network in map(ip_network, PRIVATE_NETWORKS.split()):
        for index in [0, -1, *(chance.randrange(network.num_addresses) for _ in range(20))]:
            assert [each for each in spellings(network[index]) if addresses.permitted("a.example", each)] == []
    for address in ("::", "::1", "fe80::1%eth0", "fd12::1", "fec0::1", "ff02::1", "::10.0.0.1"):
        assert not addresses.permitted("a.example", address), address


def test_public_addresses_are_permitted():
    for address in [*spellings("11.0.0.1"), "172.32.0.1", "100.128.0.1", "2a00::1"]:
        assert addresses.permitted("a.example", address), address


@pytest.mark.parametrize(
    ("host", "allowed", "permitted"),
    [
        ("wiki.internal", ["10.0.0.0/8"], True),
        ("wiki.internal", ["10.1.2.3"], True),
        ("Wiki.Internal.", ["wiki.INTERNAL"], True),
        ("wiki.internal", ["10.1.2.4", "192.168.0.0/16", "fd00::/8", ""], False),
        ("wiki.internal.example.com", ["wiki.internal"], False),
        ("otherwiki.internal", ["wiki.internal"], False),
    ],
)
def test_the_user_can_allow_a_host_an_address_or_a_network(host, allowed, permitted):
    assert addresses.permitted(host, "10.1.2.3", allowed) is permitted


def test_a_site_is_a_registered_domain():
    site = addresses.site
    assert site("https://news.example.co.uk/a") == site("http://WWW.example.co.uk.:81/") != site("http://other.co.uk")
    assert site("http://localhost:1/") == site("http://localhost:2/") != site("http://127.0.0.1:1/")

import os

import pytest
from repos import put

from pawl.core.errors import PawlError
from pawl.forge.connect import Address, address_of, take_token

GITHUB = Address("github", "github.com", "https://api.github.com", "acme/shop")
GITEA = Address("gitea", "git.test", "https://git.test/api/v1", "acme/shop")


def address(url, kind=None, api=None):
    return address_of(url, {"kind": kind, "api": api})


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop",
        "https://github.com/acme/shop.git/",
        "https://me:secret@GitHub.com/acme/shop.git",
        "git@github.com:acme/shop.git",
        "ssh://git@github.com:22/acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "https://www.github.com/acme/shop",
    ],
)
def test_github_needs_no_settings(url):
    assert address(url) == GITHUB


@pytest.mark.parametrize(
    ("url", "kind", "api"),
    [
        ("https://git.test/acme/shop.git", "github", "https://git.test/api/v3"),
        ("http://me:secret@git.test:3000/code/acme/shop.git", "gitea", "http://git.test:3000/code/api/v1"),
        ("ssh://git@git.test:2222/acme/shop.git", "gitea", "https://git.test/api/v1"),
    ],
)
def test_another_hosts_api_follows_from_the_remote(url, kind, api):
    assert address(url, kind) == Address(kind, "git.test", api, "acme/shop")


def test_a_path_will_do_with_the_apis_address():
    found = address("/srv/git/acme/shop.git", "github", "http://127.0.0.1:9/")
    assert found == Address("github", "", "http://127.0.0.1:9", "acme/shop")


@pytest.mark.parametrize("url", ["/srv/git/acme/shop.git", "../shop", "https://git.test/shop.git", ""])
def test_a_remote_that_is_on_no_forge(url):
    with pytest.raises(PawlError, match="deliver: branch"):
        address(url, "gitea")


def test_only_giteas_token_tells_what_an_unknown_host_is(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "for-github")
    with pytest.raises(PawlError, match=r"forge\.kind"):
        address("git@git.test:acme/shop.git")
    monkeypatch.setenv("GITEA_TOKEN", "for-gitea")
    assert address("git@git.test:acme/shop.git") == GITEA


@pytest.mark.parametrize(("place", "token"), [(GITHUB, "first"), (GITEA, "third")])
def test_every_token_leaves_the_environment(monkeypatch, place, token):
    tokens = {"GH_TOKEN": "first\n", "GITHUB_TOKEN": "second", "GITEA_TOKEN": "third"}
    for name, value in tokens.items():
        monkeypatch.setenv(name, value)
    assert take_token(place) == token
    assert not tokens.keys() & os.environ.keys()


def test_githubs_token_is_not_for_gitea(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "for-github")
    with pytest.raises(PawlError, match="Set GITEA_TOKEN"):
        take_token(GITEA)


def test_the_login_of_gh_is_the_last_resort(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    put(tmp_path, {"gh": '#!/bin/sh\necho "stand-in for: $*"'})
    assert take_token(GITHUB) == "stand-in for: auth token --hostname github.com"
    put(tmp_path, {"gh": "#!/bin/sh\necho not logged in; exit 1"})
    with pytest.raises(PawlError, match="gh auth login"):
        take_token(GITHUB)
